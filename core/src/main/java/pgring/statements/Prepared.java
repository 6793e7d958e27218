package pgring.statements;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import org.jspecify.annotations.Nullable;
import pgring.sql.Reach;
import pgring.sql.TraceParent;
import pgring.sql.Verdict;

/** One of a client's named statements. */
public final class Prepared {
    final byte[] name;
    final Statement statement;
    Verdict verdict;
    long fingerprint;

    @Nullable
    TraceParent trace;

    /** What was known of the database when its text was scanned. */
    Reach judgedUnder;

    /** What the statement looked like when a server first parsed it for this client. */
    long shape = Shape.UNKNOWN;

    /** The parameter types resolved then, in a Parse's layout. They stay fixed, as they would on one connection. */
    byte @Nullable [] parameterTypes;

    /** A server described it as returning no rows. */
    boolean rowless;

    @Nullable
    Prepared nextInBucket;

    Prepared(byte[] name, Statement statement, Verdict verdict, Reach judgedUnder) {
        this.name = name;
        this.statement = statement;
        this.verdict = verdict;
        this.judgedUnder = judgedUnder;
    }

    public String text() {
        return statement.text();
    }

    public Verdict verdict() {
        return verdict;
    }

    /** The same for all texts that differ only in constants, comments, white space and the length of lists. */
    public long fingerprint() {
        return fingerprint;
    }

    public @Nullable TraceParent trace() {
        return trace;
    }

    /** The comment of its Parse belongs to its first run only. */
    public @Nullable TraceParent takeTrace() {
        TraceParent taken = trace;
        trace = null;
        return taken;
    }

    /** With one char for each byte. */
    public String rawName() {
        return new String(name, ISO_8859_1);
    }
}
