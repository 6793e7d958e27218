package pgring.e2e.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.e2e.rig.Checks.inParallel;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.flush;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgring.e2e.rig.Database;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.Postgres;
import pgring.testkit.wire.Message;
import pgring.testkit.wire.WireClient;

/** Route limits, shedding and fairness, with clients spread over shards. */
class BackpressureTest {
    private static final Profile PROFILE =
            Profile.SPREAD.with("admin_listen", "127.0.0.1:0").with("server_down_timeout", 0.5);

    /** Between shards turns are exact to within 2 ms, so a query must outlast that for them to be counted. */
    private static final String TAKE_TURN = "select nextval('turns'), pg_sleep(0.003)";

    @OnEachEngine
    void poolQueueIsExactAndWhatIsShedNeverRuns(Rig rig) {
        Site site = rig.site(PROFILE, "pool_size=1 max_pool_waiters=5");
        List<WireClient> clients = Stream.of("one", "two")
                .flatMap(name -> connect(rig, site, name, 15).stream())
                .toList();
        WireClient holder = site.holder();

        inParallel(30, i -> clients.get(i).send(query("insert into t values (" + i + ")")));
        eventuallyEquals(
                25L, () -> clients.stream().filter(WireClient::hasInput).count());
        assertThat(site.pools("cl_waiting")).isEqualTo(5);
        holder.value("commit");

        List<Message> errors = clients.stream()
                .flatMap(client -> client.ready().error().stream())
                .toList();
        assertThat(errors).hasSize(25).allSatisfy(error -> assertShedBy("max_pool_waiters", error));
        assertThat(site.database().rows()).isEqualTo(5);
        clients.forEach(client -> assertThat(client.value("select 1")).isEqualTo("1"));
        eventually(() -> assertThat(Reports.metric(site, "pgring_shed_total", "max_pool_waiters"))
                .isEqualTo(25));
    }

    @OnEachEngine
    void routeAtItsLimitsIsShedAndReportedWhileOthersGoOn(Rig rig) {
        Site site = rig.site(PROFILE, "pool_size=4 max_route_in_flight=2 max_route_waiters=3");
        List<WireClient> flood = connect(rig, site, "flood", 12);
        WireClient quiet = connect(rig, site, "quiet", 1).getFirst();
        site.database().closeGate();
        flood.subList(0, 2).forEach(client -> client.send(query(Database.GATED)));
        site.database().awaitAtGate(2);

        inParallel(10, i -> flood.get(2 + i).send(query(Database.GATED)));
        eventuallyEquals(7L, () -> flood.stream().filter(WireClient::hasInput).count());

        assertThat(quiet.value("select 1")).isEqualTo("1");
        assertThat(Reports.route(site, "flood"))
                .containsAllEntriesOf(Map.of("in_flight", "2", "waiting", "3", "shed", "7"));
        assertThat(Long.parseLong(Reports.route(site, "flood").get("maxwait_us")))
                .isPositive();
        assertThat(Reports.route(site, "quiet"))
                .containsAllEntriesOf(Map.of("in_flight", "0", "waiting", "0", "shed", "0"));
        eventually(() -> assertThat(Stream.of("in_flight", "waiting", "shed_total")
                        .map(name -> Reports.metric(site, "pgring_route_" + name, "\"flood\"")))
                .containsExactly(2.0, 3.0, 7.0));
        site.database().openGate();
        assertThat(flood.stream().flatMap(client -> client.ready().error().stream()))
                .hasSize(7)
                .allSatisfy(error -> assertShedBy("max_route_waiters", error));
    }

    @OnEachEngine
    void inFlightLimitHoldsWhileSlotsPassBetweenShards(Rig rig) {
        Site site = rig.site(PROFILE, "pool_size=8 max_route_in_flight=2");
        List<WireClient> clients = connect(rig, site, "busy", 12);
        String takeOneOfTwo = "select pg_try_advisory_xact_lock(1) or pg_try_advisory_xact_lock(2), pg_sleep(0.001)";

        List<List<String>> results = inParallel(
                12,
                i -> Stream.generate(() -> clients.get(i).value(takeOneOfTwo))
                        .limit(40)
                        .toList());

        assertThat(results.stream().flatMap(List::stream)).containsOnly("t");
        eventually(() -> assertThat(Reports.route(site, "busy")).containsEntry("in_flight", "0"));
    }

    @OnEachEngine
    void limitsComeFromTheUserTheDatabaseOrTheWholeFileAndFollowAReload(Rig rig) {
        Site site = rig.ownSite(PROFILE.with("max_route_in_flight", 1), "");
        site.database().closeGate();
        connect(rig, site, "app", 4).forEach(client -> client.send(query(Database.GATED)));
        site.database().awaitAtGate(1);
        site.awaitWaiting(3);

        site.redefine("max_route_in_flight=2");
        site.database().awaitAtGate(2);
        site.awaitWaiting(2);

        site.addUser(Postgres.SUPERUSER, "secret", "max_route_in_flight=3");
        site.database().awaitAtGate(3);
        site.awaitWaiting(1);
    }

