package pgring.e2e.rig;

import static pgring.e2e.rig.Checks.eventuallyEquals;

import java.util.function.Supplier;
import pgring.testkit.Patroni;
import pgring.testkit.Postgres;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** A PostgreSQL database that holds an empty table {@code t(a int primary key)}, watched over a direct connection. */
public final class Database implements AutoCloseable {
    /** A query that does not end while the gate is closed: a long query with no clock in it. */
    public static final String GATED = "select pg_advisory_xact_lock_shared(999)";

    private static final String OTHERS = " from pg_stat_activity where datname = current_database()"
            + " and pid <> pg_backend_pid() and backend_type in ('client backend', 'walsender')";

    private final Supplier<Login> direct;
    private final String target;
    private final String name;
    private final boolean leased;
    private WireClient observer;

    private Database(Postgres postgres, String name, boolean leased) {
        this(postgres::login, postgres.target(name), name, leased);
    }

    private Database(Supplier<Login> direct, String target, String name, boolean leased) {
        this.direct = direct;
        this.target = target;
        this.name = name;
        this.leased = leased;
        observer = login().connect();
        if (leased) {
            // The last test's observer may not have ended yet.
            killBackends();
        }
        sql("""
                drop schema if exists public, other, a, b cascade;
                create schema public; grant all on schema public to public;
                create table t(a int primary key); grant all on t to public""");
    }

    public static Database lease() {
        return new Database(Shared.POSTGRES, Shared.leaseDatabase(), true);
    }

    /** The first database of a cluster whose primary may change. */
    public static Database of(Patroni cluster) {
        return new Database(cluster::login, cluster.target(), "postgres", false);
    }

    static Database firstOf(Postgres own) {
        return new Database(own, "postgres", false);
    }

    public String name() {
        return name;
    }

    public String target() {
        return target;
    }

    /** A direct login. */
    public Login login() {
        return direct.get().database(name);
    }

    /** Runs SQL directly as the superuser, and returns its first value. */
    public synchronized String sql(String statement) {
        return observer.value(statement);
    }

    /** Needed after the server has restarted. */
    public synchronized void reconnect() {
        observer.drop();
        observer = login().connect();
    }

    public int rows() {
        return Integer.parseInt(sql("select count(*) from t"));
    }

    /** How many backends there are besides the observer's. */
    public int backends() {
        return backends("true");
    }

    public int backends(String condition) {
        return Integer.parseInt(sql("select count(*)" + OTHERS + " and " + condition));
    }

    /** Ends those backends, and waits until they are gone. */
    public void killBackends() {
        String pids = sql("select coalesce(array_agg(pid), '{}')" + OTHERS);
        sql("select pg_terminate_backend(pid) from unnest('" + pids + "'::int[]) pid");
        eventuallyEquals(0, () -> backends("pid = any('" + pids + "')"));
    }

    public void closeGate() {
        sql("select pg_advisory_lock(999)");
    }

    public void openGate() {
        sql("select pg_advisory_unlock(999)");
    }

    public void awaitAtGate(int count) {
        eventuallyEquals(count, () -> backends("wait_event = 'advisory'"));
    }

    @Override
    public void close() {
        try {
            if (leased) {
                killBackends();
                sql("select pg_advisory_unlock_all()");
            }
        } finally {
            observer.close();
        }
        if (leased) {
            Shared.release(name);
        }
    }
}
