package pgring.e2e.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.e2e.routing.Cluster.FAST;
import static pgring.e2e.routing.Cluster.PRIMARY;
import static pgring.e2e.routing.Cluster.WHERE;

import java.util.List;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.WireClient;

/** Probes count against the caps, and leave clients a connection under them. */
class ProbeCapTest {
    private static final String ON_PRIMARY = Cluster.portOf(PRIMARY);
    private static final String ON_REPLICA = Cluster.portOf(FAST);

    @OnEachEngine
    void probesNeverTakeTheLastConnectionThatACapAllows(Rig rig) {
        Site site = Cluster.site(rig, "max_db_connections=2", FAST);
        assertThat(site.connect().value(WHERE)).isEqualTo(ON_PRIMARY);
        site.pgring().awaitLog("2 probes would use up max_db_connections");

        site.redefine(Cluster.entry("", FAST));
        WireClient client = Cluster.readerOn(site, rig, FAST);
        site.redefine(Cluster.entry("max_db_connections=2", FAST));
        eventuallyEquals("unknown", () -> Reports.replica(site, FAST).get("state"));
        assertThat(client.value(WHERE)).isEqualTo(ON_PRIMARY);
    }

    @OnEachEngine
    void probesOfSeveralDatabasesLeaveTheirUserAConnection(Rig rig) {
        String user = newRole();
        List<Site> sites = List.of(Cluster.site(rig, "", FAST), Cluster.site(rig, "", FAST));
        List<WireClient> clients = sites.stream()
                .map(site -> rig.connect(site.addUser(user, "secret", "max_user_connections=4")))
                .toList();

        eventuallyEquals(ON_REPLICA, () -> clients.getFirst().value(WHERE));
        clients.getLast().value(WHERE);
        eventually(() ->
                assertThat(Reports.replica(sites.getLast(), FAST).get("state")).isNotEqualTo("unknown"));

        assertThat(clients)
                .allSatisfy(client -> assertThat(client.value("select port()")).isEqualTo(ON_PRIMARY));
        sites.getLast().pgring().awaitLog("a probe would take the last connection");
    }

    @OnEachEngine
    void probesOfSeveralDatabasesGiveWayWhenTheirUsersCapIsLowered(Rig rig) {
        String user = newRole();
        List<Site> sites = List.of(Cluster.site(rig, "", FAST), Cluster.site(rig, "", FAST));
        List<WireClient> clients = sites.stream()
                .map(site -> rig.connect(site.addUser(user, "secret", "max_user_connections=10")))
                .toList();
        clients.forEach(client -> eventuallyEquals(ON_REPLICA, () -> client.value(WHERE)));

        sites.getFirst().addUser(user, "secret", "max_user_connections=3");
        // Until the pooled servers are gone, clients do not need the room.
        String pooled = " from pg_stat_activity where application_name <> 'pgring probe' and usename = '" + user + "'";
        List.of(PRIMARY, FAST).forEach(server -> server.sql("select pg_terminate_backend(pid, 10000)" + pooled));
        sites.forEach(site -> eventuallyEquals(0, () -> site.pools("sv_idle")));

        assertThat(clients)
                .allSatisfy(client -> assertThat(client.value("select port()")).isEqualTo(ON_PRIMARY));
    }

    private static String newRole() {
        String user = Shared.uniqueName("capped");
        PRIMARY.sql("create role " + user + " login in role reader");
        FAST.awaitReplayOf(PRIMARY);
        return user;
    }
}
