package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.background;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.e2e.rig.Checks.inParallel;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.sync;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import pgring.e2e.rig.Database;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.Io;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** Caps on servers hold for the whole process, and waiting is fair, on four shards. */
class PoolSizeTest {
    private static final Profile SPREAD = new Profile(files -> files.shards(4)
            .set("shard_placement", "spread")
            .set("max_client_conn", 1000)
            .set("reserve_pool_timeout", "0.2"));
    private static final Profile ADAPTIVE = SPREAD.with("shard_placement", "adaptive");
    private static final int TURNS_EACH = 40;

    @OnEachEngine
    void poolOfOneIsExactAndFairWhenSpread(Rig rig) {
        Site site = rig.site(SPREAD, "pool_size=1");
        assertThat(shareFairly(site, site.connect(32))).hasSize(1);
    }

    @OnEachEngine
    void poolOfOneIsExactAndFairWhenAdaptive(Rig rig) {
        Site site = rig.site(ADAPTIVE, "pool_size=1");
        assertThat(shareFairly(site, site.connect(32))).hasSize(1);
    }

    @OnEachEngine
    void poolOfThreeIsExactAndFair(Rig rig) {
        Site site = rig.site(SPREAD, "pool_size=3");
        assertThat(shareFairly(site, site.connect(32))).hasSize(3);
    }

    @OnEachEngine
    void idleServerServesAClientOnAnyShard(Rig rig) {
        Site site = rig.site(SPREAD, "pool_size=1");
        List<WireClient> clients = site.connect(8);
        assertThat(IntStream.range(0, 400)
                        .mapToObj(i -> clients.get(i % 8).value("select pg_backend_pid()"))
                        .distinct())
                .hasSize(1);
    }

    @OnEachEngine
    void quietPoolGathersOnOneShardUnlessSpread(Rig rig) {
        Map.of(ADAPTIVE, 1L, SPREAD, 4L).forEach((profile, shards) -> {
            Site site = rig.ownSite(profile, "");
            List<WireClient> clients = site.connect(64);
            eventually(() -> {
                clients.forEach(client -> client.batch());
                // One client is the console's.
                assertThat(site.pgring().admin("SHOW SHARDS").stream()
                                .filter(shard -> Integer.parseInt(shard.get("clients")) > 1)
                                .count())
                        .isEqualTo(shards);
            });
        });
    }

    @OnEachEngine
    void clientThatNeverStopsPipeliningLetsOthersHaveATurn(Rig rig) {
        Site site = rig.site(SPREAD, "pool_size=1");
        WireClient greedy = site.connect();
        WireClient other = site.connect();
        byte[] step = concat(extended("select pg_sleep(0.005)"), sync());
        IntStream.range(0, 20).forEach(_ -> greedy.send(step));
        greedy.ready().orThrow();

        other.send(query("select 1"));
        for (int steps = 0; !other.hasInput(); steps++) {
            assertThat(steps).as("steps taken while the other client waits").isLessThan(1000);
            greedy.send(step).ready().orThrow();
        }

        assertThat(other.ready().types()).isEqualTo("TDCZ");
    }

    @OnEachEngine
    void waitersOnOneShardAreServedInTheOrderTheyCame(Rig rig) {
        assertServedInOrder(rig.site(ADAPTIVE, "pool_size=1"), 8);
    }

    /** A shard prefers its own waiter to a slightly older one elsewhere, so each waiter gets a shard to itself. */
    @OnEachEngine
    void waitersOnDifferentShardsAreServedInTheOrderTheyCame(Rig rig) {
        assertServedInOrder(rig.ownSite(SPREAD, "pool_size=1"), 3);
    }

    @OnEachEngine
    void busyUsersShareTheDatabasesCapWithoutChurn(Rig rig) {
        Site site = rig.site(SPREAD, "pool_size=5 max_db_connections=2");
        List<Login> users = Stream.generate(Shared::role)
                .limit(3)
                .map(role -> site.addUser(role, "", ""))
                .toList();
        List<WireClient> clients = IntStream.range(0, 9)
                .mapToObj(i -> rig.connect(users.get(i % 3)))
                .toList();
        Set<String> backends = ConcurrentHashMap.newKeySet();
        var finished = new AtomicInteger();
        // Nobody rests before everybody has had enough turns, so a starved user never ends.
        Future<List<Integer>> work = CompletableFuture.supplyAsync(() -> inParallel(9, i -> {
            int done = 0;
            while (finished.get() < 9) {
                backends.add(clients.get(i).value("select pg_backend_pid() from pg_sleep(0.002)"));
                if (++done == TURNS_EACH) {
                    finished.incrementAndGet();
                }
            }
            return done;
        }));
        // Not between a client's queries: clients that queue for the observer are not busy.
        do {
            assertThat(site.database().backends()).isLessThanOrEqualTo(2);
        } while (!work.isDone());
        List<Integer> turns = Io.get(work::get);
        assertThat(backends.size())
                .as("servers opened for %s", turns)
                .isLessThan(turns.stream().mapToInt(n -> n).sum() / 5);
    }

    @OnEachEngine
    void openTransactionsOfAnotherUserDoNotKeepANewcomerOut(Rig rig) {
        Site site = rig.site(SPREAD, "pool_size=5 max_db_connections=3");
        site.holder();
        site.holder();
        assertNewcomerIsServedBeside(rig, site, rig.connect(site.addUser(Shared.role(), "", "")));
    }

    @OnEachEngine
    void openTransactionOnAnotherShardDoesNotKeepANewcomerOut(Rig rig) {
        Site site = rig.ownSite(SPREAD, "pool_size=5 max_db_connections=3");
        site.holder();
        site.holder();
        assertNewcomerIsServedBeside(rig, site, site.connect());
    }

