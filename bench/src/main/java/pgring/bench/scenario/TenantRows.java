package pgring.bench.scenario;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import pgring.bench.load.Client;
import pgring.bench.load.Clients;
import pgring.bench.load.Crowd;
import pgring.bench.load.Dialer;
import pgring.bench.load.Login;
import pgring.bench.report.Experiment;
import pgring.bench.report.Metric;
import pgring.bench.rig.Instance;
import pgring.bench.rig.Setup;
import pgring.bench.rig.Target;

/**
 * Row-level security by a setting that a function sets. Each client is another tenant, names itself again after every ten
 * reads, and checks whose rows it got.
 */
final class TenantRows implements Trial {
    private static final int TENANTS = 64;
    static final String POINT = TENANTS + " tenants";
    private static final int READS_PER_CALL = 10;
    private static final Duration ROUND = Duration.ofSeconds(1);
    private static final List<String> SCHEMA = List.of(
            "CREATE TABLE notes AS SELECT tenant, id FROM generate_series(1, %d) tenant, generate_series(1, 3) id"
                    .formatted(TENANTS),
            "ALTER TABLE notes ADD PRIMARY KEY (tenant, id), ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY",
            "CREATE POLICY own ON notes USING (tenant = nullif(current_setting('app.tenant', true), '')::int)",
            """
            CREATE FUNCTION set_tenant(tenant int) RETURNS void LANGUAGE plpgsql
            AS 'BEGIN PERFORM set_config(''app.tenant'', tenant::text, false); END'""");

    static Experiment run(Session session, List<Target> targets) throws IOException, InterruptedException {
        String question = "When a function sets the tenant for row-level security, whose rows do clients read?";
        Study study = new Study(session, "tenants", question, targets);
        targets.forEach(target -> session.lab().database(target).run(SCHEMA));
        study.measure(POINT, targets, Setup.PLAIN, new TenantRows());
        // Later rows are about a database in which nothing touches the session.
        targets.forEach(
                target -> session.lab().database(target).run(List.of("DROP TABLE notes", "DROP FUNCTION set_tenant")));
        return study.finish();
    }

    @Override
    public void round(Instance instance, Sample sample) throws IOException, InterruptedException {
        Tally tally = new Tally();
        try (Clients clients = new Clients()) {
            clients.fill(new Dialer(instance.endpoint(), Login.TRUST), TENANTS);
            long endNs = System.nanoTime() + ROUND.toNanos();
            Crowd.run(TENANTS, ROUND.plus(Clients.LOGIN_LIMIT), i -> read(clients.get(i), i + 1, endNs, tally))
                    .requireSuccess();
            clients.leave();
        }
        tally.putInto(sample);
    }

    private static void read(Client client, int tenant, long endNs, Tally tally) throws IOException {
        do {
            client.query("SELECT set_tenant(" + tenant + ")");
            for (int i = 0; i < READS_PER_CALL; i++) {
                tally.count(tenant, client.query("SELECT min(tenant), max(tenant) FROM notes"));
            }
        } while (System.nanoTime() < endNs);
    }

    /** Any thread may count. */
    static final class Tally {
        private final LongAdder reads = new LongAdder();
        private final LongAdder wrong = new LongAdder();
        private final LongAdder empty = new LongAdder();

        /** Takes the least and the greatest tenant among the rows that a client could see. */
        void count(int tenant, List<String> seen) {
            reads.increment();
            if (seen.stream().allMatch(String::isEmpty)) {
                empty.increment();
            } else if (!seen.stream().allMatch(Integer.toString(tenant)::equals)) {
                wrong.increment();
            }
        }

        void putInto(Sample sample) {
            sample.put(Metric.READS, reads.doubleValue());
            sample.put(Metric.WRONG_READS, 100 * wrong.doubleValue() / reads.doubleValue());
            sample.put(Metric.EMPTY_READS, 100 * empty.doubleValue() / reads.doubleValue());
        }
    }
}
