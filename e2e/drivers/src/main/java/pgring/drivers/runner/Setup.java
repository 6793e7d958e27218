package pgring.drivers.runner;

/** One combination of pool mode, engine and PostgreSQL version, which gets a table of its own. */
record Setup(String mode, String engine, int version) {
    static final String TRANSACTION = "transaction";
    static final String SESSION = "session";
    static final String DIRECT = "direct";

    /** Enough for the 200 workers of each driver that runs at one time. */
    static final int MAX_CLIENTS = 1000;

    static Setup direct(int version) {
        return new Setup(DIRECT, "", version);
    }

    boolean isDirect() {
        return mode.equals(DIRECT);
    }

    /**
     * Five servers are fewer than any driver's own pool opens, and just enough for pg_dump's jobs. In session mode each
     * connection of such a pool keeps a server, so the largest, SQLAlchemy's 15, has to fit.
     */
    int poolSize() {
        return switch (mode) {
            case TRANSACTION -> 5;
            case SESSION -> 20;
            default -> MAX_CLIENTS;
        };
    }

    @Override
    public String toString() {
        return isDirect()
                ? "direct, PostgreSQL " + version
                : "%s mode, pool of %d, %s, PostgreSQL %d".formatted(mode, poolSize(), engine, version);
    }
}
