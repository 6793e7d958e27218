package pgring.fuzz.differential;

import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgring.testkit.Io;
import pgring.testkit.Pgring;
import pgring.testkit.Postgres;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** One PostgreSQL, and a pgring in front of it for each setup that is used. */
final class Stage implements AutoCloseable {
    /** How long a reply may take before it counts as missing. */
    static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("pgring.fuzz.patience", 10));

    private static final String DATABASE = Postgres.SUPERUSER;

    // Only one client runs at a time, so one that waits for a lock would wait for ever.
    private final Postgres postgres = Postgres.builder()
            .set("lock_timeout", "40ms")
            .set("autovacuum", "off")
            .set("jit", "off")
            .start();
    private WireClient admin = postgres.login().connect();
    private final Map<Setup, Pgring> poolers = new EnumMap<>(Setup.class);
    private final List<?> cleanSession;
    private int pools;
    private int logRead;

    Stage() {
        admin.value("create role visitor; set lock_timeout = 0");
        try (WireClient fresh = direct().connect()) {
            cleanSession = fresh.query(Sql.SESSION_STATE).orThrow().rows();
        }
    }

    Login direct() {
        return postgres.login().timeout(PATIENCE);
    }

    /** A pool that has never been used, so that a conversation does not depend on those before it. */
    Login newPool(Setup setup) {
        Pgring pgring = poolers.computeIfAbsent(setup, _ -> setup.start(postgres.target(DATABASE)));
        logRead = pgring.log().length();
        return pgring.login("pool" + pools++).timeout(PATIENCE);
    }

    /** What {@link Sql#SESSION_STATE} returns on a new connection. */
    List<?> cleanSession() {
        return cleanSession;
    }

    /** The poolers go too, so that none remembers the outage. */
    void restartPostgres() {
        poolers.values().forEach(Pgring::close);
        poolers.clear();
        admin.close();
        // A fast shutdown can hang in the recovery from a crash.
        postgres.crash();
        postgres.start();
        admin = postgres.login().connect();
        admin.value("set lock_timeout = 0");
    }

    /** Ends every other session and rebuilds the schema. */
    void reset() {
        String others = " from pg_stat_activity where backend_type = 'client backend' and pid <> pg_backend_pid()";
        while (!"0".equals(admin.value("select count(pg_terminate_backend(pid))" + others))) {
            admin.value("select pg_sleep(0.001)");
        }
        admin.value(Sql.SCHEMA);
        if (pools % 50 == 49) {
            admin.value("vacuum");
        }
    }

    /** The number of advisory locks and locks on tables. Those on catalogs depend on what a backend has cached. */
    String locks() {
        return admin.value("select count(*) from pg_locks where locktype = 'advisory' or (relation >= 16384"
                + " and relation not in (select oid from pg_class where relpersistence = 't'))");
    }

    /** A backend sends an error before it aborts, so its locks may outlast the last reply. */
    String locksAtRest() {
        String working = "select count(*) from pg_stat_activity where backend_type = 'client backend'"
                + " and pid <> pg_backend_pid() and wait_event is distinct from 'ClientRead'";
        Io.await(PATIENCE, () -> "0".equals(admin.value(working)), () -> "every backend to wait for its client");
        return locks();
    }

    void notifyChannel(String channel) {
        admin.value("notify " + channel);
    }

    /** Any stack trace that pgring has logged since the last new pool. */
    Optional<String> complaint(Setup setup) {
        return Optional.of(logOfPool(setup)).filter(log -> log.contains("\tat "));
    }

    /** The sum of a column of a console's view, or 0 before the setup's first use. */
    long count(Setup setup, String view, String column) {
        return !poolers.containsKey(setup)
                ? 0
                : poolers.get(setup).admin("SHOW " + view).stream()
                        .mapToLong(row -> Long.parseLong(row.get(column)))
                        .sum();
    }

    String logOfPool(Setup setup) {
        return poolers.get(setup).log().substring(logRead);
    }

    Optional<String> difference(Conversation conversation, Setup setup) {
        return Replay.difference(Recording.of(conversation, this), this, setup);
    }

    @Override
    public void close() {
        poolers.values().forEach(Pgring::close);
        admin.close();
        postgres.close();
    }
}
