package pgring.protocol;

import org.jspecify.annotations.Nullable;
import pgring.sql.Verdict;

/** One answer that a server owes, and what depends on it. The queue reuses instances. */
final class Reply {
    /** The request that is being answered. */
    enum Kind {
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

    /** What the request does to statements. It is done when sent, and undone if the request fails or is skipped. */
    enum Change {
        NONE,
        /** The client's Parse of {@link #prepared}, as {@link #copy}. */
        DECLARE,
        /** A hidden Parse of {@link #copy}. */
        REPARSE,
        /** A hidden Describe that finds the shape of {@link #copy}. */
        MEASURE,
        /** The client's Close of {@link #prepared}. */
        CLOSE,
        /** A hidden Close of {@link #serverName}. */
        EVICT,
        /** The unnamed statement becomes {@link #unnamed}, or goes if that is null. */
        SET_UNNAMED,
        /** A hidden Parse or Close that gives the server the client's unnamed statement. */
        RESTORE_UNNAMED,
        /** The client's Describe of {@link #unnamed}. */
        MEASURE_UNNAMED,
        /** A hidden Describe that checks a restored unnamed statement. */
        CHECK_UNNAMED
    }

    Kind kind = Kind.NOTHING;
    Change change = Change.NONE;

    /** The client did not send the request, so it sees only an error. */
    boolean hidden;

    /** The client does not even see an error. */
    boolean silent;

    @Nullable
    Prepared prepared;

    @Nullable
    ServerCopy copy;

    @Nullable
    Unnamed unnamed;

    byte @Nullable [] serverName;

    /** What the request runs. Its DEALLOCATE and UNLISTEN tags carry no names, so they are counted off against this. */
    @Nullable
    Verdict verdict;

    int statementUsesSeen;
    int unlistensSeen;

    /** What it counts against the queue's limit on SQL. */
    int textBytes;

    /** Whole messages to send in place of the answer: to a Close, or the error that a Describe was sent to provoke. */
    byte @Nullable [] substitute;

    void clear() {
        kind = Kind.NOTHING;
        change = Change.NONE;
        hidden = false;
        silent = false;
        prepared = null;
        copy = null;
        unnamed = null;
        serverName = null;
        substitute = null;
        verdict = null;
        statementUsesSeen = 0;
        unlistensSeen = 0;
        textBytes = 0;
    }
}
