package pgring.e2e.upgrade;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.background;
import static pgring.e2e.rig.Checks.eventuallyEquals;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import pgring.e2e.rig.Ledger;
import pgring.e2e.rig.Shared;
import pgring.testkit.Command;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** Upgrades under the transfer workload. docs/upgrades.md has the command that runs them at full size and prints figures. */
class UpgradeLoadTest {
    private static final int UPGRADES = Integer.getInteger("pgring.upgrade.count", 2);
    private static final int IDLE_CLIENTS = Integer.getInteger("pgring.upgrade.idle", 500);
    private static final Duration WARM_UP = Duration.ofSeconds(Integer.getInteger("pgring.upgrade.warmup", 0));
    private static final int CAP = 8;

    /** The longest that a query beside the transfers has taken, a visitor's with its login. */
    private final AtomicLong slowestNs = new AtomicLong();

    @Test
    void upgradesInARowGiveNoErrorLoseNoNotificationAndKeepTheCap() {
        String role = Shared.role();
        // PostgreSQL itself counts, so no excess is too brief to show.
        Shared.POSTGRES.sql("alter role " + role + " connection limit " + CAP);
        try (Lineage lineage = new Lineage(
                        "io_uring", files -> files.user(role, "secret").set("max_db_connections", CAP));
                Ledger ledger = new Ledger(
                        lineage.database,
                        inTurn(lineage.login().user(role), lineage.tlsLogin().user(role)))) {
            AtomicBoolean stopping = new AtomicBoolean();
            List<Supplier<List<String>>> listeners = Stream.of(lineage.login(), lineage.tlsLogin())
                    .map(login -> listenUntilEnd(lineage.connect(login.user(role))))
                    .toList();
            lineage.first.reload(files -> files.database("whole", lineage.database.target() + " pool_mode=session"));
            List<Supplier<Boolean>> holders = Stream.of(lineage.login(), lineage.tlsLogin())
                    .flatMap(login -> Stream.of(login.user(role), login.database("whole")))
                    .map(login -> keepServerUntil(stopping, lineage.connect(login)))
                    .toList();
            WireClient notifier = lineage.connect(lineage.login().user(role));
            Supplier<Integer> notified = background(() -> {
                int count = 0;
                while (!stopping.get()) {
                    String sql = "notify news, '" + count++ + "'";
                    timed(() -> notifier.value(sql));
                }
                notifier.value("notify news, 'end'");
                return count;
            });
            Supplier<Boolean> visitors = background(() -> {
                while (!stopping.get()) {
                    timed(() -> {
                        try (WireClient visitor = lineage.login().user(role).connect()) {
                            visitor.value("select 1");
                        }
                    });
                }
                return true;
            });

            warmUp(ledger);
            for (int i = 0; i < UPGRADES; i++) {
                measure(
                        lineage,
                        ledger,
                        "--engine",
                        i % 4 == 0 || i % 4 == 3 ? "nio" : "io_uring",
                        "--shards",
                        "" + (1 + i % 3));
            }

            stopping.set(true);
            assertThat(visitors.get()).isTrue();
            holders.forEach(holder -> assertThat(holder.get()).isTrue());
            List<String> sent = IntStream.range(0, notified.get())
                    .mapToObj(Integer::toString)
                    .toList();
            listeners.forEach(heard -> assertThat(heard.get()).isEqualTo(sent));
            ledger.audit();
            assertThat(ledger.failures()).isEmpty();
            assertThat(lineage.logs()).doesNotContain("too many connections");
        }
    }

    @Test
    void aCrowdOfIdleClientsPassesBesideTheWorkload() {
        try (Lineage lineage = new Lineage("io_uring", files -> files.set("max_client_conn", IDLE_CLIENTS + 100))) {
            List<WireClient> crowd = Stream.generate(() -> lineage.connect(lineage.login()))
                    .limit(IDLE_CLIENTS)
                    .toList();
            crowd.forEach(
                    client -> client.batch(Frontend.parse("one", "select 1")).orThrow());
            try (Ledger ledger = new Ledger(lineage.database, inTurn(lineage.login(), lineage.tlsLogin()))) {
                warmUp(ledger);
                measure(lineage, ledger);
                ledger.audit();
                assertThat(ledger.failures()).isEmpty();
            }
            crowd.forEach(client ->
                    assertThat(client.batch(Frontend.run("one")).value()).isEqualTo("1"));
        }
    }

