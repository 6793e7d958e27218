package pgring.e2e.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventuallyEquals;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Timeout;
import pgring.e2e.rig.Database;
import pgring.e2e.rig.Ledger;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.Patroni;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** Real Patroni, with pgring's default timeouts. It takes too long for CI, so only {@code e2e/patroni} runs it. */
class PatroniTrial {
    private static final String WHERE = "/* pgring: stale-ok */ select port from here";

    @OnEachEngine
    @Timeout(300)
    void switchoversFailOnlyOpenTransactionsAndAKilledPrimaryLosesNoCommit(Rig rig) {
        Patroni cluster = rig.own(Patroni.start());
        Database database = Database.of(cluster);
        database.sql(
                "create table notes(id bigint); create view here as select inet_server_port() port, pg_is_in_recovery() standby");
        Site site = rig.ownSite(database, Profile.SPREAD.withClientTls("allow"), "replicas=" + cluster.hosts());
        Login plain = site.login().timeout(Duration.ofMinutes(1));
        Login tls = plain.tls(Shared.AUTHORITY.context());
        var ids = new AtomicLong();
        Ledger ledger = rig.own(new Ledger(database, () -> ids.incrementAndGet() % 2 == 0 ? plain : tls));
        Writers writers = rig.own(new Writers(plain, tls, ids::incrementAndGet));

        for (int round = 0; round < 2; round++) {
            writers.awaitProgress();
            int before = cluster.primaryPort();
            cluster.switchOver();
            assertThat(cluster.primaryPort()).isNotEqualTo(before);
            writers.awaitProgress();
            ledger.awaitProgress();
            cluster.awaitStandby();
        }
        assertThat(writers.otherErrors()).isEmpty();
        assertThat(ledger.failures()).allMatch(failure -> !failure.contains("cannot connect"));
        System.out.printf(
                "%s: two switchovers failed %d open transactions of 19 busy clients%n",
                rig.engine(),
                writers.errorsInOpenTransactions().size() + ledger.failures().size());

        String doomed = Integer.toString(cluster.primaryPort());
        WireClient reader = rig.connect(plain);
        eventuallyEquals(false, () -> doomed.equals(reader.value(WHERE)));
        long killedNs = System.nanoTime();
        cluster.killPrimary();
        assertThat(rig.connect(tls).value("/* pgring: stale-ok */ select standby from here"))
                .as("a new client reads before the promotion")
                .isEqualTo("t");
        Duration untilRead = Duration.ofNanos(System.nanoTime() - killedNs);
        assertThat(rig.connect(plain).value("insert into notes values (0) returning inet_server_port()"))
                .as("a write that waits for the failover")
                .isNotEqualTo(doomed);
        System.out.printf(
                "%s: after the kill, a new client read in %d ms and wrote in %d ms%n",
                rig.engine(), untilRead.toMillis(), (System.nanoTime() - killedNs) / 1_000_000);
        writers.awaitProgress();
        ledger.awaitProgress();

        writers.audit(cluster.login());
        ledger.audit();
        for (List<String> errors : List.of(writers.otherErrors(), ledger.failures())) {
            assertThat(errors).as("waits that were given up").noneMatch(error -> error.contains("cannot connect"));
        }
    }
}