    @OnEachEngine
    void clientThatLeavesOrIsCancelledGivesUpItsPlace(Rig rig) {
        Site site = rig.site(PROFILE, "max_route_in_flight=1 max_route_waiters=1");
        List<WireClient> clients = site.connect(4);
        clients.get(0).value("begin; select 1");
        clients.get(1).send(query("insert into t values (1)"));
        site.awaitWaiting(1);
        clients.get(1).drop();
        site.awaitWaiting(0);
        clients.get(2).send(query("insert into t values (2)"));
        site.awaitWaiting(1);
        clients.get(2).cancel();
        assertThat(clients.get(2).ready().sqlState()).isEqualTo("57014");
        clients.get(3).send(query("select count(*) from t"));
        site.awaitWaiting(1);

        clients.get(0).drop();

        assertThat(clients.get(3).ready().value()).isEqualTo("0");
    }

    @OnEachEngine
    void queryOfAClientThatLeftKeepsItsSlotUntilItHasEnded(Rig rig) {
        Site site = rig.site(PROFILE, "pool_size=4 max_route_in_flight=1");
        List<WireClient> clients = site.connect(2);
        site.database().closeGate();
        clients.getFirst().send(query("select pg_advisory_xact_lock(1); " + Database.GATED));
        site.database().awaitAtGate(1);
        clients.getLast().send(query("select pg_try_advisory_xact_lock(1)"));
        site.awaitWaiting(1);

        clients.getFirst().drop();

        assertThat(clients.getLast().ready().value()).isEqualTo("t");
    }

    @OnEachEngine
    void clientThatKeepsItsServerKeepsItsRoute(Rig rig) {
        Site site = rig.site(PROFILE, "max_route_in_flight=1");
        WireClient pinned = connect(rig, site, "before", 1).getFirst();
        pinned.value("select pg_advisory_lock(1); set application_name = after");

        WireClient next = connect(rig, site, "before", 1).getFirst().send(query("select 1"));
        site.awaitWaiting(1);
        assertThat(Reports.route(site, "before")).containsEntry("in_flight", "1");

        pinned.value("select pg_advisory_unlock_all()");
        assertThat(next.ready().value()).isEqualTo("1");
        eventually(() -> assertThat(Reports.route(site, "after")).containsEntry("in_flight", "0"));
    }

    @OnEachEngine
    void shedPipelineGetsOneErrorForEachBatchAndLeavesNothingBehind(Rig rig) {
        Site site = rig.site(PROFILE, "pool_size=1 max_pool_waiters=1");
        WireClient client = site.connect();
        WireClient waiter = site.connect();
        WireClient holder = site.holder();
        waiter.send(query("select 1"));
        site.awaitWaiting(1);

        client.send(
                parse("s", "insert into t values (1)"),
                run("s"),
                extended("insert into t values (2)"),
                sync(),
                query("insert into t values (3)"),
                extended("insert into t values (4)"),
                flush());
        assertThat(List.of(client.ready(), client.ready())).allSatisfy(reply -> {
            assertThat(reply.types()).isEqualTo("EZ");
            assertShedBy("max_pool_waiters", reply.error().orElseThrow());
        });
        assertShedBy("max_pool_waiters", client.read());
        assertThat(client.batch(extended("insert into t values (5)")).types()).isEqualTo("Z");
        assertThat(client.query("insert into t values (6) -- " + "x".repeat(300_000))
                        .types())
                .isEqualTo("EZ");
        eventually(() -> assertThat(Reports.metric(site, "pgring_shed_total", "max_pool_waiters"))
                .isEqualTo(4));
        assertThat(Reports.route(site, "")).containsEntry("shed", "4");

        holder.value("commit");
        waiter.ready().orThrow();
        assertThat(client.batch(parse("s", "select count(*) from t"), run("s")).value())
                .isEqualTo("0");
    }

    @OnEachEngine
    void preparingDoesNotWaitForARouteThatTheSameThreadHasFilled(Rig rig) {
        List<WireClient> clients = rig.site(PROFILE, "max_route_in_flight=1").connect(2);
        clients.get(0).value("begin; select 1");
        assertThat(clients.get(1).batch(parse("s", "select 1")).types()).isEqualTo("1Z");
        clients.get(0).value("commit");
        assertThat(clients.get(1).batch(run("s")).value()).isEqualTo("1");
    }

    @OnEachEngine
    void quietRouteDoesNotWaitBehindAFlood(Rig rig) {
        Site site = rig.site(PROFILE, "pool_size=1");
        site.database().sql("create sequence turns");
        List<WireClient> flood = connect(rig, site, "flood", 100);
        List<WireClient> quiet = connect(rig, site, "quiet", 4);
        WireClient holder = site.holder();
        flood.forEach(client -> client.send(query(TAKE_TURN)));
        site.awaitWaiting(100);
        quiet.forEach(client -> client.send(query(TAKE_TURN)));
        site.awaitWaiting(104);

        holder.value("commit");

        assertThat(quiet.stream().map(client -> Integer.parseInt(client.ready().value())))
                .allMatch(turn -> turn <= 25);
    }

