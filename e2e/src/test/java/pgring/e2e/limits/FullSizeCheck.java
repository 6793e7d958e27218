package pgring.e2e.limits;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.background;
import static pgring.e2e.rig.Checks.inParallel;
import static pgring.testkit.wire.Frontend.bind;
import static pgring.testkit.wire.Frontend.close;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.execute;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse.BodyHandlers;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.Timeout;
import pgring.e2e.rig.Footprint;
import pgring.testkit.Certificates;
import pgring.testkit.Io;
import pgring.testkit.Pgring;
import pgring.testkit.Postgres;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/**
 * Workloads at full size, with the heap that the JVM picks in a container of 256 MB. No client may be dropped, and resident
 * memory may never pass 256 MB. They take minutes, so the name keeps them out of the suite: see docs/limits.md.
 */
@Timeout(1800)
class FullSizeCheck {
    private static final Postgres POSTGRES = Postgres.builder().start();
    private static final Duration PATIENCE = Duration.ofMinutes(10);
    private static final int CONTAINER_MEGABYTES = 256;
    private static final int THREADS = 8;

    private final Queue<WireClient> clients = new ConcurrentLinkedQueue<>();
    private final int adminPort = Io.freePort();
    private final Pgring.Builder files = Pgring.builder()
            .shards(2)
            .engine(System.getProperty("pgring.engine", "auto"))
            .jvmOptions("-XX:MaxRAM=" + CONTAINER_MEGABYTES + "m")
            .database("app", POSTGRES.target("postgres"))
            .set("admin_listen", Io.LOOPBACK + ":" + adminPort)
            .set("max_client_conn", 20_000)
            .set("server_tls_sslmode", "disable")
            .set("log_connections", 0)
            .set("log_disconnections", 0);
    private Pgring pgring;

    @AfterAll
    static void stopPostgres() {
        POSTGRES.close();
    }

    @AfterEach
    void staysInItsContainer(TestInfo test) {
        try (Pgring ending = pgring) {
            assertThat(ending.isAlive()).as(ending::log).isTrue();
            long peak = Footprint.peakResidentMegabytes(ending);
            System.out.printf("%s at most %d MB resident%n", test.getDisplayName(), peak);
            assertThat(peak).isLessThan(CONTAINER_MEGABYTES);
        } finally {
            clients.forEach(WireClient::drop);
        }
    }

    @Test
    void tenThousandPoolsWithAClientEachAndAScrape() {
        List<WireClient> all = connect(10_000, poolsOfUsers(10_000));

        assertThat(scrape()).contains("pgring_pools 10001.0");
        assertThat(pgring.admin("SHOW POOLS")).hasSize(10_002);
        assertThat(pgring.admin("SHOW CLIENTS")).hasSize(10_001);
        System.out.printf(
                "%d KB of the budget and %d KB of heap in use%n",
                Footprint.budgetBytes(pgring, "total") / 1024,
                Footprint.sample(pgring).heapKilobytes());
        assertThat(pgring.admin("SHOW MEMORY").getFirst()).containsEntry("pressure", "none");
        assertThat(all.getFirst().value("select current_user")).isEqualTo("u0");
    }

    @Test
    void idlePoolOfAUserCostsAtMostTwoKilobytes() {
        prepareToWeighPools();
        assertThat(bytesOfAnIdlePool(poolsOfUsers(1100))).isLessThanOrEqualTo(2048);
    }

    @Test
    void idlePoolOfADatabaseCostsAtMostTwoKilobytes() {
        prepareToWeighPools();
        IntStream.range(0, 1100).forEach(i -> files.database("d" + i, POSTGRES.target("postgres")));
        start(files.set("max_user_connections", 40));
        assertThat(bytesOfAnIdlePool(i -> login().database("d" + i))).isLessThanOrEqualTo(2048);
    }

    @Test
    void fourThousandDatabasesAndUsersReloadAndStop() {
        start(withManyOfBoth(files));
        WireClient client = connect(1, _ -> login()).getFirst();

        pgring.reload(changed -> changed.user("added", "secret"));

        assertThat(client.value("select 1")).isEqualTo("1");
        // The first stays, to be weighed.
        try (Pgring stopping = withManyOfBoth(Pgring.builder()).start()) {
            stopping.signal("TERM");
            assertThat(stopping.awaitExit().status()).isZero();
        }
    }

    @Test
    void twoThousandUsersUnderOneCapAskAtOnce() {
        List<WireClient> all = connect(2000, poolsOfUsers(2000));

        all.forEach(client -> client.send(query("select 2")));

        assertThat(all).allSatisfy(client -> assertThat(client.ready().value()).isEqualTo("2"));
    }

