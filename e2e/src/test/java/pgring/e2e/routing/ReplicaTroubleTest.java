package pgring.e2e.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.assertFatal;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.e2e.routing.Cluster.FAST;
import static pgring.e2e.routing.Cluster.PRIMARY;
import static pgring.e2e.routing.Cluster.STUCK;
import static pgring.e2e.routing.Cluster.WHERE;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import java.util.List;
import java.util.stream.Stream;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.Postgres;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.WireClient;

/** Replicas that lag, refuse, hang and die. */
class ReplicaTroubleTest {
    private static final String ON_PRIMARY = Cluster.portOf(PRIMARY);

    @OnEachEngine
    void laggingReplicaLeadsToEachFallbackUntilItCatchesUp(Rig rig) {
        Postgres replica = rig.own(PRIMARY.replica());
        Site falling = Cluster.site(rig, "max_replica_lag=0.3", replica);
        Site waiting = Cluster.site(rig, "max_replica_lag=0.3 replica_fallback=wait", replica);
        Site rejecting = Cluster.site(rig, "max_replica_lag=0.3 replica_fallback=reject", replica);
        List<Site> sites = List.of(falling, waiting, rejecting);
        List<WireClient> clients = sites.stream().map(Site::connect).toList();
        clients.forEach(client -> client.query(WHERE));
        sites.forEach(site -> Reports.awaitState(site, replica, "healthy"));

        replica.sql("select pg_wal_replay_pause()");
        eventuallyEquals("paused", () -> replica.sql("select pg_get_wal_replay_pause_state()"));
        PRIMARY.sql(Cluster.insert(0));
        sites.forEach(site -> Reports.awaitState(site, replica, "lagging"));
        assertThat(Long.parseLong(Reports.replica(falling, replica).get("lag_us")))
                .isGreaterThan(300_000);
        eventually(() -> assertThat(Reports.metric(falling, "pgring_replica_lag_seconds"))
                .isGreaterThan(0.3));
        eventually(() ->
                assertThat(Reports.metric(falling, "pgring_replica_healthy")).isZero());

        assertThat(clients.get(0).value("/* pgring: stale-ok */ " + WHERE)).isEqualTo(ON_PRIMARY);
        assertThat(Reports.routes(falling)).containsKey("primary no_replica");

        WireClient rejected = clients.get(2);
        assertThat(rejected.query(WHERE).error().orElseThrow().comparable()).isEqualTo("E ERROR 57P03");
        assertThat(rejected.batch(extended(WHERE), extended(WHERE)).types()).isEqualTo("EZ");
        for (String begin : List.of("begin read only", "/* pgring: replica */ begin")) {
            rejected.send(query(begin), query("select note(0)"));
            assertThat(List.of(rejected.ready().sqlState(), rejected.ready().sqlState()))
                    .as(begin)
                    .containsExactly("57P03", "25P02");
            rejected.value("rollback");
        }
        assertThat(rejected.query("").types()).as("a driver's ping").isEqualTo("IZ");
        assertThat(rejected.value("select port()")).isEqualTo(ON_PRIMARY);
        assertThat(Reports.routes(rejecting).get("rejected no_replica")).isGreaterThanOrEqualTo(2);

        WireClient waiter = clients.get(1).send(query(WHERE));
        waiting.awaitWaiting(1);
        waiter.cancel();
        assertThat(waiter.ready().sqlState()).isEqualTo("57014");
        waiter.send(query(WHERE));
        waiting.awaitWaiting(1);
        replica.sql("select pg_wal_replay_resume()");
        assertThat(waiter.ready().value()).isEqualTo(Cluster.portOf(replica));
    }

    @OnEachEngine
    void waitForAReplicaEndsWithQueryWaitTimeout(Rig rig) {
        WireClient client = Cluster.site(rig, "replica_fallback=wait query_wait_timeout=2", STUCK)
                .connect();
        client.value(Cluster.insert(0));
        assertThat(assertFatal(client.send(query(WHERE)), "57014").text()).contains("query_wait_timeout");
    }

    @OnEachEngine
    void pauseMakesAReadWaitRatherThanBeRejected(Rig rig) {
        Site site = Cluster.site(rig, "replica_fallback=reject read_your_writes=client", FAST);
        WireClient client = site.connect();
        eventuallyEquals("", () -> client.query(WHERE).sqlState());
        site.pgring().admin("PAUSE " + site.name());

        client.send(query(WHERE));
        eventually(() -> assertThat(client.hasInput() || site.pools("maxwait") >= 3)
                .as("it has outlasted its patience with probes")
                .isTrue());
        site.pgring().admin("RESUME " + site.name());

        assertThat(client.ready().orThrow().value()).isEqualTo(Cluster.portOf(FAST));
    }

