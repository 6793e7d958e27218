package pgring.bench.rig;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.bench.load.Endpoint;
import pgring.bench.load.Login;
import pgring.bench.load.Pgbench;
import pgring.bench.load.Scram;
import pgring.testkit.Certificates;
import pgring.testkit.Command;
import pgring.testkit.Postgres;

/** One target's own PostgreSQL, holding pgbench's tables. */
public final class Database implements Backend {
    private final Postgres postgres;
    private @Nullable Database replica;

    private Database(Postgres postgres) {
        this.postgres = postgres;
    }

    static Database create(Path pgbench, int scale, int maxConnections, Certificates authority) {
        Postgres postgres = Postgres.builder()
                .set("max_connections", Integer.toString(maxConnections))
                .set("shared_buffers", "256MB")
                .set("shared_preload_libraries", "pg_stat_statements")
                .hba("host all %s all scram-sha-256".formatted(Login.SCRAM.user()))
                .hba("local all %s scram-sha-256".formatted(Login.SCRAM.user()))
                .tls(authority)
                .start();
        postgres.sql(
                "CREATE EXTENSION pg_stat_statements",
                "CREATE ROLE %s LOGIN".formatted(Login.TRUST.user()),
                "CREATE ROLE %s LOGIN PASSWORD '%s' IN ROLE %s"
                        .formatted(Login.SCRAM.user(), Scram.verifier(), Login.TRUST.user()),
                "CREATE DATABASE %s OWNER %s".formatted(Endpoint.DATABASE, Login.TRUST.user()));
        Database database = new Database(postgres);
        List<String> command = List.of(pgbench.toString(), "--initialize", "--init-steps=dtGvp", "--scale=" + scale);
        try (Command load = Command.start(Pgbench.aimed(command, database.endpoint(), Login.TRUST))) {
            load.await(Duration.ofMinutes(1L + scale));
            load.awaitSuccess();
        }
        return database;
    }

    /** Another server with the same files, which is much quicker than loading them again. */
    Database copy() {
        Postgres copy = postgres.replica();
        copy.promote();
        return new Database(copy);
    }

    /** Its streaming replica, which starts when it is first asked for. */
    public Database replica() {
        if (replica == null) {
            replica = new Database(postgres.replica());
            replica.postgres.awaitReplayOf(postgres);
        }
        return replica;
    }

    @Override
    public Endpoint endpoint() {
        return new Endpoint(postgres.port(), postgres.socketDirectory());
    }

    String version() {
        return requireNonNull(postgres.sql("SHOW server_version"));
    }

    @Override
    public Work work() {
        String from = " FROM pg_stat_statements JOIN pg_database d ON d.oid = dbid WHERE datname = '%s'"
                .formatted(Endpoint.DATABASE);
        return new Work(
                number("SELECT coalesce(sum(calls), 0)" + from),
                number("SELECT coalesce(sum(shared_blks_hit + shared_blks_read), 0)" + from));
    }

    /** How many of pgbench's look-ups of an account this server has run. */
    public long accountReads() {
        return number("SELECT coalesce(sum(calls), 0) FROM pg_stat_statements WHERE query LIKE 'SELECT abalance %'");
    }

    /** Lets these users log in. The names must need no quoting. */
    public void addUsers(List<String> names) {
        postgres.sql("""
                DO $$ DECLARE name text; BEGIN
                  FOR name IN SELECT unnest('{%s}'::text[]) EXCEPT SELECT rolname FROM pg_roles LOOP
                    EXECUTE format('CREATE ROLE %%I LOGIN', name);
                  END LOOP;
                END $$""".formatted(String.join(",", names)));
    }

    /** Clears up after writes now, so that this server does not do it during another target's round. */
    public void settle() {
        postgres.sqlIn(Endpoint.DATABASE, "TRUNCATE pgbench_history", "VACUUM ANALYZE", "CHECKPOINT");
    }

    /** Runs statements in the benchmark's database, as the user that its clients have. */
    public void run(List<String> statements) {
        List<String> all = new ArrayList<>(List.of("SET ROLE " + Login.TRUST.user()));
        all.addAll(statements);
        postgres.sqlIn(Endpoint.DATABASE, all.toArray(String[]::new));
    }

    /** The CPU time of all of the server's processes so far. */
    public long cpuNs() throws IOException {
        return Probe.familyCpuNs(postgres.pid());
    }

    /** Blocks every reader of a table, and returns when it lets them go. */
    public void stall(String table, Duration duration) {
        postgres.sqlIn(
                Endpoint.DATABASE,
                "BEGIN",
                "LOCK TABLE " + table + " IN ACCESS EXCLUSIVE MODE",
                "SELECT pg_sleep(" + duration.toMillis() / 1e3 + ")",
                "COMMIT");
    }

    /** Clears up after DDL and stops autovacuum, so that from now on the server uses CPU only for its clients. */
    public void freezeMaintenance() {
        postgres.sql("ALTER SYSTEM SET autovacuum = off", "SELECT pg_reload_conf()");
        String catalogs =
                postgres.sql("SELECT string_agg(tablename, ', ') FROM pg_tables WHERE schemaname = 'pg_catalog'");
        postgres.sqlIn(Endpoint.DATABASE, "VACUUM ANALYZE " + catalogs, "CHECKPOINT");
    }

    /** Makes checkpoints and autovacuum come often enough to fall inside a run of a few minutes. */
    public void hastenMaintenance() {
        postgres.sql(
                "ALTER SYSTEM SET checkpoint_timeout = '30s'",
                "ALTER SYSTEM SET autovacuum_naptime = '10s'",
                "SELECT pg_reload_conf()");
    }

    /** Changes when a checkpoint completes. PostgreSQL's counters also count those that it skips. */
    public long checkpointPosition() {
        return number("SELECT checkpoint_lsn - '0/0' FROM pg_control_checkpoint()");
    }

    public long autovacuums() {
        return Long.parseLong(requireNonNull(
                postgres.sqlIn(Endpoint.DATABASE, "SELECT sum(autovacuum_count) FROM pg_stat_user_tables")));
    }

    private long number(String sql) {
        return Long.parseLong(requireNonNull(postgres.sql(sql)));
    }

    @Override
    public void close() {
        if (replica != null) {
            replica.close();
        }
        postgres.close();
    }
}
