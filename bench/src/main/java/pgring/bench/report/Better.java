package pgring.bench.report;

/** The direction in which a figure improves. */
public enum Better {
    HIGHER,
    LOWER,
    /** A figure that only describes the run. */
    NEITHER
}