    @Test
    void scrapersKeepTheirConnectionsOpen() {
        List<WireClient> all = connect(300, poolsOfUsers(300));
        HttpRequest request = HttpRequest.newBuilder(metrics()).build();
        List<HttpClient> scrapers =
                Stream.generate(HttpClient::newHttpClient).limit(100).toList();

        try {
            for (HttpClient scraper : scrapers) {
                assertThat(Io.get(() -> scraper.send(request, BodyHandlers.ofString()))
                                .body())
                        .contains("pgring_pools 301.0");
            }
            assertThat(all.getFirst().value("select 1")).isEqualTo("1");
        } finally {
            scrapers.forEach(HttpClient::close);
        }
    }

    @Test
    void fiveThousandIdleClientsWithTls() {
        Certificates authority = new Certificates();
        Certificates.Identity identity = authority.localhost();
        start(files.set("client_tls_sslmode", "require")
                .set("client_tls_cert_file", identity.certificate())
                .set("client_tls_key_file", identity.key()));
        Login login = login().tls(authority.context());

        connect(5000, _ -> login);

        assertThat(pgring.admin("SHOW MEMORY").getFirst()).containsEntry("pressure", "none");
    }

    @Test
    void clientsPrepareTheSameStatementsAndAnOperatorListsThem() {
        start(files);
        byte[] parses = concat(IntStream.range(0, 200)
                .mapToObj(i -> parse("s" + i, "select 1 as c" + i + comment(5000)))
                .toArray(byte[][]::new));

        connect(600, _ -> login()).forEach(client -> client.batch(parses).orThrow());

        assertThat(pgring.admin("SHOW PREPARED")).hasSize(200);
    }

    @Test
    void eachClientRunsALargeUnnamedStatementAndIdles() {
        start(files);
        List<WireClient> all = connect(300, _ -> login());

        for (int i = 0; i < all.size(); i++) {
            assertThat(all.get(i)
                            .batch(extended("select " + i + comment(600_000)))
                            .value())
                    .isEqualTo(Integer.toString(i));
        }
    }

    @Test
    void twoThousandWaitersEachSendALargeBind() {
        start(files.set("default_pool_size", 1));
        List<WireClient> all = connect(2001, _ -> login());
        all.getLast().value("begin; select 1");
        byte[] request = concat(extended("select length($1)", "x".repeat(200_000)), sync());

        Supplier<List<String>> answers = background(
                () -> inParallel(2000, i -> all.get(i).send(request).ready().value()));
        Io.await(
                PATIENCE,
                () -> pgring.admin("SHOW POOLS").getFirst().get("cl_waiting").equals("2000"),
                pgring::log);
        all.getLast().value("commit; select 1");

        assertThat(answers.get()).containsOnly("200000");
    }

    @Test
    void longBatchesOnManyServers() {
        start(files.set("default_pool_size", 45));
        byte[] batch =
                concat(Collections.nCopies(40_000, concat(bind("s"), execute())).toArray(byte[][]::new));

        for (WireClient client : connect(45, _ -> login())) {
            // The transaction stays open, so that each batch has another server.
            client.query("begin; select 1").orThrow();
            var _ = background(() -> client.send(parse("s", ""), batch, sync()));
            assertThat(client.ready().orThrow().ofType('2')).hasSize(40_000);
        }
    }

    @Test
    void reloadOfTwoHundredThousandUsers() {
        IntStream.range(0, 200_000)
                .forEach(i ->
                        files.user("u" + i, "SCRAM-SHA-256$4096:%022d==$%s=:%<s=".formatted(i * 10L, "A".repeat(43))));
        start(files);
        WireClient client = connect(1, _ -> login()).getFirst();

        for (int round = 0; round < 3; round++) {
            String added = "added" + round;
            pgring.reload(changed -> changed.user(added, "secret"));
        }

        assertThat(client.value("select 1")).isEqualTo("1");
    }

    @Test
    void largeStatementsThatWereClosed() {
        start(files);
        List<WireClient> all = connect(4, _ -> login());

        inParallel(
                all.size(),
                client -> IntStream.range(0, 200)
                        .mapToObj(i -> parse("s", "select " + client + ", " + i + comment(500_000)))
                        .map(statement -> all.get(client)
                                .batch(statement, run("s"), close("s"))
                                .orThrow())
                        .toList());
    }

    @Test
    void floodOfDistinctLargeStatementsIsRefusedWhileABystanderIsServed() {
        start(files);
        List<WireClient> all = connect(21, _ -> login());

        Supplier<List<Long>> refusals = background(() -> inParallel(
                20,
                client -> IntStream.range(0, 30)
                        .mapToObj(i ->
                                all.get(client).batch(parse("s" + i, "select " + client + ", " + i + comment(900_000))))
                        .flatMap(reply -> reply.error().stream())
                        .filter(error -> error.text().contains("no memory left for prepared statements"))
                        .count()));
        for (int i = 0; i < 500; i++) {
            assertThat(all.getLast()
                            .batch(parse("s" + i, "select " + i), run("s" + i))
                            .value())
                    .isEqualTo(Integer.toString(i));
        }

        assertThat(refusals.get()).allMatch(count -> count > 0);
        assertThat(all)
                .allSatisfy(client -> assertThat(client.value("select 1")).isEqualTo("1"));
    }

