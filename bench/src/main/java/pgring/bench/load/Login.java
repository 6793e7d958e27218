package pgring.bench.load;

import java.util.Locale;

/** How a client proves who it is. Each way has a user, so that one PostgreSQL can serve them all. */
public enum Login {
    TRUST,
    SCRAM,
    /** SCRAM inside TLS. */
    TLS;

    /** The password of a server that lives for one run, on loopback. */
    public static final String PASSWORD = "bench";

    public String user() {
        return this == TRUST ? "bench" : "bench_scram";
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
