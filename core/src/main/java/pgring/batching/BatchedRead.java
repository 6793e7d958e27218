package pgring.batching;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.agrona.DirectBuffer;
import org.agrona.ExpandableArrayBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.metrics.PoolCounters;
import pgring.pipeline.Reply;
import pgring.pipeline.ReplyOwner;
import pgring.pipeline.Requests;
import pgring.pool.ShardPool;
import pgring.queries.QueryCall;
import pgring.queries.Sql;
import pgring.relay.ServerSession;
import pgring.server.ServerConnection;
import pgring.state.ClientState;
import pgring.statements.BatchedStatement;
import pgring.statements.Workspace;
import pgring.transport.Link;
import pgring.wire.ByteSink;
import pgring.wire.Dialect;
import pgring.wire.Frame;
import pgring.wire.Frames;
import pgring.wire.MessageWriter;
import pgring.wire.Offer;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;
import pgring.wire.ServerMessage;
import pgring.wire.SqlState;

/**
 * One client's plain read, from when it asks for a server until it is answered. In a batch it keeps a copy of the request, and
 * holds the answer back until that is whole, so that the read can still be sent elsewhere. A shard reuses them.
 */
public final class BatchedRead implements ReplyOwner, ByteSink {
    /** A larger answer is passed on as it comes if the read has its server to itself, and otherwise runs again by itself. */
    static final int MAX_ANSWER_BYTES = 16 * 1024;

    private static final long UNFIT_NS = 50_000_000;
    private static final DirectBuffer PARSE_COMPLETE =
            new UnsafeBuffer(new byte[] {ServerMessage.PARSE_COMPLETE, 0, 0, 0, 4});

    final BatchedStatement statement = new BatchedStatement();

    /** Names the statement in its pool. */
    long key;

    /** Whether its statement is known to be quick and small. */
    boolean trusted;

    boolean cachesUnnamed;

    /** Its batch, until that has finished with it. */
    @Nullable
    ReadBatch batch;

    /** Null once the client has no more use for it. */
    @Nullable
    Reader reader;

    /** Its request has left the client's input. */
    boolean taken;

    /** The read before it has left the same unnamed statement, so it goes without its Parse. */
    boolean borrowsParse;

    /** Whether the server has said that its statement is complete. */
    boolean completed;

    boolean answered;
    boolean streaming;

    /** Its answer is of no use, and it must run again by itself. */
    boolean spoiled;

    /** Why it will have no answer, if it cannot run again. */
    @Nullable
    PgError loss;

    private final QueryCall call = new QueryCall();
    private final ReadBatches shard;
    private final Workspace workspace;
    private @Nullable Requests requests;
    private @Nullable ClientState session;
    private @Nullable Link link;
    private @Nullable ShardPool pool;
    private @Nullable PoolCounters counters;

    /** The request, and behind it the answer. */
    private final ExpandableArrayBuffer bytes = new ExpandableArrayBuffer(0);

    private final Frame first = new Frame();
    private int undroppedBytes;
    private int answerBytes;
    private boolean parsed;
    private @Nullable String errorState;
    private long askedNs;
    private long sentNs;
    private long sentBytesBefore;
    private long complaintsBefore;

    BatchedRead(ReadBatches shard, Workspace workspace) {
        this.shard = shard;
        this.workspace = workspace;
    }

    /** It goes to a server by itself, which shows how its statement behaves. */
    public void onSentAlone(ServerConnection server, long nowNs) {
        complaintsBefore = server.session().pipeline().complaints();
        sentNs = nowNs;
        sentBytesBefore = link().sentBytes();
    }

    public void onAnsweredAlone(ServerConnection server, long nowNs) {
        onAnsweredFirst(
                nowNs - sentNs,
                link().sentBytes() - sentBytesBefore > MAX_ANSWER_BYTES
                        || server.session().pipeline().complaints() != complaintsBefore);
    }

    /** Takes the frames of the request, once it has a place in a batch. Anything behind them waits. */
    public Offer offer(Frame frame) {
        if (!taken) {
            take(frame);
        }
        if (undroppedBytes == 0) {
            return Offer.MUST_WAIT;
        }
        undroppedBytes -= frame.length();
        return Offer.DROPPED;
    }

    /** Whether the client has been sent part of the answer. */
    public boolean isStreaming() {
        return streaming;
    }

    /** What it runs, as the statistics show it, if they are on. */
    public @Nullable String currentSql() {
        return shard.context.queries.isOn() ? call.sql().text() : null;
    }

    /** The server of its batch. */
    public ServerConnection server() {
        return requireNonNull(batch).server();
    }

