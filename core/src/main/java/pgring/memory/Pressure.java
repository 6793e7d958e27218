package pgring.memory;

/** How full the budget is, by what pgring does about it. Each step includes those before it. */
public enum Pressure {
    NONE(0),
    DROPPING_CACHES(4),
    /** Sockets are read in small pieces, and clients that wait for a server not at all. */
    LIMITING_READS(5),
    REFUSING_LOGINS(7),
    /** The clients that hold most are closed. */
    CLOSING_CLIENTS(8);

    /** The share of the budget at which it begins. */
    final int eighths;

    Pressure(int eighths) {
        this.eighths = eighths;
    }
}
