package pgring.pipeline;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import pgring.sql.Verdict;
import pgring.wire.Frame;
import pgring.wire.PgError;

/** One answer that a server owes: whom to, and what depends on it. It is reused once the answer has come. */
public final class Reply {
    /** The request that is being answered. */
    public enum Kind {
        PARSE,
        BIND,
        CLOSE,
        DESCRIBE,
        EXECUTE,
        SYNC,
        QUERY,
        FUNCTION_CALL,

        /** No answer: marks where a client that did not wait ended its COPY data. */
        COPY_END,

        /** No answer: a Sync that a COPY swallowed. */
        NOTHING;

        /** Whether an error here makes the server ignore everything up to the next Sync. */
        boolean isExtended() {
            return this == PARSE || this == BIND || this == CLOSE || this == DESCRIBE || this == EXECUTE;
        }
    }

    private static final Consequence<Object> NO_CONSEQUENCE = new Consequence<>() {};

    Kind kind = Kind.NOTHING;

    /** What it counts against the queue's limit on SQL. */
    int textBytes;

    @Nullable
    Insertions insertions;

    private @Nullable ReplyOwner owner;
    private long serial;
    private boolean hidden;
    private boolean hidesNotices;
    private boolean silent;
    private Consequence<Object> consequence = NO_CONSEQUENCE;
    private Object subject = NO_CONSEQUENCE;
    private Verdict verdict = Verdict.NONE;
    private byte @Nullable [] substitute;
    private byte @Nullable [] beforeError;
    private byte @Nullable [] nameOnServer;
    private byte @Nullable [] nameForOwner;

    Reply() {}

    /** The request stands for one of the owner's, who therefore sees the answer. */
    public Reply show() {
        hidden = false;
        return withNotices(true);
    }

    /** Whether the owner sees its notices, which otherwise it does if it sees the answer. */
    public Reply withNotices(boolean shown) {
        hidesNotices = !shown;
        return this;
    }

    /** The owner of a hidden request still sees its error, unless it is silent. */
    public Reply silent(boolean isSilent) {
        silent = isSilent;
        return this;
    }

    @SuppressWarnings("unchecked") // The two are only ever used together.
    public <T> Reply then(Consequence<T> change, T about) {
        consequence = (Consequence<Object>) change;
        subject = about;
        return this;
    }

    /** Whole messages to send in place of the answer to a Close, or of the error that a Describe was sent to provoke. */
    public Reply substitute(byte[] messages) {
        substitute = messages;
        return this;
    }

    /** Whole messages to send in front of its error, unless that is the error of a transaction which had failed before. */
    public Reply beforeError(byte @Nullable [] messages) {
        beforeError = messages;
        return this;
    }

    /** The request uses another name than its owner did, which an error must not reveal. */
    public Reply renamed(byte[] onServer, byte[] forOwner) {
        nameOnServer = onServer;
        nameForOwner = forOwner;
        return this;
    }

    /** Tells it from every other reply of its server. */
    public long serial() {
        return serial;
    }

    public boolean isSilent() {
        return silent;
    }

    /** What the scanner found in the SQL that the request runs. */
    public Verdict verdict() {
        return verdict;
    }

    public byte @Nullable [] substitute() {
        return substitute;
    }

    public byte @Nullable [] beforeError() {
        return beforeError;
    }

    public byte @Nullable [] nameOnServer() {
        return nameOnServer;
    }

    public byte @Nullable [] nameForOwner() {
        return nameForOwner;
    }

    void open(Kind request, ReplyOwner forWhom, long number) {
        kind = request;
        owner = forWhom;
        serial = number;
    }

    ReplyOwner owner() {
        return requireNonNull(owner);
    }

    Reply hide() {
        hidden = true;
        return withNotices(false);
    }

    boolean hidesNotices() {
        return hidesNotices;
    }

    boolean isHidden() {
        return hidden;
    }

    void runs(Verdict sql) {
        verdict = sql;
    }

    void describe(Frame description) {
        consequence.onDescription(subject, description);
    }

    void commit() {
        consequence.commit(subject);
    }

    void undo(@Nullable PgError error) {
        consequence.undo(subject, error);
    }

    void clear() {
        kind = Kind.NOTHING;
        textBytes = 0;
        insertions = null;
        owner = null;
        hidden = false;
        hidesNotices = false;
        silent = false;
        consequence = NO_CONSEQUENCE;
        subject = NO_CONSEQUENCE;
        verdict = Verdict.NONE;
        substitute = null;
        beforeError = null;
        nameOnServer = null;
        nameForOwner = null;
    }

    /** Whether the tag or error that comes now is of a statement that pgring has put into the Query. */
    public boolean isAtInsertion() {
        return insertions != null && insertions.areRunning();
    }
}
