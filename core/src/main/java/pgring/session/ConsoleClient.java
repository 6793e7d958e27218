package pgring.session;

import java.util.Set;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.context.Shipment;
import pgring.control.ConnectionInfo;
import pgring.control.ConnectionState;
import pgring.control.Console;
import pgring.control.Conversation;
import pgring.handover.Fields;
import pgring.io.Offload;
import pgring.pool.Pool;
import pgring.server.ServerConnection;
import pgring.wire.ClientMessage;
import pgring.wire.Frame;
import pgring.wire.FrameConsumer;
import pgring.wire.FrameSplitter;
import pgring.wire.MessageWriter;
import pgring.wire.Offer;
import pgring.wire.ProtocolViolation;
import pgring.wire.ServerMessage;
import pgring.wire.SqlState;

/** Carries a client's messages to the console, one at a time, and the replies back. */
final class ConsoleClient extends Client implements FrameConsumer {
    private final Console console;
    private final Conversation conversation;
    private final String application;
    private final FrameSplitter splitter = new FrameSplitter();
    private final boolean ownUnixAccount;
    private boolean busy = true;

    /** Whether its last message was one that ReadyForQuery answers. */
    private boolean synced = true;

    /** The console has more of an answer, which waits until the client has read what it was sent. */
    private boolean owedMore;

    ConsoleClient(ClientShard shard, AuthenticatedLogin login, Console console) {
        super(shard, login);
        this.console = console;
        ownUnixAccount = login.ownUnixAccount();
        conversation = console.open(login.request().user(), login.ownUnixAccount());
        application = applicationOf(login.request().settings());
    }

    @Override
    public @Nullable Pool pool() {
        return null;
    }

    @Override
    public int onInput(DirectBuffer buffer, int offset, int length) {
        return splitter.split(buffer, offset, length, this);
    }

    @Override
    public Offer onFrameStart(Frame frame) {
        if (frame.length() > Console.MAX_MESSAGE_BYTES) {
            throw new ProtocolViolation(SqlState.LIMIT_EXCEEDED, "console message too long");
        }
        if (busy || isClosed() || link.isCongested() || leavesSoon()) {
            return Offer.MUST_WAIT;
        }
        if (!frame.isWhole()) {
            return Offer.NEEDS_BYTES;
        }
        byte type = frame.type();
        if (type == ClientMessage.TERMINATE) {
            close("client close request");
            return Offer.MUST_WAIT;
        }
        byte[] body = frame.copyBody();
        synced = type == ClientMessage.QUERY || type == ClientMessage.SYNC;
        busy = true;
        requestNs = context.nowNs();
        context.offload(Offload.Kind.CONSOLE, () -> conversation.onMessage(type, body), this::onReply);
        return Offer.TAKEN;
    }

    @Override
    public void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last) {
        throw new IllegalStateException("only whole frames are taken");
    }

    @Override
    public void onCongestion(boolean congested) {
        fetchMore();
        link.resume();
    }

    @Override
    public ConnectionState state() {
        return ConnectionState.CLIENT_IDLE;
    }

    @Override
    public ConnectionInfo describe() {
        return describe(new Details(application, "none", 0, 0, 0, 0, Set.of(), null));
    }

    @Override
    void begin(AuthenticatedLogin login) {
        MessageWriter out = context.workspace.writer;
        console.parameters()
                .forEach((key, value) -> out.begin(ServerMessage.PARAMETER_STATUS)
                        .string(key)
                        .string(value)
                        .end());
        sendKeyAndReady(out);
        busy = false;
        link.resume();
    }

    @Override
    boolean canLeave() {
        return !busy && synced;
    }

    @Override
    void pack(Shipment shipment) {
        shipment.record.put("application", application).put("own_unix_account", ownUnixAccount);
        conversation.close();
    }

    @Override
    void unpack(Fields record, @Nullable ServerConnection held) {
        busy = false;
    }

    @Override
    void cancel(Runnable then) {
        conversation.cancel();
        then.run();
    }

    @Override
    void onEnded(String reason) {
        conversation.close();
    }

    private void onReply(Conversation.Reply reply) {
        owedMore = reply.next() == Conversation.Next.MORE;
        busy = owedMore;
        link.send(reply.frames());
        if (reply.next() == Conversation.Next.CLOSE) {
            close("the console ended the session");
        }
        fetchMore();
        link.resume();
    }

    private void fetchMore() {
        if (owedMore && !isClosed() && !link.isCongested()) {
            owedMore = false;
            context.offload(Offload.Kind.CONSOLE, conversation::more, this::onReply);
        }
    }
}
