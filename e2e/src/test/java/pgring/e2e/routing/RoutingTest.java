package pgring.e2e.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.e2e.routing.Cluster.DELAYED;
import static pgring.e2e.routing.Cluster.FAST;
import static pgring.e2e.routing.Cluster.PRIMARY;
import static pgring.e2e.routing.Cluster.WHERE;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.flush;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.Reply;
import pgring.testkit.wire.WireClient;

/** Which requests go to a replica. Reads wait for one here, so where a request runs depends on its text alone. */
class RoutingTest {
    private static final String ON_PRIMARY = Cluster.portOf(PRIMARY);
    private static final String ON_REPLICA = Cluster.portOf(FAST);

    @OnEachEngine
    void plainReadsAndReadOnlyTransactionsGoToAReplica(Rig rig) {
        WireClient client = site(rig).connect();
        for (String sql : List.of(
                WHERE,
                "table here",
                "with x as (select max(port) from here) select * from x",
                "select port from here where 'for update' <> lower('insert') -- delete",
                "select 1; " + WHERE,
                "begin read only; " + WHERE + "; commit",
                "/* pgring: replica */ select port()",
                "/* pgring: stale-ok */ " + WHERE)) {
            assertThat(client.value(sql)).as(sql).isEqualTo(ON_REPLICA);
        }
        assertThat(client.batch(extended(WHERE + " where $1::int = 1", 1)).value())
                .isEqualTo(ON_REPLICA);

        client.value("start transaction isolation level repeatable read, read only");
        assertThat(client.value("select port()")).isEqualTo(ON_REPLICA);
        client.value("commit");
        assertThat(client.value("select port()")).isEqualTo(ON_PRIMARY);
    }

    @OnEachEngine
    void plainBeginTakesNoServerAndKeepsItsReadsOnThePrimary(Rig rig) {
        Site site = site(rig);
        WireClient client = site.connect();
        client.value("begin");
        assertThat(site.show("SERVERS")).noneMatch(server -> server.get("state").equals("active"));

        assertThat(client.value(WHERE)).isEqualTo(ON_PRIMARY);
        assertThat(client.value("/* pgring: replica */ " + WHERE)).isEqualTo(ON_PRIMARY);
        client.value("commit");
        assertThat(client.value(WHERE)).isEqualTo(ON_REPLICA);
    }

    @OnEachEngine
    void anythingDoubtfulGoesToThePrimary(Rig rig) {
        WireClient client = site(rig).connect();
        for (String sql : List.of(
                "select port()",
                "select public.port()",
                "select * from notes where false for update; " + WHERE,
                "select * from notes where false for key share; " + WHERE,
                "with x as (insert into notes values (0)) " + WHERE,
                "with x as (delete from notes where false) " + WHERE,
                "begin; " + WHERE + "; commit",
                "begin read only isolation level serializable; " + WHERE + "; commit",
                "begin read only; commit; insert into notes values (0); " + WHERE,
                "select port from here, pg_class limit 1",
                "/* pgring: primary */ " + WHERE,
                "/* pgring: stale-ok */ select port()",
                "select port() /* pgring: replica */",
                WHERE + " -- " + "x".repeat(70_000))) {
            assertThat(client.value(sql)).as("%.80s", sql).isEqualTo(ON_PRIMARY);
        }
        assertThat(client.batch(extended("/* pgring: replica */ select port()"), extended("select port()"))
                        .value())
                .as("a hint speaks for its own statement only")
                .isEqualTo(ON_PRIMARY);
        assertThat(client.send(extended(WHERE), flush()).until('C').value())
                .as("a write may follow")
                .isEqualTo(ON_PRIMARY);
        client.batch(extended(Cluster.insert(0))).orThrow();

        client.value("set default_transaction_isolation = serializable");
        assertThat(client.value(WHERE)).isEqualTo(ON_PRIMARY);
    }

    @OnEachEngine
    void pinnedClientStaysOnThePrimaryUntilItLetsGo(Rig rig) {
        Site site = site(rig);
        WireClient client = site.connect();
        long key = Cluster.newId();
        assertThat(client.value("/* pgring: replica */ select port(), pg_advisory_lock(" + key + ")"))
                .isEqualTo(ON_PRIMARY);
        assertThat(client.value("/* pgring: replica */ " + WHERE)).isEqualTo(ON_PRIMARY);
        assertThat(Reports.routes(site)).containsEntry("primary pinned", 1);

        client.value("select pg_advisory_unlock_all()");
        assertThat(client.value(WHERE)).isEqualTo(ON_REPLICA);
    }

    @OnEachEngine
    void sessionPoolingUsesThePrimaryOnly(Rig rig) {
        assertThat(Cluster.site(rig, "pool_mode=session replica_fallback=wait", FAST)
                        .connect()
                        .value(WHERE))
                .isEqualTo(ON_PRIMARY);
    }

    @OnEachEngine
    void statementsAndSettingsFollowTheClient(Rig rig) {
        Site site = site(rig);
        WireClient client = rig.connect(site.login().parameter("TimeZone", "Asia/Tokyo"));
        String sql = "select port, current_user, timestamptz '2020-01-01 00:00Z', $1::int from here";
        client.value("begin");
        client.batch(parse("read", sql), parse("write", "insert into notes values ($1) returning port()"))
                .orThrow();
        client.value("commit; set datestyle = German; set role reader");

        assertThat(client.batch(run("read", 7)).orThrow().rows())
                .containsExactly(List.of(ON_REPLICA, "reader", "01.01.2020 09:00:00 JST", "7"));
        assertThat(site.connect().batch(extended(sql, 8)).orThrow().rows())
                .containsExactly(List.of(ON_REPLICA, "postgres", "2020-01-01 00:00:00+00", "8"));

        assertThat(client.value("/* pgring: replica */ reset role; select port()"))
                .isEqualTo(ON_REPLICA);
        assertThat(client.batch(run("write", 0)).value()).isEqualTo(ON_PRIMARY);
        assertThat(client.batch(run("write", 0), run("read", 1)).value()).isEqualTo(ON_PRIMARY);
    }

