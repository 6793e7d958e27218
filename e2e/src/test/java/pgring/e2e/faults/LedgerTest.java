package pgring.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.copyData;
import static pgring.testkit.wire.Frontend.copyDone;
import static pgring.testkit.wire.Frontend.flush;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import pgring.e2e.rig.Footprint;
import pgring.e2e.rig.Ledger;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.Postgres;
import pgring.testkit.wire.WireClient;

/** Faults under a transfer workload: no acknowledged commit is lost, none runs twice, and service returns by itself. */
class LedgerTest {
    private static final Profile RETRYING = Profile.SPREAD.optimised().with("server_login_retry", "0.2");

    @OnEachEngine
    void backendsAreKilled(Rig rig) {
        Site site = rig.site(RETRYING, "pool_size=3");
        Ledger ledger = rig.own(new Ledger(site));
        for (int round = 0; round < 8; round++) {
            ledger.awaitProgress();
            site.database().killBackends();
        }
        ledger.awaitProgress();
        ledger.audit();
        assertThat(ledger.failures()).isNotEmpty();
    }

    @OnEachEngine
    void serverRestartsCrashesAndFreezes(Rig rig) {
        Postgres server = Postgres.builder().start();
        Site site = rig.ownSite(
                server,
                RETRYING.with("query_timeout", 1)
                        .with("server_connect_timeout", 1)
                        .with("cancel_wait_timeout", 1),
                "pool_size=3");
        Ledger ledger = rig.own(new Ledger(site));
        ledger.awaitProgress();
        server.restart();
        ledger.awaitProgress();
        server.crash();
        server.start();
        ledger.awaitProgress();

        int before = ledger.failures().size();
        server.freeze();
        eventually(() -> assertThat(ledger.failures())
                .as("clients are told instead of hanging")
                .hasSizeGreaterThan(before));
        assertThat(site.show("POOLS")).as("the console still answers").isNotEmpty();
        server.thaw();
        ledger.awaitProgress();
        ledger.audit();
        eventually(() -> assertThat(site.database().backends()).isLessThanOrEqualTo(3));
    }

    @OnEachEngine
    void clientsVanishAtEveryPointOfAConversation(Rig rig) {
        Site site = rig.site(RETRYING, "pool_size=3");
        Ledger ledger = rig.own(new Ledger(site));
        // An account of its own, or transfers that wait for its lock could take every other server.
        site.database().sql("insert into accounts values (-1, 0)");
        // Nothing here is ever committed, and the audit would notice the money if it were.
        List<byte[]> script = List.of(
                query("set app.worker = 'intruder'"),
                parse("adjust", Ledger.ADJUST),
                sync(),
                query("listen jobs"),
                query("create temp table scratch(a int)"),
                query("begin"),
                run("adjust", -1, 1),
                flush(),
                sync(),
                query("copy t from stdin"),
                copyData("1\n"),
                copyDone(),
                query("select 1/0"),
                query("rollback"),
                run("adjust", -1, 1),
                flush());
        byte[] whole = concat(script.toArray(byte[][]::new));
        int start = 0;
        for (byte[] message : script) {
            for (int length : List.of(start + 3, start + message.length - 1, start + message.length)) {
                WireClient client = site.connect().send(Arrays.copyOf(whole, length));
                // Two turns through the same queue, so that what was sent has most likely reached a server.
                site.holder().close();
                site.holder().close();
                Runnable leave = length % 2 == 0 ? client::drop : client::reset;
                leave.run();
            }
            start += message.length;
        }
        byte[] startup = site.login().startupMessage();
        for (int length = 0; length <= startup.length; length++) {
            site.login().open().send(Arrays.copyOf(startup, length)).reset();
        }
        ledger.awaitProgress();
        ledger.audit();
        assertThat(ledger.failures()).isEmpty();
        assertThat(site.database().sql("select balance from accounts where id = -1 for update"))
                .isEqualTo("0");
        assertThat(site.database().rows()).isZero();
        eventuallyEquals(0, () -> site.pools("cl_active") + site.pools("cl_waiting") + site.pools("sv_active"));
    }

    @OnEachEngine
    @EnabledOnOs(OS.LINUX)
    void descriptorsRunOut(Rig rig) {
        Site site = rig.ownSite(
                RETRYING.and(files -> files.wrapper("prlimit", "--nofile=120")), "pool_size=3 min_pool_size=3");
        site.pgring().awaitLog("process up");
        assertThat(site.pgring().log()).containsPattern("WARNING.*(descriptor|open file)");
        Ledger ledger = rig.own(new Ledger(site));
        ledger.awaitProgress();
        List<WireClient> flood = Stream.generate(
                        () -> rig.open(site.login()).send(site.login().startupMessage()))
                .limit(200)
                .toList();
        eventually(() -> assertThat(Footprint.descriptors(site.pgring())).isGreaterThan(100));
        ledger.awaitProgress();
        ledger.audit();
        assertThat(ledger.failures()).isEmpty();

        Duration before = Footprint.shardCpu(site.pgring());
        site.database().sql("select pg_sleep(1)");
        assertThat(Footprint.shardCpu(site.pgring()).minus(before))
                .as("accepting backs off")
                .isLessThan(Duration.ofMillis(150));
        flood.forEach(WireClient::drop);
        eventually(() -> assertThatCode(() -> site.connect().value("select 1")).doesNotThrowAnyException());
    }
}
