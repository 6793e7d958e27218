package pgring.statements;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.sql.Reach;
import pgring.sql.Verdict;
import pgring.wire.Dialect;

/** One of a client's named statements. */
public final class Prepared extends Scanned {
    final byte[] name;
    final Statement statement;

    /** What the statement looked like when a server first parsed it for this client. */
    long shape = Shape.UNKNOWN;

    /** The parameter types resolved then, in a Parse's layout. They stay fixed, as they would on one connection. */
    byte @Nullable [] parameterTypes;

    /** A server described it as returning no rows. */
    boolean rowless;

    /** Whether a server is about to give it its shape. */
    boolean awaitsShape;

    /** By {@link ParseClock}. */
    long parsedAt = Long.MIN_VALUE;

    Spelling spelling = Spelling.ANY;

    @Nullable
    Prepared nextInBucket;

    Prepared(byte[] name, Statement statement, Verdict verdict, Reach judgedUnder) {
        this.name = name;
        this.statement = statement;
        this.verdict = verdict;
        this.judgedUnder = judgedUnder;
    }

    public boolean meansTheSameIn(Dialect dialect) {
        return spelling.meansTheSameIn(dialect);
    }

    /** An earlier request of its batch may have changed the settings that it is read under. */
    public void forgetSpelling() {
        spelling = Spelling.ANY;
    }

    /** Its transaction has DDL that other servers will see only later. */
    public void noteUncommittedDefinition() {
        parsedAt += ParseClock.DEFINITION_NS;
    }

    public String text() {
        return statement.text();
    }

    @Override
    boolean isKept() {
        return true;
    }

    @Override
    DirectBuffer sql() {
        return new UnsafeBuffer(statement.bytes, 0, statement.textBytes);
    }

    /** With one char for each byte. */
    public String rawName() {
        return new String(name, ISO_8859_1);
    }
}
