package pgring.server;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.Map;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.auth.AuthStep;
import pgring.auth.ServerLogin;
import pgring.context.ShardContext;
import pgring.io.Offload;
import pgring.startup.CancelKey;
import pgring.transport.Link;
import pgring.transport.LinkOwner;
import pgring.wire.Frame;
import pgring.wire.FrameConsumer;
import pgring.wire.FrameSplitter;
import pgring.wire.MessageReader;
import pgring.wire.MessageWriter;
import pgring.wire.Offer;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;
import pgring.wire.ServerMessage;
import pgring.wire.SqlState;

/** One login to one server, from the startup packet to the first ReadyForQuery. */
final class Handshake implements LinkOwner, FrameConsumer {
    /** Exactly one of these is called, unless the caller has closed the link. */
    interface Outcome {
        void onLoggedIn(@Nullable CancelKey key, Parameters reported, boolean byPassword);

        /** The link is closed. An error that is not FATAL came from the connection rather than from the server. */
        void onRefused(PgError error);
    }

    private static final int MAX_PARAMETERS = 1024;

    private final ShardContext context;
    private final Link link;
    private final ServerLogin login;
    private final Outcome outcome;
    private final FrameSplitter splitter = new FrameSplitter();
    private final Map<String, String> reported = new HashMap<>();
    private @Nullable CancelKey key;
    private boolean authenticated;
    private boolean challenged;
    private boolean suspended;

    Handshake(ShardContext context, Link link, String user, Credentials credentials, Outcome outcome) {
        this.context = context;
        this.link = link;
        this.outcome = outcome;
        login = new ServerLogin(user, credentials.secret(), link.channelBinding(), context.random);
        if (credentials.mustBeAskedFor()) {
            login.insistOnBeingAsked();
        }
    }

    void start(int minorVersion, Map<String, String> rawParameters) {
        link.handTo(this);
        MessageWriter out = context.workspace.writer.beginUntyped().int32(3 << 16 | minorVersion);
        rawParameters.forEach((name, value) -> out.rawString(name).rawString(value));
        out.int8(0).end().sendTo(link);
    }

    @Override
    public int onInput(DirectBuffer buffer, int offset, int length) {
        return splitter.split(buffer, offset, length, this);
    }

    @Override
    public Offer onFrameStart(Frame frame) {
        if (suspended || !link.isOpen()) {
            return Offer.MUST_WAIT;
        }
        if (frame.length() > Link.HOLD_BYTES) {
            throw new ProtocolViolation("the server does not speak PostgreSQL's protocol");
        }
        if (!frame.isWhole()) {
            return Offer.NEEDS_BYTES;
        }
        MessageReader body = frame.body(context.workspace.reader);
        switch (frame.type()) {
            case ServerMessage.AUTHENTICATION -> act(login.onMessage(frame.copyBody()));
            case ServerMessage.ERROR -> refuse(PgError.read(body).asFatal());
            case ServerMessage.NOTICE, ServerMessage.NEGOTIATE_PROTOCOL -> {}
            default -> afterAuthentication(frame.type(), body);
        }
        return Offer.TAKEN;
    }

    @Override
    public void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last) {
        throw new IllegalStateException("only whole frames are taken");
    }

    @Override
    public void onBadInput(PgError error) {
        refuse(PgError.error(SqlState.CONNECTION_FAILURE, error.message()));
    }

    @Override
    public void onClosed(@Nullable String failure) {
        refuse(PgError.error(
                SqlState.CONNECTION_FAILURE, requireNonNullElse(failure, "the server closed the connection")));
    }

    private void afterAuthentication(byte type, MessageReader body) {
        if (authenticated && type == ServerMessage.PARAMETER_STATUS && reported.size() < MAX_PARAMETERS) {
            // Every pool keeps them, and nearly all are the same.
            reported.put(body.rawString().intern(), body.rawString().intern());
        } else if (authenticated && type == ServerMessage.BACKEND_KEY_DATA) {
            key = CancelKey.read(body);
        } else if (authenticated && type == ServerMessage.READY_FOR_QUERY) {
            suspended = true;
            outcome.onLoggedIn(key, Parameters.of(reported), challenged);
        } else {
            throw new ProtocolViolation("unexpected message of type " + (type & 0xFF) + " during the server's login");
        }
    }

    private void act(AuthStep step) {
        switch (step) {
            case AuthStep.Send send -> {
                challenged = true;
                link.send(send.frames());
            }
            case AuthStep.Accepted _ -> authenticated = true;
            case AuthStep.Refused refused -> refuse(refused.error());
            case AuthStep.Later _ -> throw new IllegalStateException("a login to a server asks nobody else");
            case AuthStep.Slow slow -> {
                suspended = true;
                context.offload(Offload.Kind.KEY_DERIVATION, slow.work(), this::resume);
            }
        }
    }

    private void resume(AuthStep step) {
        if (link.isOpen()) {
            suspended = false;
            act(step);
            link.resume();
        }
    }

    private void refuse(PgError error) {
        link.close();
        outcome.onRefused(error);
    }
}
