package pgring.e2e.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.assertFatal;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.e2e.routing.Cluster.WHERE;
import static pgring.testkit.wire.Frontend.query;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.Io;
import pgring.testkit.Postgres;
import pgring.testkit.wire.WireClient;

/** Following a promotion, with no reload. */
class FailoverTest {
    @OnEachEngine
    void promotionUnderLoadMovesWritesAndRetiresTheOldPrimaryThoughItLivesOn(Rig rig) {
        Postgres old = rig.own(Cluster.primary(Postgres.builder()));
        Postgres heir = rig.own(old.replica());
        Postgres third = rig.own(old.replica());
        // Spare servers, so that some of the old primary's are idle when the first of the new one's are ready.
        Site site = site(rig, old, heir, "min_pool_size=12 replicas=" + Cluster.hosts(heir, third));
        var moved = new AtomicBoolean();
        Traffic traffic = rig.own(new Traffic(site.login(), client -> {
            boolean movedBefore = moved.get();
            String outcome = writeThenRead(client);
            moved.compareAndSet(false, outcome.equals(seenOn(heir)));
            return movedBefore && !outcome.equals(seenOn(heir)) ? "went back" : outcome;
        }));
        traffic.awaitMore(seenOn(old));
        WireClient reader = site.connect();
        Reports.awaitState(site, third, "healthy");
        WireClient undecided = site.connect();
        undecided.value("begin; " + Cluster.insert(0));
        assertThat(heir.sql("select pg_is_in_recovery()"))
                .as("pgring promotes nothing")
                .isEqualTo("t");

        heir.promote();

        traffic.awaitMore(seenOn(heir));
        assertFatal(undecided, "57P01");
        eventuallyEquals("0", () -> old.sql("""
                select count(*) from pg_stat_activity
                where backend_type = 'client backend' and pid <> pg_backend_pid() and application_name <> 'pgring probe'"""));
        Reports.awaitState(site, heir, "detached");
        Reports.awaitState(site, third, "detached");
        assertThat(reader.value(WHERE)).isEqualTo(Cluster.portOf(heir));
        traffic.close();
        assertThat(traffic.outcomes()).doesNotContain("missed a write to " + heir.port(), "went back");
    }

    @OnEachEngine
    void replicaServesAgainOnceItFollowsTheNewPrimary(Rig rig) {
        Postgres old = rig.own(Cluster.primary(Postgres.builder()));
        Postgres heir = rig.own(old.replica());
        Postgres third = rig.own(old.replica());
        Site site = site(rig, old, heir, "replica_fallback=wait replicas=" + Cluster.hosts(third));
        WireClient client = Cluster.readerOn(site, rig, third);

        old.stop();
        assertThat(client.value(WHERE)).as("a read while there is no primary").isEqualTo(Cluster.portOf(third));
        heir.promote();
        Reports.awaitState(site, third, "detached");
        long id = Cluster.newId();
        client.value(Cluster.insert(id));
        Cluster.change(third, "primary_conninfo", "host=%s port=%d user=postgres".formatted(Io.LOOPBACK, heir.port()));

        assertThat(client.query(Cluster.lookUp(id)).rows()).containsExactly(List.of("1", Cluster.portOf(third)));

        heir.stop();
        eventuallyEquals("0", () -> third.sql("select count(received_tli) from pg_stat_wal_receiver"));
        String probed =
                "select count(*) from pg_stat_activity where application_name = 'pgring probe' and query_start > '"
                        + third.sql("select now() + '0.2 s'") + "'";
        eventuallyEquals("1", () -> third.sql(probed));
        assertThat(Reports.replica(site, third))
                .as("once its new primary is down too")
                .containsEntry("state", "healthy");
    }

    @OnEachEngine
    void oldPrimaryThatHangsWithTheWholePoolIsLeft(Rig rig) {
        Postgres old = rig.own(Cluster.primary(Postgres.builder()));
        Postgres heir = rig.own(old.replica());
        Site site = site(rig, old, heir, "pool_size=2");
        Traffic traffic = rig.own(new Traffic(site.login(), FailoverTest::writeThenRead));
        traffic.awaitMore(seenOn(old));

        old.freeze();
        heir.promote();

        traffic.awaitMore(seenOn(heir));
    }

