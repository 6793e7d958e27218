package pgring.wire;

import pgring.sql.Reach;

/** Finds the dialect of a client without a server. It remembers the last, so that as a rule it allocates nothing. */
public final class Dialects {
    private Parameters lastTold = Parameters.NONE;
    private Dialect last = Dialect.of(Parameters.NONE);

    public Dialect of(Parameters told, Reach reach) {
        if (!told.equals(lastTold)) {
            lastTold = told;
            last = Dialect.of(told);
        }
        last = last.with(reach);
        return last;
    }
}