    @OnEachEngine
    void userCapSpansDatabases(Rig rig) {
        Site first = rig.site(SPREAD, "");
        Site second = rig.site(SPREAD, "");
        String role = Shared.role();
        WireClient a = rig.connect(first.addUser(role, "", "max_user_connections=2"));
        WireClient b = rig.connect(second.login().user(role));
        WireClient waiter = rig.connect(second.login().user(role));
        a.value("begin; select 1");
        b.value("begin; select 1");
        waiter.send(query("select 1"));
        second.awaitWaiting(1);
        assertThat(first.database().backends() + second.database().backends()).isEqualTo(2);
        a.value("commit");
        assertThat(waiter.ready().value()).isEqualTo("1");
        assertThat(first.database().backends()).isZero();
    }

    @OnEachEngine
    void eachUserHasAPoolOfItsOwnSize(Rig rig) {
        Site site = rig.site(SPREAD, "pool_size=1");
        String role = Shared.role();
        Login login = site.addUser(role, "", "pool_size=2");
        site.holder();
        assertThat(rig.connect(login).value("begin; select current_user")).isEqualTo(role);
        rig.connect(login).value("begin; select 1");
        rig.connect(login).send(query("select 1"));
        site.awaitWaiting(1);
        assertThat(site.database().backends()).isEqualTo(3);
    }

    @OnEachEngine
    void reserveServesThoseWhoHaveWaited(Rig rig) {
        Site site = rig.site(SPREAD, "pool_size=1 reserve_pool_size=1");
        WireClient holder = site.holder();
        WireClient second = site.holder();
        WireClient third = site.connect().send(query("select 3"));
        holder.value("select pg_sleep(0.5)");
        site.awaitWaiting(1);
        assertThat(site.database().backends()).isEqualTo(2);
        second.value("commit");
        assertThat(third.ready().value()).isEqualTo("3");
    }

    @OnEachEngine
    void minimumIsOpenedAndKeptUp(Rig rig) {
        Site site = rig.site(SPREAD, "pool_size=5 min_pool_size=3");
        site.connect();
        eventuallyEquals(3, site.database()::backends);
        site.database().killBackends();
        eventuallyEquals(3, site.database()::backends);
    }

    @OnEachEngine
    void loginToAWarmPoolTakesNoServer(Rig rig) {
        Site site = rig.site(SPREAD, "pool_size=1");
        WireClient holder = site.holder();
        assertThat(site.connect(8))
                .allSatisfy(client -> assertThat(client.parameters()).isEqualTo(holder.parameters()));
        assertThat(site.database().backends()).isEqualTo(1);
    }

    /** Keeps all clients busy for a number of turns in all, and returns the backends that served them. */
    private static Set<String> shareFairly(Site site, List<WireClient> clients) {
        Set<String> backends = ConcurrentHashMap.newKeySet();
        var left = new AtomicInteger(clients.size() * TURNS_EACH);
        // The count starts once all are queued, so that the order in which threads start does not matter.
        site.database().closeGate();
        clients.forEach(client -> client.send(query(Database.GATED)));
        Supplier<List<Integer>> served = background(() -> inParallel(clients.size(), i -> {
            clients.get(i).ready().orThrow();
            int turns = 0;
            for (; left.getAndDecrement() > 0; turns++) {
                backends.add(clients.get(i).value("select pg_backend_pid() from pg_sleep(0.001)"));
            }
            return turns;
        }));
        eventuallyEquals(clients.size(), () -> site.pools("cl_waiting") + site.pools("sv_active"));
        site.database().openGate();
        List<Integer> turns = served.get();
        assertThat(Collections.min(turns) * 100)
                .as("turns of each client: %s", turns)
                .isGreaterThanOrEqualTo(Collections.max(turns) * 70);
        assertThat(site.database().backends()).isEqualTo(backends.size());
        return backends;
    }

    /** The busy client takes the cap's last server, and never lets it be idle. */
    private static void assertNewcomerIsServedBeside(Rig rig, Site site, WireClient busy) {
        Login login = site.addUser(Shared.role(), "", "");
        // The pipeline takes longer to drain than an order to close a server lasts.
        byte[] step = query("select pg_sleep(0.005)");
        IntStream.range(0, 30).forEach(_ -> busy.send(step));
        busy.ready().orThrow();

        var served = new AtomicBoolean();
        Supplier<String> newcomer = background(() -> {
            String user = rig.connect(login).value("select current_user");
            served.set(true);
            return user;
        });
        for (int steps = 0; !served.get(); steps++) {
            assertThat(steps).as("steps taken while the newcomer waits").isLessThan(2000);
            busy.send(step).ready().orThrow();
        }
        assertThat(newcomer.get()).startsWith("role");
    }

    private static void assertServedInOrder(Site site, int count) {
        site.database().sql("create sequence turn minvalue 0");
        WireClient holder = site.holder();
        // Reversed, so that the order of logins or of shards cannot pass for the order of waiting.
        List<WireClient> waiters = site.connect(count).reversed();
        for (int i = 0; i < count; i++) {
            waiters.get(i).send(query("select nextval('turn')"));
            // Order across shards is promised only to within a few milliseconds.
            holder.value("select pg_sleep(0.02)");
            site.awaitWaiting(i + 1);
        }
        holder.value("commit");
        assertThat(waiters.stream().map(waiter -> Integer.valueOf(waiter.ready().value())))
                .containsExactlyElementsOf(IntStream.range(0, count).boxed().toList());
    }
}
