package pgring.bench.rig;

import java.util.Locale;

/** The sorts of target. */
public enum Kind {
    DIRECT,
    IO_URING,
    NIO,
    PGBOUNCER,
    PG_DOORMAN,
    ODYSSEY,
    PGDOG;

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    public boolean isPgring() {
        return this == IO_URING || this == NIO;
    }

    public boolean isPeer() {
        return this != DIRECT && !isPgring();
    }
}
