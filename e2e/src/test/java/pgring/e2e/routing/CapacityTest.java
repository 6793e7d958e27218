package pgring.e2e.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.e2e.routing.Cluster.DELAYED;
import static pgring.e2e.routing.Cluster.FAST;
import static pgring.e2e.routing.Cluster.PRIMARY;
import static pgring.e2e.routing.Cluster.STUCK;
import static pgring.e2e.routing.Cluster.WHERE;
import static pgring.e2e.routing.Cluster.portOf;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.query;

import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.Pgring;
import pgring.testkit.wire.WireClient;

/** A host's cap, replicas' weights, and reads that must be fresh. */
class CapacityTest {
    private static final String STRICT = "/* pgring: strict-fresh */ ";

    @OnEachEngine
    void hostsCapCoversEveryDatabaseAndUserAndNoOtherHost(Rig rig) {
        Pgring pgring = rig.start(rig.files(Cluster.PROFILE)
                .database("one", PRIMARY.target("postgres"))
                .database("two", PRIMARY.target("postgres"))
                .database("either", "dbname=postgres load_balance_hosts=disable host=" + Cluster.hosts(FAST, PRIMARY))
                .database("standby", FAST.target("postgres")));
        List<WireClient> holders = Stream.of(pgring.login("one"), pgring.login("one"), pgring.login("either"))
                .map(rig::connect)
                .toList();
        holders.forEach(holder -> holder.value("begin; select 1"));
        pgring.reload(files -> files.set("max_host_connections", 3));
        WireClient third = rig.connect(pgring.login("two"));
        third.value("begin; select 1");

        WireClient otherUser = rig.open(pgring.login("two"))
                .send(pgring.login("two").user("reader").startupMessage(), query(WHERE));
        eventuallyEquals(
                1L,
                () -> pgring.admin("SHOW POOLS").stream()
                        .filter(row -> row.get("cl_waiting").equals("1"))
                        .count());
        assertThat(rig.connect(pgring.login("standby")).value(WHERE)).isEqualTo(portOf(FAST));
        assertThat(serversAt(pgring, portOf(PRIMARY))).isEqualTo(3);
        assertThat(pgring.admin("SHOW SERVERS"))
                .noneMatch(row -> row.get("user").equals("reader"));

        holders.getFirst().value("commit");
        otherUser.ready();
        assertThat(otherUser.ready().value()).isEqualTo(portOf(PRIMARY));
        assertThat(serversAt(pgring, portOf(PRIMARY))).isEqualTo(3);
    }

    @OnEachEngine
    void replicasShareReadsByTheirWeights(Rig rig) {
        String settings = "read_your_writes=off max_replica_lag=0 replica_weights=";
        Site site = Cluster.site(rig, settings + "3,1,0", FAST, DELAYED, STUCK);
        WireClient client = Cluster.readerOn(site, rig, FAST);
        List.of(FAST, DELAYED, STUCK).forEach(replica -> Reports.awaitState(site, replica, "healthy"));
        eventuallyEquals(Map.of(portOf(FAST), 30L, portOf(DELAYED), 10L), () -> tally(client));

        site.redefine(Cluster.entry(settings + "0,1,1", FAST, DELAYED, STUCK));
        eventuallyEquals(Map.of(portOf(DELAYED), 20L, portOf(STUCK), 20L), () -> tally(client));
    }

    @OnEachEngine
    void strictFreshReadSeesCommitsThatDidNotPassThroughPgring(Rig rig) {
        Site waiting = Cluster.site(rig, "read_your_writes=off replica_fallback=wait", DELAYED);
        WireClient client = Cluster.readerOn(waiting, rig, DELAYED);
        List<List<String>> fresh = List.of(List.of("1", portOf(DELAYED)));
        assertThat(client.query(STRICT + Cluster.lookUp(writeDirectly())).rows())
                .isEqualTo(fresh);
        assertThat(client.batch(extended(STRICT + Cluster.lookUp("$1"), writeDirectly()))
                        .rows())
                .isEqualTo(fresh);
        client.value(STRICT + "begin read only");
        assertThat(client.query(Cluster.lookUp(writeDirectly())).rows()).isEqualTo(fresh);
        client.value("commit");
        client.value("/* pgring: stale-ok */ begin read only");
        assertThat(client.query(STRICT + Cluster.lookUp(writeDirectly())).rows())
                .isEqualTo(fresh);
        client.value("commit");
        assertThat(Reports.routes(waiting)).containsEntry("replica strict_fresh", 3);

        WireClient fallsBack = Cluster.readerOn(Cluster.site(rig, Cluster.STUCK_SERVES, STUCK), rig, STUCK);
        long id = writeDirectly();
        assertThat(fallsBack.query(STRICT + Cluster.lookUp(id)).rows()).containsExactly(List.of("1", portOf(PRIMARY)));
        assertThat(fallsBack.query(Cluster.lookUp(id)).rows())
                .as("it has not counted as a write")
                .containsExactly(List.of("0", portOf(STUCK)));
    }

    private static long writeDirectly() {
        long id = Cluster.newId();
        PRIMARY.sql(Cluster.insert(id));
        return id;
    }

    private static Map<String, Long> tally(WireClient client) {
        return Stream.generate(() -> client.value(WHERE))
                .limit(40)
                .collect(Collectors.groupingBy(port -> port, Collectors.counting()));
    }

    private static long serversAt(Pgring pgring, String port) {
        return pgring.admin("SHOW SERVERS").stream()
                .filter(row -> port.equals(row.get("port")))
                .count();
    }
}
