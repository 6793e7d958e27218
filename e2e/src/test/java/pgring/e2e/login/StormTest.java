package pgring.e2e.login;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.assertPortCloses;
import static pgring.e2e.rig.Checks.background;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.e2e.rig.Checks.inParallel;

import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.WireClient;

/** A storm moves accepting and logging in off the shard that serves queries, and back again. */
class StormTest {
    private static final Profile GATHERED =
            Profile.SPREAD.with("shard_placement", "adaptive").with("tcp_defer_accept", 0);

    @OnEachEngine
    void loginsLeaveTheBusyShardAndComeBack(Rig rig) {
        // In session mode the shard is busy without ever borrowing a server.
        Site site = rig.ownSite(GATHERED, "pool_mode=session");
        try (Bystander _ = new Bystander(site)) {
            for (int storm = 0; storm < 3; storm++) {
                eventuallyEquals("0", () -> shardOfANewClient(site));
                List<WireClient> unfinished = beginStorm(rig, site);
                eventuallyEquals(
                        "111", () -> shardOfANewClient(site) + shardOfANewClient(site) + shardOfANewClient(site));
                unfinished.forEach(WireClient::drop);
            }
        }
    }

    @OnEachEngine
    void noConnectionIsLostWhileStormsComeAndGo(Rig rig) {
        Site site = rig.ownSite(GATHERED, "");
        try (Bystander _ = new Bystander(site)) {
            for (int storm = 0; storm < 3; storm++) {
                List<WireClient> clients =
                        inParallel(
                                        4,
                                        _ -> Stream.generate(site.login()::connect)
                                                .limit(100)
                                                .toList())
                                .stream()
                                .flatMap(List::stream)
                                .toList();
                assertThat(clients).allMatch(client -> "1".equals(client.value("select 1")));
                clients.forEach(WireClient::close);
                eventuallyEquals("0", () -> shardOfANewClient(site));
            }
        }
    }

    @OnEachEngine
    void shutdownClosesThePortWhereverItIsBeingAcceptedFrom(Rig rig) {
        Site site = rig.ownSite(GATHERED.with("shutdown_grace", 0), "");
        try (Bystander _ = new Bystander(site)) {
            beginStorm(rig, site);
            eventuallyEquals("1", () -> shardOfANewClient(site));
            site.pgring().signal("TERM");
            site.pgring().awaitLog("no longer listening");

            assertPortCloses(site.login());
            assertThat(site.login().unix(site.pgring().directory()).refusal().sqlState())
                    .isEqualTo("57P03");
        }
    }

    private static List<WireClient> beginStorm(Rig rig, Site site) {
        return Stream.generate(() -> rig.open(site.login())).limit(100).toList();
    }

    private static String shardOfANewClient(Site site) {
        try (WireClient console = site.pgring().console()) {
            List<Map<String, String>> before = console.query("SHOW SHARDS").records();
            site.login().connect().close();
            List<Map<String, String>> after = console.query("SHOW SHARDS").records();
            return IntStream.range(0, after.size())
                    .filter(i ->
                            !after.get(i).get("accepted").equals(before.get(i).get("accepted")))
                    .mapToObj(Integer::toString)
                    .collect(Collectors.joining(" and "));
        }
    }

    /** Keeps the first shard serving, and fails the test if a query fails. */
    private static final class Bystander implements AutoCloseable {
        private final AtomicBoolean stop = new AtomicBoolean();
        private final Supplier<Boolean> finished;

        Bystander(Site site) {
            WireClient client = site.connect();
            finished = background(() -> {
                while (!stop.get()) {
                    client.query("select pg_sleep(0.005)").orThrow();
                }
                return true;
            });
        }

        @Override
        public void close() {
            stop.set(true);
            assertThat(finished.get()).isTrue();
        }
    }
}