    @OnEachEngine
    void serverThatIsNoStandbyOfThePrimaryGetsNoReads(Rig rig) {
        Site site = Cluster.site(rig, "replica_fallback=reject", Shared.POSTGRES);
        assertThat(site.connect().query("select 1").sqlState()).isEqualTo("57P03");
        Reports.awaitState(site, Shared.POSTGRES, "detached");
    }

    @OnEachEngine
    void readThatLosesItsServerIsRetriedUnseen(Rig rig) {
        for (boolean simple : List.of(true, false)) {
            Site site = Cluster.site(rig, "", FAST);
            WireClient client = Cluster.readerOn(site, rig, FAST);
            client.batch(parse("gated", Cluster.GATED)).orThrow();
            WireClient gate = Cluster.closeGate(rig, site, FAST);
            client.send(simple ? query(Cluster.GATED) : Frontend.concat(run("gated"), sync()), query("select 2"));

            Cluster.killAtGate(site, FAST);
            gate.close();

            assertThat(client.ready().types()).isEqualTo(simple ? "TDCZ" : "2DCZ");
            assertThat(client.ready().value()).isEqualTo("2");
            assertThat(Reports.routes(site)).containsEntry("retry server_lost", 1);
        }
    }

    @OnEachEngine
    void readIsRetriedOnlyOnce(Rig rig) {
        Site site = Cluster.site(rig, "", FAST);
        WireClient client = Cluster.readerOn(site, rig, FAST);
        Cluster.closeGate(rig, site, FAST);
        Cluster.closeGate(rig, site, PRIMARY);
        client.send(extended(Cluster.GATED), sync());

        Cluster.killAtGate(site, FAST);
        Cluster.killAtGate(site, PRIMARY);

        assertFatal(client, "57P01");
    }

    @OnEachEngine
    void readWhoseAnswerHasBegunIsNotRetried(Rig rig) {
        Site site = Cluster.site(rig, "replica_fallback=wait", FAST);
        WireClient client = Cluster.readerOn(site, rig, FAST);
        Cluster.closeGate(rig, site, FAST);
        client.send(query("select 1; " + Cluster.GATED));

        Cluster.killAtGate(site, FAST);

        assertThat(client.untilClosed().types()).isEqualTo("TDCTE");
    }

    @OnEachEngine
    void writeIsNeverRetried(Rig rig) {
        Site site = Cluster.site(rig, "", FAST);
        Cluster.closeGate(rig, site, PRIMARY);
        for (String sql : List.of("insert into notes " + Cluster.GATED, "/* pgring: primary */ " + Cluster.GATED)) {
            WireClient client = Cluster.readerOn(site, rig, FAST).send(query(sql));
            Cluster.killAtGate(site, PRIMARY);
            assertFatal(client, "57P01");
        }
        assertThat(Reports.routes(site)).doesNotContainKey("retry server_lost");
    }

    @OnEachEngine
    void replicaKilledUnderLoadCostsNoReadAndIsUsedAgainOnceBack(Rig rig) {
        Postgres doomed = rig.own(PRIMARY.replica());
        Site site = Cluster.site(rig, "replica_fallback=wait", doomed, FAST);
        Traffic readers = rig.own(new Traffic(
                site.login(), client -> client.batch(extended(WHERE)).value()));
        readers.awaitMore(Cluster.portOf(doomed));

        doomed.crash();
        Reports.awaitState(site, doomed, "down");
        readers.awaitMore(Cluster.portOf(FAST));
        doomed.start();
        readers.awaitMore(Cluster.portOf(doomed));

        assertThat(readers.failures()).isEmpty();
    }

    @OnEachEngine
    void replicaThatHangsGetsNoMoreReads(Rig rig) {
        Postgres replica = rig.own(PRIMARY.replica());
        Site site = Cluster.site(rig, "", replica);
        WireClient client = Cluster.readerOn(site, rig, replica);

        replica.freeze();
        Reports.awaitState(site, replica, "down");
        assertThat(client.value(WHERE)).isEqualTo(ON_PRIMARY);

        replica.thaw();
        eventuallyEquals(Cluster.portOf(replica), () -> client.value(WHERE));
    }

    @OnEachEngine
    void userWhomHealthyReplicasRefuseReadsFromThePrimary(Rig rig) {
        Site site = Cluster.site(rig, Cluster.STUCK_SERVES, STUCK);
        Cluster.readerOn(site, rig, STUCK);
        String user = Shared.uniqueName("newcomer");
        PRIMARY.sql("create role " + user + " login in role reader");

        WireClient client = rig.connect(site.addUser(user, "secret", ""));

        assertThat(Stream.generate(() -> client.value(WHERE)).limit(5)).containsOnly(ON_PRIMARY);
    }
}
