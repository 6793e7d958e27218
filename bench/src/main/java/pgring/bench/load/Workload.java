package pgring.bench.load;

import java.util.List;
import java.util.Locale;

/** What pgbench runs, and how it connects. */
public enum Workload {
    SIMPLE("--builtin=select-only"),
    EXTENDED("--builtin=select-only", "--protocol=extended"),
    PREPARED("--builtin=select-only", "--protocol=prepared"),
    TPCB("--builtin=tpcb-like"),
    /** One row to a transaction, without BEGIN. */
    INSERT,
    ZIPFIAN,
    /** Nine look-ups to one update, each a transaction of its own. */
    MIXED,
    /** One look-up in a thousand is in another table, which a scenario may lock. */
    TWO_TABLES,
    /** A tenant's latest orders, by an unnamed statement. One query in a hundred is for a tenant that needs another plan. */
    SKEWED("--protocol=extended"),
    TLS("--builtin=select-only"),
    LARGE,
    CONNECT("--builtin=select-only", "--connect"),
    /** Needs no tables, so that the trivial backend can answer it. */
    TRIVIAL,
    /** The caller's own. */
    SCRIPT;

    /** What only the rare transactions of {@link #TWO_TABLES} read. */
    public static final String RARE_TABLE = "pgbench_tellers";

    private static final String LATEST_ORDERS =
            "SELECT id FROM orders WHERE tenant = :tenant ORDER BY id DESC LIMIT 10;\n";
    private static final int LARGE_ROWS = 1000;
    private static final int LARGE_ROW_BYTES = 1000;
    /** A DataRow's type, length, column count and value length. */
    private static final int ROW_OVERHEAD_BYTES = 11;

    public static final long LARGE_RESULT_BYTES = (long) LARGE_ROWS * (LARGE_ROW_BYTES + ROW_OVERHEAD_BYTES);

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    private final List<String> arguments;

    Workload(String... arguments) {
        this.arguments = List.of(arguments);
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    public Login login() {
        return this == TLS ? Login.TLS : Login.TRUST;
    }

    public boolean mayWrite() {
        return this == TPCB || this == INSERT || this == MIXED || this == SCRIPT;
    }

    public List<String> arguments() {
        return arguments;
    }

    /** A pgbench script, and how often it is chosen against the others of its workload. */
    public record Script(String text, int weight) {}

    /** Its scripts, the commonest first, where they are neither built into pgbench nor the caller's. */
    public List<Script> scripts() {
        return switch (this) {
            case INSERT -> only("""
                    \\set aid random(1, 100000 * :scale)
                    INSERT INTO pgbench_history (tid, bid, aid, delta, mtime) VALUES (1, 1, :aid, 1, CURRENT_TIMESTAMP);
                    """);
            case ZIPFIAN -> only("""
                    \\set aid random_zipfian(1, 100000 * :scale, 1.1)
                    SELECT abalance FROM pgbench_accounts WHERE aid = :aid;
                    """);
            case MIXED -> only("""
                    \\set aid random(1, 100000 * :scale)
                    \\if random(1, 10) = 1
                    UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :aid;
                    \\else
                    SELECT abalance FROM pgbench_accounts WHERE aid = :aid;
                    \\endif
                    """);
            case TWO_TABLES ->
                List.of(
                        new Script("""
                    \\set aid random(1, 100000 * :scale)
                    SELECT abalance FROM pgbench_accounts WHERE aid = :aid;
                    """, 999),
                        new Script("SELECT tbalance FROM " + RARE_TABLE + " WHERE tid = 1;\n", 1));
            case SKEWED ->
                List.of(
                        new Script("\\set tenant random(1, 50000)\n" + LATEST_ORDERS, 99),
                        new Script("\\set tenant 0\n" + LATEST_ORDERS, 1));
            case LARGE ->
                only("SELECT repeat('x', %d) FROM generate_series(1, %d);\n".formatted(LARGE_ROW_BYTES, LARGE_ROWS));
            case TRIVIAL -> only("SELECT 1;\n");
            default -> List.of();
        };
    }

    private static List<Script> only(String text) {
        return List.of(new Script(text, 1));
    }

    /** Makes the tables that it needs besides pgbench's, unless they exist. */
    public List<String> preparation() {
        if (this != SKEWED) {
            return List.of();
        }
        // Tenant 0 has a fifth of the orders. The others have two or three each, and the generic plan is made for them.
        return List.of(
                """
                CREATE TABLE IF NOT EXISTS orders AS
                SELECT id, CASE id % 5 WHEN 0 THEN 0 ELSE 1 + id / 3 END AS tenant FROM generate_series(1, 150000) id""",
                "CREATE INDEX IF NOT EXISTS orders_id ON orders (id)",
                "CREATE INDEX IF NOT EXISTS orders_tenant ON orders (tenant)",
                "VACUUM ANALYZE orders");
    }
}
