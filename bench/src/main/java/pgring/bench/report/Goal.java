package pgring.bench.report;

/** A measured figure held against what it must reach and what it aims for. */
public record Goal(String row, String measure, String unit, Better better, double must, double aim, Range measured) {
    /** The {@code must} of a goal that is only an aim, where lower is better. */
    public static final double NO_MUST = Double.MAX_VALUE;

    /** How the median stands. */
    public enum Verdict {
        MISSED,
        MUST_MET,
        AIM_MET
    }

    public Verdict verdict() {
        return verdictOf(measured.median());
    }

    /** Whether the best and the worst rounds give the same verdict. */
    boolean holdsInEveryRound() {
        return verdictOf(measured.min()) == verdictOf(measured.max());
    }

    /** A goal without an aim of its own has {@code aim == must}. */
    boolean hasAim() {
        return aim != must;
    }

    private Verdict verdictOf(double value) {
        if (!reaches(value, must)) {
            return Verdict.MISSED;
        }
        return hasAim() && reaches(value, aim) ? Verdict.AIM_MET : Verdict.MUST_MET;
    }

    private boolean reaches(double value, double bound) {
        return better == Better.HIGHER ? value >= bound : value <= bound;
    }
}
