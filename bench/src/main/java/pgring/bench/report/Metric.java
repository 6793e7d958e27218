package pgring.bench.report;

import java.util.List;
import java.util.Locale;

/** Everything that is measured. Headline metrics are charted, and they decide {@code compare}. */
public enum Metric {
    TPS("throughput", "tx/s", Better.HIGHER, true),
    CPU_PER_TRANSACTION("CPU per transaction", "us", Better.LOWER, true),
    CPU_PER_GB("CPU per GB", "ms", Better.LOWER, true),
    CPU_PER_LOGIN("CPU per login", "us", Better.LOWER, true),
    RSS("RSS", "MB", Better.LOWER, false),
    GC_PAUSES("GC pauses", "", Better.LOWER, false),
    LONGEST_GC_PAUSE("longest GC pause", "ms", Better.LOWER, false),
    GC_PAUSE_TIME("all GC pauses", "ms", Better.LOWER, false),
    LATE_GC_PAUSE("longest GC pause afterwards", "ms", Better.LOWER, false),
    BLOCKS_PER_CALL("blocks per call", "", Better.LOWER, false),
    CALLS_PER_TRANSACTION("server calls per transaction", "", Better.LOWER, false),
    GENERATOR_LOAD("generator load", "%", Better.NEITHER, false),
    ACHIEVED_RATE("achieved rate", "tx/s", Better.NEITHER, false),
    P50("p50", "ms", Better.LOWER, true),
    P90("p90", "ms", Better.LOWER, false),
    P99("p99", "ms", Better.LOWER, true),
    P99_9("p99.9", "ms", Better.LOWER, false),
    OTHERS_P99_9("p99.9 of other tables' reads", "ms", Better.LOWER, true),
    OTHERS_SLOWEST("slowest of other tables' reads", "ms", Better.LOWER, false),
    LOCK_WAITERS("reads of the locked table", "", Better.NEITHER, false),
    SMALL_TENANTS_P50("small tenants' p50", "ms", Better.LOWER, true),
    LARGE_TENANT_P50("large tenant's p50", "ms", Better.LOWER, true),
    WRONG_READS("reads with another tenant's rows", "%", Better.LOWER, true),
    EMPTY_READS("reads with no rows", "%", Better.LOWER, true),
    READS("reads in a round", "", Better.NEITHER, false),
    POSTGRES_CPU("PostgreSQL's CPU", "% of a core", Better.LOWER, true),
    SLOWEST("slowest query", "ms", Better.LOWER, false),
    LOGIN_RATE("logins", "1/s", Better.HIGHER, false),
    STORM_TIME("time until all are in", "ms", Better.LOWER, true),
    REFUSAL_TIME("time until all are refused", "ms", Better.NEITHER, false),
    TIME_PER_LOGIN("time per login", "us", Better.LOWER, false),
    FAILURES("failures", "", Better.LOWER, true),
    ACCEPT_OVERFLOWS("accept queue overflows", "", Better.LOWER, false),
    CALM_P99("bystanders' p99 when calm", "ms", Better.LOWER, false),
    DISTURBED_P99("bystanders' p99 meanwhile", "ms", Better.LOWER, true),
    DISTURBANCE("bystanders' p99 against calm", "x", Better.LOWER, false),
    GROWTH_EXPONENT("growth exponent", "", Better.LOWER, false),
    PER_LOGIN_GROWTH("time per login, largest against smallest", "x", Better.LOWER, false),
    WORK_CPU("CPU", "ms", Better.LOWER, true),
    WORK_RSS("RSS", "MB", Better.LOWER, true),
    // A ratio of two exponents means nothing, so these have no direction.
    CPU_EXPONENT("growth exponent of CPU", "", Better.NEITHER, false),
    RSS_EXPONENT("growth exponent of RSS", "", Better.NEITHER, false),
    IDLE_RSS("RSS", "MB", Better.LOWER, true),
    BYTES_PER_CLIENT("memory per client", "KB", Better.LOWER, true),
    RSS_PER_CLIENT("RSS growth per client", "KB", Better.LOWER, false),
    HEAP_PER_CLIENT("live heap per client", "KB", Better.LOWER, false),
    IDLE_CPU("idle CPU", "% of a core", Better.LOWER, false),
    GOODPUT("completed work", "% of peak", Better.HIGHER, true),
    SHED("shed", "% of offered", Better.NEITHER, false),
    BACKLOG("still unsent at the end", "% of offered", Better.LOWER, false),
    OFFLOADED("reads on the replica", "%", Better.HIGHER, true),
    START_TIME("time to first answer", "ms", Better.LOWER, true),
    FIRST_SECOND_TPS("first second", "tx/s", Better.HIGHER, true),
    EARLY_TPS("seconds 2 to 5", "tx/s", Better.HIGHER, false),
    EARLY_SHARE("seconds 2 to 5 against a warm process", "x", Better.HIGHER, true),
    WORST_SECOND_TPS("worst second", "tx/s", Better.HIGHER, false),
    RSS_GROWTH("RSS growth", "MB", Better.LOWER, false),
    AUTOVACUUMS("autovacuums inside", "", Better.NEITHER, false),
    CHECKPOINTED("a checkpoint fell inside", "1 = yes", Better.NEITHER, false);

    private final String label;
    private final String unit;
    private final Better better;
    private final boolean headline;

    Metric(String label, String unit, Better better, boolean headline) {
        this.label = label;
        this.unit = unit;
        this.better = better;
        this.headline = headline;
    }

    public String key() {
        return name().toLowerCase(Locale.ROOT);
    }

    public String label() {
        return label;
    }

    public String unit() {
        return unit;
    }

    public boolean isHeadline() {
        return headline;
    }

    public String describe(double value) {
        return (label + " " + Numbers.format(value) + " " + unit).strip();
    }

    public Series series(String point, String target, List<Double> rounds) {
        return new Series(point, target, key(), label, unit, better, headline, List.copyOf(rounds));
    }
}