    @OnEachEngine
    void roleWithoutPrivilegesFollowsACrashOnPostgres14AndNeverGoesBack(Rig rig) {
        Postgres old = rig.own(Cluster.primary(Postgres.builder().version(14)));
        old.sql("create role writer login; grant all on notes, here to writer");
        Postgres heir = rig.own(old.replica());
        Site site = site(rig, old, heir, "user=writer replicas=" + Cluster.hosts(heir));
        Cluster.readerOn(site, rig, heir);
        Traffic traffic = rig.own(new Traffic(site.login(), FailoverTest::writeThenRead));
        traffic.awaitMore(seenOn(old));

        old.crash();
        heir.promote();
        traffic.awaitMore(seenOn(heir));
        traffic.close();

        old.start();
        eventuallyEquals(
                "1",
                () -> old.sql(
                        "select count(*) from pg_stat_activity where application_name = 'pgring probe' and query <> ''"));
        eventuallyEquals(2.0, () -> Reports.metric(site, "pgring_primaries"));
        site.pgring().admin("RECONNECT " + site.name());
        assertThat(site.connect().value("select port()")).isEqualTo(Cluster.portOf(heir));
    }

    @OnEachEngine
    void noWriteReachesTheOldPrimaryWhileProbesAreNotRunning(Rig rig) {
        Postgres old = rig.own(Cluster.primary(Postgres.builder()));
        Postgres heir = rig.own(old.replica());
        String write = Cluster.insert(1) + " returning port()";
        Site site = site(rig, old, heir, "load_balance_hosts=disable");
        List<WireClient> clients = site.connect(4);
        clients.getFirst().value("select port()");

        site.pgring().admin("PAUSE " + site.name());
        heir.promote();
        clients.forEach(client -> client.send(query(write)));
        site.awaitWaiting(clients.size());
        site.pgring().admin("RESUME " + site.name());
        clients.forEach(client -> assertThat(client.ready().value()).isEqualTo(Cluster.portOf(heir)));

        Site unprobed = rig.site(
                Cluster.PROFILE,
                "host=%s,localhost:%d dbname=postgres target_session_attrs=read-write"
                        .formatted(Cluster.hosts(old), heir.port()));
        assertThat(unprobed.connect().value(write)).as("a first query").isEqualTo(Cluster.portOf(heir));

        site.pgring().admin("PAUSE " + site.name());
        heir.stop();
        site.pgring().admin("RESUME " + site.name());
        WireClient patient = clients.getFirst().send(query(write));
        site.pgring().awaitLog("cannot connect to server " + Cluster.hosts(heir));
        heir.start();
        assertThat(patient.ready().value()).isNotEqualTo(Cluster.portOf(old));
        assertThat(old.sql("select count(*) from notes")).isEqualTo("0");
    }

    @OnEachEngine
    void listenIsSharedThoughProbesAreStillLookingForThePrimary(Rig rig) throws IOException {
        try (var silent = new ServerSocket(0, 10, InetAddress.getLoopbackAddress())) {
            // The login takes the first host, so the next connection tries the silent one.
            Site site = rig.site(
                    Cluster.PROFILE,
                    "host=%s,%s:%d dbname=postgres target_session_attrs=read-write load_balance_hosts=round-robin"
                            .formatted(Cluster.hosts(Cluster.PRIMARY), Io.LOOPBACK, silent.getLocalPort()));
            WireClient listener = site.connect();
            listener.value("listen " + site.name());

            Cluster.PRIMARY.sql("notify " + site.name());
            listener.until('A');
            assertThat(site.show("CLIENTS").getFirst()).as("it keeps no server").containsEntry("link", "");
        }
    }

    private static Site site(Rig rig, Postgres first, Postgres second, String settings) {
        return rig.site(
                Cluster.PROFILE,
                "host=%s dbname=postgres target_session_attrs=read-write %s"
                        .formatted(Cluster.hosts(first, second), settings));
    }

    private static String writeThenRead(WireClient client) {
        long id = Cluster.newId();
        String port = client.value(Cluster.insert(id) + " returning port()");
        return ("1".equals(client.value(Cluster.lookUp(id))) ? "saw" : "missed") + " a write to " + port;
    }

    private static String seenOn(Postgres primary) {
        return "saw a write to " + primary.port();
    }
}
