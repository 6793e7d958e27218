package pgring.statements;

import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.sql.Reach;
import pgring.sql.TraceParent;
import pgring.sql.Verdict;

/** What the scanner found in the text of a client's statement. */
public abstract sealed class Scanned permits Prepared, Unnamed {
    Verdict verdict = Verdict.NONE;
    long fingerprint;

    @Nullable
    TraceParent trace;

    /** What was known of the database when its text was scanned. */
    Reach judgedUnder = Reach.NONE;

    public final Verdict verdict() {
        return verdict;
    }

    /**
     * The same for all texts that differ only in constants, comments, white space and the length of lists. It is 0 while a text
     * streams through.
     */
    public final long fingerprint() {
        return fingerprint;
    }

    public final @Nullable TraceParent trace() {
        return trace;
    }

    /** The comment of its Parse belongs to its first run only. */
    public final @Nullable TraceParent takeTrace() {
        TraceParent taken = trace;
        trace = null;
        return taken;
    }

    abstract boolean isKept();

    /** Only if it is kept. */
    abstract DirectBuffer sql();
}
