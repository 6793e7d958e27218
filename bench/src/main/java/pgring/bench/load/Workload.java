package pgring.bench.load;

import java.util.List;
import java.util.Locale;
import java.util.Optional;

/** What pgbench runs, and how it connects. */
public enum Workload {
    SIMPLE("--builtin=select-only"),
    EXTENDED("--builtin=select-only", "--protocol=extended"),
    PREPARED("--builtin=select-only", "--protocol=prepared"),
    TPCB("--builtin=tpcb-like"),
    ZIPFIAN,
    /** Nine look-ups to one update, each a transaction of its own. */
    MIXED,
    TLS("--builtin=select-only"),
    LARGE,
    CONNECT("--builtin=select-only", "--connect"),
    /** Needs no tables, so that the trivial backend can answer it. */
    TRIVIAL,
    /** The caller's own. */
    SCRIPT;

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
        return this == TPCB || this == MIXED || this == SCRIPT;
    }

    public List<String> arguments() {
        return arguments;
    }

    /** The text of the script, where that is neither built into pgbench nor the caller's. */
    public Optional<String> script() {
        return switch (this) {
            case ZIPFIAN -> Optional.of("""
                    \\set aid random_zipfian(1, 100000 * :scale, 1.1)
                    SELECT abalance FROM pgbench_accounts WHERE aid = :aid;
                    """);
            case MIXED -> Optional.of("""
                    \\set aid random(1, 100000 * :scale)
                    \\if random(1, 10) = 1
                    UPDATE pgbench_accounts SET abalance = abalance + 1 WHERE aid = :aid;
                    \\else
                    SELECT abalance FROM pgbench_accounts WHERE aid = :aid;
                    \\endif
                    """);
            case LARGE ->
                Optional.of(
                        "SELECT repeat('x', %d) FROM generate_series(1, %d);\n".formatted(LARGE_ROW_BYTES, LARGE_ROWS));
            case TRIVIAL -> Optional.of("SELECT 1;\n");
            default -> Optional.empty();
        };
    }
}