    @Test
    void stalledReadersOnManyServers() {
        start(files.set("default_pool_size", 81));
        List<WireClient> all = connect(81, _ -> login());

        all.subList(0, 80)
                .forEach(reader -> reader.send(query("select generate_series(1, 5000000), repeat('x', 1000)")));
        String stalled = "select count(*) from pg_stat_activity where wait_event = 'ClientWrite'";
        Io.await(PATIENCE, () -> "80".equals(all.getLast().value(stalled)), pgring::log);

        assertThat(scrape()).contains("pgring_memory_closed_clients_total 0.0");
    }

    private static Pgring.Builder withManyOfBoth(Pgring.Builder builder) {
        IntStream.range(0, 4000)
                .forEach(i -> builder.user("u" + i, "secret").database("d" + i, POSTGRES.target("postgres")));
        return builder;
    }

    /** Starts a pooler whose users share 40 servers, and returns the login of each. */
    private IntFunction<Login> poolsOfUsers(int count) {
        IntStream.range(0, count).forEach(i -> files.user("u" + i, "secret"));
        start(files.set("max_db_connections", 40));
        try (WireClient owner = login().connect()) {
            owner.query("""
                    do $$ begin for i in 0..%d loop
                      if to_regrole('u' || i) is null then execute 'create user u' || i; end if;
                    end loop; end $$""".formatted(count - 1)).orThrow();
        }
        return i -> login().user("u" + i);
    }

    /**
     * The table of statements has a fixed size, and would otherwise fill as the pools come. The JVM's flags make one collection
     * free all that it can, so that leftovers of the start do not offset the pools.
     */
    private void prepareToWeighPools() {
        files.set("server_idle_timeout", 1)
                .set("stats_period", 1)
                .set("max_tracked_queries", 20)
                .jvmOptions("-XX:SoftRefLRUPolicyMSPerMB=0", "-XX:MarkSweepAlwaysCompactCount=1");
    }

    /** Live heap for each of 1,000 pools, seconds after its one client has left, and with its part in the averages. */
    private long bytesOfAnIdlePool(IntFunction<Login> logins) {
        connect(100, logins).forEach(WireClient::close);
        // What is only weakly held takes two collections to go.
        heapKilobytesOnceIdle(100);
        long beforeKilobytes = heapKilobytesOnceIdle(100);
        connect(1000, i -> logins.apply(100 + i)).forEach(WireClient::close);
        long bytes = (heapKilobytesOnceIdle(1100) - beforeKilobytes) * 1024 / 1000;
        System.out.printf("an idle pool takes %d bytes%n", bytes);
        // A pool that had been put to rest would count with less.
        assertThat(Footprint.budgetBytes(pgring, "pools")).isBetween(1100 * bytes * 3 / 4, 1100 * 2048L);
        return bytes;
    }

    private long heapKilobytesOnceIdle(int pools) {
        Io.await(PATIENCE, () -> pgring.admin("SHOW SERVERS").isEmpty(), pgring::log);
        long periods = statsPeriods();
        Io.await(PATIENCE, () -> statsPeriods() >= periods + 3, pgring::log);
        assertThat(pgring.admin("SHOW POOLS")).hasSizeGreaterThan(pools);
        return Footprint.sample(pgring).heapKilobytes();
    }

    private long statsPeriods() {
        return pgring.log().lines().filter(line -> line.contains("stats: ")).count();
    }

    private void start(Pgring.Builder chosen) {
        pgring = chosen.start();
    }

    private Login login() {
        return pgring.login("app").timeout(PATIENCE);
    }

    /** Each runs a query, and stays until the test ends. */
    private List<WireClient> connect(int count, IntFunction<Login> logins) {
        WireClient[] made = new WireClient[count];
        inParallel(THREADS, thread -> {
            for (int i = thread; i < count; i += THREADS) {
                made[i] = logins.apply(i).connect();
                clients.add(made[i]);
                assertThat(made[i].value("select 1")).isEqualTo("1");
            }
            return thread;
        });
        return List.of(made);
    }

    private String scrape() {
        return Io.get(() -> {
            try (InputStream page = metrics().toURL().openStream()) {
                return new String(page.readAllBytes(), UTF_8);
            }
        });
    }

    private URI metrics() {
        return URI.create("http://" + Io.LOOPBACK + ":" + adminPort + "/metrics");
    }

    private static String comment(int length) {
        return " -- " + "x".repeat(length);
    }
}
