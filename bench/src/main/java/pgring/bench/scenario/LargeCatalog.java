package pgring.bench.scenario;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import pgring.bench.load.Clients;
import pgring.bench.load.Dialer;
import pgring.bench.load.Login;
import pgring.bench.load.Route;
import pgring.bench.report.Experiment;
import pgring.bench.report.Metric;
import pgring.bench.rig.Database;
import pgring.bench.rig.Instance;
import pgring.bench.rig.Setup;
import pgring.bench.rig.Target;

/**
 * What it costs PostgreSQL that pgring keeps its knowledge of a large catalog fresh. The figure is all of PostgreSQL's CPU
 * under a trickle of writes, so it errs on the high side. With reads alone, pgring could see that nothing had been committed.
 */
final class LargeCatalog implements Trial {
    private static final int TABLES_PER_ROUTINE = 5;
    /** Each transaction's locks must fit PostgreSQL's lock table. */
    private static final int TABLES_PER_TRANSACTION = 250;

    private static final int WRITES_PER_SECOND = 5;
    private static final String WRITE = "INSERT INTO pgbench_history (tid, bid, aid, delta) VALUES (1, 1, 1, 1)";
    /** A round must span several renewals of the knowledge. */
    private static final int LEAST_SECONDS = 3;

    private final Duration round;

    private LargeCatalog(Duration round) {
        this.round = round;
    }

    static Experiment run(Session session, Target target, int tables) throws IOException, InterruptedException {
        session.progress("creating " + point(tables));
        create(session.lab().database(target), tables);
        String question = "At %d writes a second, what CPU does PostgreSQL use while pgring watches a large catalog?"
                .formatted(WRITES_PER_SECOND);
        Study study = new Study(session, "catalog", question, List.of(target));
        Duration round =
                Duration.ofSeconds(Math.max(LEAST_SECONDS, session.plan().seconds()));
        study.measure(point(tables), List.of(target), Setup.PLAIN, new LargeCatalog(round));
        return study.finish();
    }

    static String point(int tables) {
        return tables + " tables, " + Math.ceilDiv(tables, TABLES_PER_ROUTINE) + " routines";
    }

    private static void create(Database database, int tables) {
        database.run(List.of("SET check_function_bodies = off", routines(Math.ceilDiv(tables, TABLES_PER_ROUTINE))));
        IntStream.range(0, Math.ceilDiv(tables, TABLES_PER_TRANSACTION))
                .parallel()
                .map(batch -> batch * TABLES_PER_TRANSACTION)
                .mapToObj(before -> tables(before + 1, Math.min(tables, before + TABLES_PER_TRANSACTION)))
                .forEach(statement -> database.run(List.of(statement)));
        database.freezeMaintenance();
    }

    /** One routine in a hundred touches the session. */
    private static String routines(int count) {
        return """
            DO $do$ BEGIN FOR n IN 1..%d LOOP
              EXECUTE format('CREATE FUNCTION routine_%%s() RETURNS %%s LANGUAGE plpgsql AS %%L', n,
                CASE n %% 100 WHEN 1 THEN 'trigger' ELSE 'bigint' END,
                CASE n %% 100 WHEN 1 THEN 'BEGIN PERFORM set_config(''app.last'', NEW.id::text, false); RETURN NEW; END'
                  ELSE format('BEGIN RETURN (SELECT count(*) FROM table_%%s WHERE id > 0); END', n) END);
            END LOOP; END $do$""".formatted(count);
    }

    /** A partitioned table has the rows of any other in the catalog, but no files. One in 500 has a trigger. */
    private static String tables(int first, int last) {
        return """
            DO $do$ BEGIN FOR n IN %d..%d LOOP
              EXECUTE format('CREATE TABLE table_%%s (id bigint PRIMARY KEY, made timestamptz DEFAULT now())'
                ' PARTITION BY HASH (id)', n);
              IF n %% 500 = 1 THEN
                EXECUTE format('CREATE TRIGGER note AFTER INSERT ON table_%%s FOR EACH ROW EXECUTE FUNCTION routine_%%s()',
                  n, n / 5 + 1);
              END IF;
            END LOOP; END $do$""".formatted(first, last);
    }

    @Override
    public boolean warmUp(Instance instance) throws IOException, InterruptedException {
        round(instance, new Sample(), Duration.ofSeconds(1));
        return true;
    }

    @Override
    public void round(Instance instance, Sample sample) throws IOException, InterruptedException {
        round(instance, sample, round);
    }

    private static void round(Instance instance, Sample sample, Duration duration)
            throws IOException, InterruptedException {
        try (Clients clients = new Clients()) {
            clients.fill(new Dialer(instance.endpoint(), Login.TRUST), 1);
            long cpuNs = instance.database().cpuNs();
            long startNs = System.nanoTime();
            Route writes = Route.openLoop(clients, WRITE, duration, WRITES_PER_SECOND);
            // The last write falls due before the time is up.
            Thread.sleep(duration.minusNanos(System.nanoTime() - startNs));
            double usedNs = (double) (instance.database().cpuNs() - cpuNs);
            sample.put(Metric.POSTGRES_CPU, 100 * usedNs / (System.nanoTime() - startNs));
            sample.put(Metric.SLOWEST, writes.latencies().percentileMs(100));
            sample.put(Metric.START_TIME, instance.startTimeNs() / 1e6);
            clients.leave();
        }
    }
}