    @OnEachEngine
    void quietRouteOnAnotherShardDoesNotWaitBehindAFlood(Rig rig) {
        // In a process of their own, clients take the two shards in turn.
        Site site = rig.ownSite(PROFILE, "pool_size=1");
        site.database().sql("create sequence turns");
        List<WireClient> flood = new ArrayList<>();
        List<WireClient> quiet = new ArrayList<>();
        for (int i = 0; i < 40; i++) {
            flood.addAll(connect(rig, site, "flood", 1));
            quiet.addAll(connect(rig, site, "quiet", 1));
        }
        quiet.subList(3, 40).forEach(WireClient::close);
        quiet.subList(3, 40).clear();
        WireClient holder = site.holder();
        flood.forEach(client -> client.send(query(TAKE_TURN)));
        site.awaitWaiting(40);
        quiet.forEach(client -> client.send(query(TAKE_TURN)));
        site.awaitWaiting(43);
        eventually(() -> assertThat(List.of(shardsOf(site, "flood"), shardsOf(site, "quiet")))
                .containsExactlyInAnyOrder(List.of("0"), List.of("1")));

        holder.value("commit");

        assertThat(quiet.stream()
                        .map(client -> Integer.parseInt(client.ready().value()))
                        .toList())
                .allMatch(turn -> turn <= 30);
    }

    @OnEachEngine
    void inventedNamesShareOneRouteAndAreForgotten(Rig rig) {
        Site site = rig.site(PROFILE, "pool_size=2");
        List<WireClient> clients = IntStream.range(0, 300)
                .mapToObj(i -> connect(rig, site, "name" + i, 1).getFirst())
                .toList();
        assertThat(site.show("BACKPRESSURE")).hasSize(257);
        assertThat(Reports.route(site, "(other)")).isNotEmpty();

        clients.subList(1, 300).forEach(WireClient::close);
        eventually(() -> assertThat(site.show("BACKPRESSURE")).hasSize(1));
        IntStream.range(0, 20).forEach(i -> clients.getFirst().value("set application_name = renamed" + i));
        assertThat(site.show("BACKPRESSURE"))
                .singleElement()
                .satisfies(row -> assertThat(row).containsEntry("application_name", "renamed19"));
    }

    @OnEachEngine
    void waitersFailWhilePostgresIsDownAndAreServedOnceItIsBack(Rig rig) {
        // In a process of its own, since every reload ends the backoff.
        Postgres postgres = Postgres.builder().start();
        Site site = rig.ownSite(postgres, PROFILE, "pool_size=3");
        List<WireClient> clients = site.connect(40);
        long startNs = System.nanoTime();
        postgres.stop();
        eventually(() -> assertThat(site.show("SERVERS")).isEmpty());

        for (int round = 0; round < 3; round++) {
            clients.forEach(client -> client.send(query("select 0"), query("select 1")));
            for (WireClient client : clients) {
                assertThat(List.of(client.ready(), client.ready()))
                        .allSatisfy(
                                reply -> assertThat(reply.error().orElseThrow().comparable())
                                        .isEqualTo("E ERROR 08006"));
            }
        }
        eventually(() -> assertThat(Reports.metric(site, "pgring_shed_total", "server_down"))
                .isEqualTo(240));
        assertThat(Reports.route(site, "")).containsEntry("shed", "240");
        site.pgring().awaitLog("closing because: connect failed");
        long attempts = site.pgring()
                .log()
                .lines()
                .filter(line -> line.contains(site.name() + "/") && line.contains("closing because: connect failed"))
                .count();
        assertThat(attempts)
                .as("attempts, which are at least 75 ms apart")
                .isBetween(1L, 1 + (System.nanoTime() - startNs) / 75_000_000);

        postgres.start();
        eventuallyEquals("", () -> clients.getFirst().query("select 1").sqlState());
        assertThat(Set.copyOf(inParallel(40, i -> clients.get(i).value("select pg_backend_pid()"))))
                .hasSizeBetween(1, 3);
    }

    private static List<WireClient> connect(Rig rig, Site site, String application, int count) {
        return Stream.generate(() -> rig.connect(site.login().parameter("application_name", application)))
                .limit(count)
                .toList();
    }

    private static List<String> shardsOf(Site site, String application) {
        return Pattern.compile("\"" + application + "\"[^}]*\"shard\": ?(\\d+)")
                .matcher(Reports.get(site, "/clients"))
                .results()
                .map(found -> found.group(1))
                .distinct()
                .toList();
    }

    private static void assertShedBy(String limit, Message error) {
        assertThat(error.comparable()).isEqualTo("E ERROR 53300");
        assertThat(error.text()).contains(limit);
    }
}
