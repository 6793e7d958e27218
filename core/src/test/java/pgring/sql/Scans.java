package pgring.sql;

import java.lang.reflect.Field;
import java.nio.charset.StandardCharsets;
import java.util.Set;
import java.util.TreeSet;
import org.agrona.concurrent.UnsafeBuffer;

/** Runs the scanner for tests. */
final class Scans {
    private static final long UNLISTED = Effect.NOT_ONLY_LISTEN
            | Effect.NOT_PLAIN_READ
            | Effect.RUNS_ROUTINE
            | Effect.CREATE
            | Effect.OWN_PLANS
            | Effect.PATH
            | Effect.BORROWED_COLUMNS
            | Effect.COPY
            | Effect.DYNAMIC_SQL
            | Effect.UNSEEN_BUILT_IN
            | Effect.CLEARS_ROLE
            | Effect.DEFINES
            | Effect.DEFINES_ROUTINE
            | Effect.OPENS_TRANSACTION
            | Effect.ENDS_TRANSACTION
            | Effect.ONLY_ENDS_TRANSACTION;

    private Scans() {}

    static Verdict scan(String sql) {
        return scan(
                new SqlScanner(), (sql + "\0").getBytes(StandardCharsets.UTF_8), true, ClientEncoding.UTF8, 1 << 30);
    }

    static Verdict scan(SqlScanner scanner, byte[] sql, boolean standardStrings, ClientEncoding encoding, int chunk) {
        UnsafeBuffer buffer = new UnsafeBuffer(sql);
        scanner.begin(standardStrings, encoding, Reach.NONE);
        for (int i = 0; i < sql.length; i += chunk) {
            scanner.scan(buffer, i, Math.min(chunk, sql.length - i));
        }
        return scanner.finish();
    }

    /** The effects by name, without those that nearly every statement has, and the custom settings. */
    static Set<String> summary(Verdict verdict) throws IllegalAccessException {
        Set<String> found = new TreeSet<>(verdict.customSettings());
        for (Field effect : Effect.class.getFields()) {
            if (!effect.getName().startsWith("OF_") && verdict.has(effect.getLong(null) & ~UNLISTED)) {
                found.add(effect.getName());
            }
        }
        return found;
    }
}