    /** The client has begun or ceased to leave its answers unread. */
    public void onCongestion(boolean congested) {
        if (streaming && !answered) {
            server().link().block(congested);
        }
    }

    /** Puts the request back in front of the client's input, for pgring to answer. Not once it is streaming. */
    public void withdraw() {
        if (taken) {
            link().unread(bytes, statement.request.length());
        }
    }

    /** The client has no more use for it. */
    public void release() {
        if (batch != null) {
            onCongestion(false);
        }
        reader = null;
        session = null;
        link = null;
        if (batch == null) {
            recycle();
        } else {
            batch.onAbandoned(this);
        }
    }

    @Override
    public ByteSink sink() {
        return this;
    }

    @Override
    public void checkSize(Frame frame) {
        if (session != null && frame.length() > session.rules().maxFrameBytes()) {
            throw new ProtocolViolation(
                    SqlState.LIMIT_EXCEEDED,
                    "the server sent a message of " + frame.length() + " bytes (max_packet_size)");
        }
    }

    @Override
    public Offer onData(Frame frame) {
        call.onData();
        return Offer.TAKEN;
    }

    @Override
    public void onTag(Reply reply, Frame frame) {
        completed = true;
        call.onTag(frame);
    }

    @Override
    public void onCopyIn() {
        throw new ProtocolViolation("a read started a COPY");
    }

    @Override
    public boolean onError(Reply reply, PgError error, Frame frame) {
        ReadChain chain = requireNonNull(batch).chain();
        if (chain != null) {
            return chain.onError(reply, error, frame);
        }
        spoiled = statement.onError(error) && !streaming;
        errorState = error.sqlState();
        call.onError(errorState);
        boolean renamed = statement.writeRenamed(frame, workspace.reader, workspace.writer);
        workspace.writer.sendTo(this);
        return !renamed;
    }

    @Override
    public boolean onReady() {
        if (server().session().pipeline().isInTransaction()) {
            throw new ProtocolViolation("a read left a transaction open");
        }
        deliver();
        return false;
    }

    @Override
    public void forward(DirectBuffer buffer, int offset, int length) {
        if (!holds(buffer, offset, length)) {
            link().forward(buffer, offset, length);
        }
    }

    @Override
    public void send(DirectBuffer buffer, int offset, int length) {
        if (!holds(buffer, offset, length)) {
            link().send(buffer, offset, length);
        }
    }

    void begin(Reader client, ClientState state, Link clientLink, ShardPool asked, PoolCounters home) {
        reader = client;
        session = state;
        link = clientLink;
        pool = asked;
        counters = home;
        sentBytesBefore = clientLink.sentBytes();
        askedNs = shard.context.nowNs();
    }

    ShardPool pool() {
        return requireNonNull(pool);
    }

    /** Whether it could run on this server as that is now. */
    boolean fits(ServerConnection server) {
        ClientState client = requireNonNull(session);
        return server.conversation().reach().equals(statement.request.judgedUnder())
                && server.session().settings().suit(client)
                && server.session().settings().canBeGivenTo(client)
                && client.told().equals(server.session().reported())
                && statement.fits(
                        server.session().statements(), client.settings().parseContext())
                && requireNonNull(reader).mayShare(server);
    }

    /** It has the server to itself, and goes as its client sent it. */
    void sendAlone() {
        if (statement.request.isQuery()) {
            writeText(requests().beginQuery());
            requests().endQuery();
        } else {
            sendWithoutSync();
            server().session().statements().closeEvicted(requests());
            requests().sync().show();
        }
    }

    void writeText(MessageWriter out) {
        statement.writeText(bytes, out);
    }

    boolean mayShareParse() {
        return !cachesUnnamed && statement.mayShareParse(bytes);
    }

    boolean hasParseOf(BatchedRead other) {
        return key == other.key
                && cachesUnnamed == other.cachesUnnamed
                && Arrays.equals(
                        bytes.byteArray(),
                        0,
                        statement.parseBytes(),
                        other.bytes.byteArray(),
                        0,
                        other.statement.parseBytes());
    }

    void sendWithoutSync() {
        ClientState client = requireNonNull(session);
        first.wrap(bytes, 0, statement.request.length());
        int cacheLimit = cachesUnnamed ? client.rules().cachedStatements() : 0;
        boolean cached = statement.send(
                first, requests(), client.settings().parseContext(), cacheLimit, borrowsParse, workspace);
        if (cached) {
            send(PARSE_COMPLETE, 0, PARSE_COMPLETE.capacity());
        }
        if (statement.request.prepared() != null) {
            requireNonNull(counters).onBind();
        }
        if ((cached && !borrowsParse) || statement.request.prepared() != null) {
            requireNonNull(counters).onStatementHit();
        }
    }