    @Test
    void theOldProcessServesOnAndNoCommitIsLostWhereverTheNewOneIsKilled() {
        try (Lineage lineage = new Lineage("nio", _ -> {});
                Ledger ledger = new Ledger(lineage.database, inTurn(lineage.login(), lineage.tlsLogin()))) {
            // It keeps the upgrade from finishing, however late the kill is.
            WireClient open = lineage.connect(lineage.login());
            open.value("begin; insert into t values (1)");
            List<WireClient> idle = List.of(lineage.connect(lineage.login()), lineage.connect(lineage.tlsLogin()));
            idle.forEach(client -> client.value("set work_mem = '7MB'"));
            int failures = 0;
            for (String step : List.of("listening on 127", "taking over from", "upgrade: ready", "process up", "")) {
                Command successor = lineage.beginUpgrade();
                lineage.awaitLog(successor, step.isEmpty() ? "process up" : step);
                if (step.isEmpty()) {
                    ledger.awaitProgress();
                }

                successor.close();

                eventuallyEquals(++failures, () -> count(lineage.first.log(), "upgrade: failed"));
                assertThat(lineage.pidInFile()).isEqualTo(lineage.first.pid());
                ledger.awaitProgress();
                assertThat(lineage.first.admin("SHOW VERSION")).hasSize(1);
                idle.forEach(client -> assertThat(client.value("show work_mem")).isEqualTo("7MB"));
            }
            open.value("commit");
            lineage.upgrade();
            ledger.awaitProgress();
            ledger.audit();
            assertThat(open.value("select count(*) from t")).isEqualTo("1");
        }
    }

    /** A process that is being replaced has usually compiled its code long ago. */
    private static void warmUp(Ledger ledger) {
        for (long startNs = System.nanoTime(); System.nanoTime() - startNs < WARM_UP.toNanos(); ) {
            ledger.awaitProgress();
        }
    }

    private void measure(Lineage lineage, Ledger ledger, String... flags) {
        // Or this JVM would stop its clients to copy what the test has set up.
        System.gc();
        ledger.awaitProgress();
        takeSlowest(ledger);
        ledger.awaitProgress();
        Duration calm = takeSlowest(ledger);
        long startNs = System.nanoTime();
        Command successor = lineage.beginUpgrade(flags);
        lineage.awaitLog(successor, "upgrade: ready");
        long readyNs = System.nanoTime();
        lineage.awaitLog(successor, Lineage.COMPLETE);
        Duration passing = Duration.ofNanos(System.nanoTime() - readyNs);
        Duration whole = Duration.ofNanos(System.nanoTime() - startNs);
        ledger.awaitProgress();
        System.out.printf(
                "upgrade %s: %d ms from the command to the end, %d from ready; slowest transfer or query %d ms, and %d ms before%n",
                String.join(" ", flags),
                whole.toMillis(),
                passing.toMillis(),
                takeSlowest(ledger).toMillis(),
                calm.toMillis());
    }

    private Duration takeSlowest(Ledger ledger) {
        return Duration.ofNanos(Math.max(ledger.takeSlowest().toNanos(), slowestNs.getAndSet(0)));
    }

    private void timed(Runnable query) {
        long startNs = System.nanoTime();
        query.run();
        slowestNs.accumulateAndGet(System.nanoTime() - startNs, Math::max);
    }

    /** Its table pins it, unless it is in session pooling already. */
    private Supplier<Boolean> keepServerUntil(AtomicBoolean stopping, WireClient client) {
        client.value("create temp table mine as select pg_backend_pid() as pid");
        return background(() -> {
            while (!stopping.get()) {
                timed(() -> assertThat(client.value("select pid = pg_backend_pid() from mine, pg_sleep(0.005)"))
                        .isEqualTo("t"));
            }
            return true;
        });
    }

    /** The listener is in a transaction half of the time, where its notifications have to wait. */
    private static Supplier<List<String>> listenUntilEnd(WireClient client) {
        client.value("listen news");
        return background(() -> {
            List<String> heard = new ArrayList<>();
            while (heard.isEmpty() || !heard.getLast().equals("end")) {
                for (String sql : List.of("begin; select pg_sleep(0.005)", "commit")) {
                    client.query(sql)
                            .orThrow()
                            .ofType('A')
                            .forEach(each -> heard.add(each.strings(4).get(1)));
                }
            }
            return heard.subList(0, heard.size() - 1);
        });
    }

    private static Supplier<Login> inTurn(Login one, Login other) {
        AtomicInteger turn = new AtomicInteger();
        return () -> turn.incrementAndGet() % 2 == 0 ? one : other;
    }

    private static int count(String log, String text) {
        Matcher matcher = Pattern.compile(text).matcher(log);
        return (int) matcher.results().count();
    }
}
