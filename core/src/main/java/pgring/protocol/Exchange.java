package pgring.protocol;

import static java.util.Objects.requireNonNull;

import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgring.sql.Effect;
import pgring.wire.ByteSink;
import pgring.wire.Frame;
import pgring.wire.FrameHandler;
import pgring.wire.MessageWriter;
import pgring.wire.PgError;

/**
 * The conversation with one server: what it holds, what it owes, and which client it speaks for. Its parts share its
 * fields. It belongs to the shard that holds the server.
 */
public final class Exchange {
    /** What the owner of the connection must know. */
    public interface Events {
        /** A ReadyForQuery of the client's has come. */
        void onReady(boolean transactionEnded);

        void onError(PgError error);

        void onStatementEvent(StatementEvent event);

        /** A notification came while no client was attached. */
        void onNotification(Frame frame);
    }

    /** What happens to named statements, for the statistics. */
    public enum StatementEvent {
        CLIENT_PARSE,
        SERVER_PARSE,
        BIND,
        CACHE_HIT
    }

    static final byte IDLE = 'I';

    final ByteSink toServer;
    final Events events;
    final ReplyQueue replies = new ReplyQueue();
    final ServerStatements cache = new ServerStatements();
    final SessionChanges changes = new SessionChanges(this);
    final NamedStatements named = new NamedStatements(this);
    final UnnamedStatement unnamed = new UnnamedStatement(this);
    final SqlStatementNames sqlNames = new SqlStatementNames(this);
    final Portals portals = new Portals();
    final Sequences sequences = new Sequences(this);
    final RequestRelay requests = new RequestRelay(this);
    final ResponseRelay responses = new ResponseRelay(this);
    final ServerSettings settings;

    Workspace workspace;
    ByteSink toClient = ByteSink.DISCARD;
    Parameters reported;
    Dialect dialect;
    byte status = IDLE;

    /** The client is owed a ReadyForQuery, which waits until its session's changes are known. */
    boolean readyWithheld;

    @Nullable
    OwnQuery ownQuery;

    private @Nullable Consumer<OwnQuery> afterOwnQuery;
    private @Nullable ClientState client;
    private long loan;

    /**
     * Starts on a server that has just logged in.
     *
     * @param id a number that no other server has
     */
    public Exchange(long id, String user, Parameters reported, ByteSink toServer, Events events, Workspace workspace) {
        this.toServer = toServer;
        this.events = events;
        this.workspace = workspace;
        this.reported = reported;
        dialect = Dialect.of(reported);
        settings = new ServerSettings(this, Parameters.raw(user));
        loan = id << 32;
    }

    /** The server has moved to another shard. */
    public void moveTo(Workspace newWorkspace) {
        workspace = newWorkspace;
    }

    /** Takes the attached client's frames, other than Terminate. */
    public FrameHandler requests() {
        return requests;
    }

    /** Takes the server's frames. */
    public FrameHandler responses() {
        return responses;
    }

    public ServerSettings settings() {
        return settings;
    }

    public Parameters reported() {
        return reported;
    }

    public int cachedStatements() {
        return cache.count();
    }

    /** The text of each statement that the server holds for its clients. */
    public Set<String> statementTexts() {
        return cache.texts();
    }

    /** Starts a loan. The server must already have the client's settings. */
    public void attach(ClientState borrower, ByteSink sink) {
        client = borrower;
        toClient = sink;
        unnamed.onLoanStart(borrower.unnamedInStepAfter == loan);
        named.onLoanStart();
        changes.onLoanStart();
        loan++;
    }

    /** The client has gone; the rest of its answers are read and dropped. */
    public void abandon() {
        toClient = ByteSink.DISCARD;
    }

    /** The server is lost: takes back what its unanswered requests did to the client, so that they can be sent again. */
    public void undoUnanswered() {
        responses.undoUnanswered();
    }

    /** Ends the loan. */
    public void detach() {
        if (client != null && unnamed.isInStep()) {
            client.unnamedInStepAfter = loan;
        }
        client = null;
        toClient = ByteSink.DISCARD;
        readyWithheld = false;
    }

    /** Whether nothing is owed, unsynced, half sent or copying. */
    public boolean isQuiet() {
        return replies.isEmpty() && canFinishAlone() && ownQuery == null && responses.isBetweenFrames();
    }

    /** Whether the server will answer all it was sent without hearing more from the client. */
    public boolean canFinishAlone() {
        return !replies.isUnsynced() && !replies.isCopying() && requests.isBetweenFrames();
    }

    /** Whether the server is working on a request of the client's. */
    public boolean owesClient() {
        return !replies.isEmpty();
    }

    /** Whether a frame can be sent to the client now without landing inside another. */
    public boolean isBetweenResponses() {
        return responses.isBetweenFrames();
    }

    public boolean isBetweenRequests() {
        return requests.isBetweenFrames();
    }

    public boolean isInTransaction() {
        return status != IDLE;
    }

    /**
     * If a failed COPY left it open how many ReadyForQuery are still to come, sends a request whose answer marks their
     * end, and returns true.
     */
    public boolean fenceIfInDoubt() {
        return responses.fenceIfInDoubt();
    }

    /** Sends the ReadyForQuery that was held back, if any. */
    public void releaseReady() {
        if (readyWithheld) {
            readyWithheld = false;
            ClientState borrower = client();
            borrower.tell(reported, workspace.writer);
            workspace.writer.readyForQuery(status).sendTo(toClient);
        }
    }

    /** Runs a query of pgring's on a quiet server. The client's requests wait meanwhile. */
    public void run(OwnQuery query, Consumer<OwnQuery> then) {
        ownQuery = query;
        afterOwnQuery = then;
        if (query.isSimple()) {
            // A Query drops the unnamed statement.
            unnamed.onLoanStart(false);
            loan++;
        }
        query.sendTo(toServer);
    }

    public boolean isRunningOwnQuery() {
        return ownQuery != null;
    }

    void finishOwnQuery(OwnQuery query) {
        Consumer<OwnQuery> then = requireNonNull(afterOwnQuery);
        ownQuery = null;
        afterOwnQuery = null;
        if (query.completed("DISCARD ALL") || query.completed("DEALLOCATE ALL")) {
            cache.clear();
        }
        settings.afterOwnQuery(query);
        then.accept(query);
    }

    /** The client's transaction has ended, and what it changed is known. */
    void endTransaction() {
        if ((changes.effects() & Effect.NOT_PLAIN_READ) != 0) {
            sequences.onWritingLoan(loan);
        }
        if (changes.mayHaveDroppedCopies()) {
            cache.evictAll();
        }
        portals.clear();
        changes.markKnown();
    }

    /** Ends hidden requests that precede a Query, so that their failure cannot make the server skip it. */
    void endOwnBatch() {
        Requests.sync(writer());
        requireNonNull(replies.onSync()).hidden = true;
        sendWritten();
    }

    void report(String name, String value) {
        reported = reported.with(name, value);
        dialect = Dialect.of(reported);
    }

    boolean hasClient() {
        return client != null;
    }

    ClientState client() {
        return requireNonNull(client);
    }

    MessageWriter writer() {
        return workspace.writer;
    }

    void sendWritten() {
        workspace.writer.sendTo(toServer);
    }

    /** Asks the server for what it owes, so that a request can wait for it. Returns false, as a waiting handler does. */
    boolean awaitReplies() {
        if (replies.claimFlush()) {
            Requests.flush(writer());
            sendWritten();
        }
        return false;
    }
}