    /** Its answer is whole, and goes to the client with a ReadyForQuery. */
    void deliver() {
        onCongestion(false);
        answered = true;
        if (session != null && !spoiled) {
            // Nothing may come between this and the delivery, or the client would miss the news.
            session.tell(server().session().reported(), workspace.writer);
            workspace.writer.readyForQuery(ServerMessage.IDLE).sendTo(this);
            passOn();
            statement.onDelivered(session.statements(), parsed, workspace);
        }
    }

    /**
     * It was answered, with nothing in front of it, this long after it was sent.
     *
     * @param unfit whether the answer was large, or had an error or a notice
     */
    void onAnsweredFirst(long latencyNs, boolean unfit) {
        ReadHistory history = shard.history;
        boolean quick = shard.depthOf(pool()).onAlone(latencyNs, history.fastestNs(key, latencyNs));
        if (unfit || latencyNs > UNFIT_NS) {
            history.onUnfit(key);
        } else if (quick) {
            history.onQuick(key);
        } else {
            history.onSlow(key);
        }
    }

    /** Whether its answer so far would have spoiled a batch. */
    boolean isUnfit() {
        return answerBytes > MAX_ANSWER_BYTES || server().session().pipeline().complaints() != complaintsBefore;
    }

    /** Tells the client, which then releases it. */
    void report() {
        Reader client = reader;
        if (client != null && spoiled) {
            withdraw();
            shard.context.counters.onReadResent();
            client.onReadPutBack();
        } else if (client != null && loss != null) {
            client.onReadLost(loss);
        } else if (client != null) {
            PoolCounters home = requireNonNull(counters);
            home.onSent(link().sentBytes() - sentBytesBefore);
            if (errorState != null) {
                home.onError(errorState);
            }
            call.addServerTime(shard.context.nowNs() - sentNs);
            shard.context.queries.record(client, call);
            client.onReadAnswered();
        }
    }

    /** Its batch has finished with it. */
    void leaveBatch() {
        batch = null;
        if (reader == null) {
            recycle();
        }
    }

    private void take(Frame frame) {
        ServerSession server = server().session();
        ClientState client = requireNonNull(session);
        undroppedBytes = statement.request.length();
        bytes.putBytes(0, frame.buffer(), frame.offset(), undroppedBytes);
        if (requests == null) {
            requests = new Requests(server.pipeline(), this);
        }
        requests.moveTo(server.pipeline());
        taken = true;
        sentNs = shard.context.nowNs();
        call.begin(shard.context.queries.isOn() ? sql() : Sql.UNKNOWN);
        call.waited(sentNs - askedNs, sentNs);
        complaintsBefore = server.pipeline().complaints();
        statement.assign(frame, server.statements(), client.settings().parseContext(), workspace);
        requireNonNull(batch).onTaken(this);
    }

    private Sql sql() {
        long fingerprint = statement.request.fingerprint();
        Sql known = shard.context.queries.find(requireNonNull(reader), fingerprint);
        return known != null
                ? known
                : Sql.of(
                        fingerprint,
                        statement.normalText(
                                bytes, Dialect.of(requireNonNull(session).told()), workspace));
    }

    /** Returns false if the bytes must go to the client now. */
    private boolean holds(DirectBuffer buffer, int offset, int length) {
        if (length == 0) {
            return true;
        }
        parsed |= length == Frames.HEADER_BYTES && buffer.getByte(offset) == ServerMessage.PARSE_COMPLETE;
        int before = answerBytes;
        if (link == null || spoiled || streaming) {
            answerBytes = Math.min(before, MAX_ANSWER_BYTES) + length;
            return link == null || spoiled;
        }
        if (length > MAX_ANSWER_BYTES - before) {
            spoiled = !answered && requireNonNull(batch).chain() != null;
            if (!spoiled) {
                passOn();
            }
            answerBytes += length;
            return spoiled;
        }
        bytes.putBytes(statement.request.length() + before, buffer, offset, length);
        answerBytes += length;
        return true;
    }

    private void passOn() {
        if (!streaming) {
            streaming = true;
            link().send(bytes, statement.request.length(), answerBytes);
        }
    }

    private void recycle() {
        statement.clear(workspace);
        pool = null;
        counters = null;
        errorState = null;
        loss = null;
        taken = false;
        borrowsParse = false;
        completed = false;
        answered = false;
        streaming = false;
        spoiled = false;
        parsed = false;
        answerBytes = 0;
        undroppedBytes = 0;
        shard.recycle(this);
    }

    private Requests requests() {
        return requireNonNull(requests);
    }

    private Link link() {
        return requireNonNull(link);
    }
}