    @OnEachEngine
    void clientIsNeverToldThatItsServerIsAStandby(Rig rig) {
        WireClient client = site(rig).connect();
        Reply reply = client.query(WHERE);
        assertThat(reply.value()).isEqualTo(ON_REPLICA);
        assertThat(reply.types()).isEqualTo("TDCZ");
        assertThat(client.parameter("in_hot_standby")).isEqualTo("off");
    }

    @OnEachEngine
    void writePipelinedBehindReadsNeverReachesTheReplica(Rig rig) {
        WireClient client = site(rig).connect();
        long first = Cluster.newId();
        long second = Cluster.newId();
        client.send(
                query(WHERE),
                extended(WHERE),
                sync(),
                query("begin read only"),
                query("select port()"),
                query("commit"));
        client.send(extended(Cluster.insert(first)), sync(), query(Cluster.lookUp(first)));
        client.send(query(WHERE), query(Cluster.insert(second)), extended(Cluster.lookUp(second)), sync());

        assertThat(Stream.generate(() -> client.ready().value()).limit(5).toList())
                .containsExactly(ON_REPLICA, ON_REPLICA, null, ON_REPLICA, null);
        client.ready().orThrow();
        assertThat(client.ready().value()).isEqualTo("1");
        client.ready().orThrow();
        client.ready().orThrow();
        assertThat(client.ready().value()).isEqualTo("1");
    }

    @OnEachEngine
    void errorsAndCancelsWorkOnAReplica(Rig rig) {
        Site site = site(rig);
        WireClient client = Cluster.readerOn(site, rig, FAST);
        assertThat(client.batch(extended("select 1 / (port - port) from here")).types())
                .isEqualTo("12EZ");
        assertThat(client.query("/* pgring: replica */ " + Cluster.insert(0)).sqlState())
                .isEqualTo("25006");

        Cluster.closeGate(rig, site, FAST);
        client.send(query(Cluster.GATED));
        Cluster.awaitAtGate(site, FAST, 1);
        client.cancel();
        assertThat(client.ready().sqlState()).isEqualTo("57014");
        assertThat(client.value(WHERE)).isEqualTo(ON_REPLICA);
    }

    @OnEachEngine
    void leastLoadedReplicaIsChosen(Rig rig) {
        Site site = Cluster.site(rig, "replica_fallback=wait max_replica_lag=0 read_your_writes=client", FAST, DELAYED);
        List<WireClient> clients = site.connect(8);
        clients.getFirst().value(WHERE);
        Reports.awaitState(site, FAST, "healthy");
        Reports.awaitState(site, DELAYED, "healthy");

        List<String> ports = clients.stream()
                .map(client -> client.value("begin read only; " + WHERE))
                .toList();

        assertThat(Collections.frequency(ports, ON_REPLICA)).as("%s", ports).isEqualTo(4);
        assertThat(Reports.replica(site, FAST)).containsEntry("sv_active", "4");
        eventually(() -> assertThat(Reports.metric(site, "pgring_replica_active_servers", ":" + DELAYED.port()))
                .isEqualTo(4));
    }

    @OnEachEngine
    void decisionsAreReportedWithTheirReasons(Rig rig) {
        Site site = site(rig);
        WireClient client = site.connect();
        Stream.of(
                        WHERE,
                        WHERE,
                        "begin read only",
                        "commit",
                        "/* pgring: replica */ select port()",
                        "/* pgring: stale-ok */ " + WHERE,
                        "/* pgring: primary */ " + WHERE,
                        "select port()")
                .forEach(client::value);

        assertThat(Reports.routes(site))
                .isEqualTo(Map.of(
                        "replica plain_read",
                        2,
                        "replica read_only_transaction",
                        1,
                        "replica hint",
                        1,
                        "replica stale_ok",
                        1,
                        "primary hint",
                        1,
                        "primary may_write",
                        1));
        eventually(() -> assertThat(Reports.metric(site, "pgring_routed_total", "\"replica\"", "\"plain_read\""))
                .isEqualTo(2));
        eventuallyEquals(1.0, () -> Reports.metric(site, "pgring_replica_healthy"));
    }

    @OnEachEngine
    void readOnlyRoleWithoutPrivilegesCanProbe(Rig rig) {
        assertThat(rig.connect(site(rig).login().user("reader")).value(WHERE)).isEqualTo(ON_REPLICA);
    }

    @OnEachEngine
    void databaseWithoutReplicasIsNeitherProbedNorRouted(Rig rig) {
        Site site = rig.site(Cluster.PROFILE, "pool_size=1");
        site.connect().value("select 1");
        assertThat(site.database().backends()).isEqualTo(1);
        assertThat(site.show("ROUTES")).isEmpty();
        assertThat(site.show("REPLICAS")).isEmpty();
    }

    private static Site site(Rig rig) {
        return Cluster.site(rig, "replica_fallback=wait", FAST);
    }
}
