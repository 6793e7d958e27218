package pgring.e2e.http;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.testkit.wire.Frontend.bindPortal;
import static pgring.testkit.wire.Frontend.describe;
import static pgring.testkit.wire.Frontend.execute;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import com.sun.net.httpserver.HttpServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import pgring.testkit.Io;
import pgring.testkit.Pgring;
import pgring.testkit.Postgres;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.WireClient;

/** Holders, statistics, the slow-query log, disconnects and spans. Each test has a pool of its own, with one server. */
class QueriesTest {
    private static final String SECRET = "s3cret";
    private static final String SPAN = "00f067aa0ba902b7";
    private static final List<String> EXPORTS = new CopyOnWriteArrayList<>();
    private static final HttpServer COLLECTOR = Io.get(() -> {
        HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/v1/traces", exchange -> {
            try (exchange) {
                EXPORTS.add(exchange.getRequestHeaders().getFirst("X-Key")
                        + new String(exchange.getRequestBody().readAllBytes(), ISO_8859_1));
                exchange.sendResponseHeaders(200, -1);
            }
        });
        server.start();
        return server;
    });
    private static final Postgres POSTGRES = Postgres.builder().start();
    private static final Pgring PGRING = Pgring.builder()
            .shards(2)
            .jvmOptions("-XX:TieredStopAtLevel=1")
            .database("*", POSTGRES.target("postgres"))
            .database("sessions", POSTGRES.target("postgres") + " pool_mode=session")
            .set("pool_mode", "transaction")
            .set("default_pool_size", 1)
            .set("shard_placement", "spread")
            .set("admin_listen", "127.0.0.1:0")
            .set("verbose", 1)
            .set("log_min_duration", "0.05")
            .set("otlp_endpoint", "http://127.0.0.1:" + COLLECTOR.getAddress().getPort())
            .set("otlp_headers", "X-Key=open%20sesame")
            .start();

    private final Api api = new Api(PGRING);

    @AfterAll
    static void stop() {
        PGRING.close();
        POSTGRES.close();
        COLLECTOR.stop(0);
    }

    @Test
    void everyWayToRunAStatementCountsInOneRow() {
        for (String database : List.of("ways", "sessions")) {
            try (WireClient client = PGRING.login(database).connect()) {
                String sql = "select generate_series(1, $1::int)";
                client.query("SELECT generate_series(1,2::int); -- simple").orThrow();
                client.batch(extended(sql, 3)).orThrow();
                client.batch(parse("s", sql), describe("s")).orThrow();
                client.query("select 0").orThrow();
                client.batch(run("s", 4), run("s", 5)).orThrow();
                client.query("select generate_series(1, 1::int) /*" + "x".repeat(100_000) + "*/")
                        .orThrow();
                client.batch(extended(sql + " /*" + "x".repeat(1_100_000) + "*/", 1))
                        .orThrow();
                client.batch(bindPortal("p", "s", 9), extended("select 0"), execute("p", 2), execute("p", 0))
                        .orThrow();

                assertThat(row(database, "select generate_series(?, ?::int)"))
                        .containsEntry("calls", "8")
                        .containsEntry("rows", "25")
                        .containsEntry("errors", "0");
                assertThat(row(database, "select ?")).containsEntry("calls", "2");
                assertThat(rows("QUERIES", database)).hasSize(2);
            }
        }
    }

    @Test
    void anErrorCountsForItsStatementAndNotForThoseThatAreSkipped() {
        try (WireClient client = PGRING.login("errors").connect()) {
            client.query("create table once (a int unique deferrable initially deferred)")
                    .orThrow();
            client.batch(
                    extended("select 1 as before"), extended("select * from missing"), extended("select 1 as after"));
            client.batch(parse("m", "select * from missing"), describe("m"));
            client.batch(extended("insert into once values (1), (1)"));
            client.send(query("copy once from stdin"), Frontend.copyData("2\n3\n"), Frontend.copyDone());
            client.ready().orThrow();

            assertThat(rows("QUERIES", "errors"))
                    .map(row -> row.get("query") + " " + row.get("calls") + " " + row.get("errors"))
                    .containsExactlyInAnyOrder(
                            "create table once(a int unique deferrable initially deferred) 1 0",
                            "select ? as before 1 0",
                            "select * from missing 2 2",
                            "insert into once values (?) 1 1",
                            "copy once from stdin 1 0");
            assertThat(row("errors", "copy once from stdin")).containsEntry("rows", "2");
        }
    }

    @Test
    void theWaitAndTheTimeOfABatchGoToItsWorkAndNotToItsBegin() {
        try (WireClient holder = PGRING.login("times").connect();
                WireClient waiter = PGRING.login("times").connect()) {
            holder.query("begin -- not deferred").orThrow();
            waiter.send(extended("begin"), extended("select pg_sleep(0.1)"), sync());
            eventually(() -> assertThat(rows("POOLS", "times").getFirst()).containsEntry("cl_waiting", "1"));
            holder.query("select pg_sleep(0.06), 1; commit").orThrow();
            waiter.ready().orThrow();

            Map<String, String> work = row("times", "select pg_sleep(?)");
            assertThat(Long.parseLong(work.get("server_p50_us"))).isGreaterThanOrEqualTo(100_000);
            assertThat(Long.parseLong(work.get("wait_us"))).isGreaterThanOrEqualTo(60_000);
            assertThat(row("times", "begin")).containsEntry("calls", "2").containsEntry("wait_us", "0");
            PGRING.awaitLog("rows=1 application=\"\": select pg_sleep(?)\n");
            assertThat(PGRING.log()).containsPattern("times/postgres@\\S+ slow query: wait=\\d+ms server=\\d{3,}ms");
        }
    }

    @Test
    void aHolderIsShownWithItsStateSqlAndBackendAndSoIsItsEnd() {
        try (WireClient client = PGRING.login("held")
                        .parameter("application_name", "export")
                        .connect();
                WireClient locker = PGRING.login("locker").connect()) {
            locker.query("create table locked (a int)").orThrow();
            String pid = client.value("begin; select pg_backend_pid()");
            assertThat(holder("held"))
                    .containsEntry("activity", "idle_in_transaction")
                    .containsEntry("query", "begin; select pg_backend_pid()")
                    .containsEntry("backend_pid", pid)
                    .containsEntry("application_name", "export")
                    .containsEntry("addr", "127.0.0.1");
            assertThat(api.post("/pause?db=held&timeout=1").error())
                    .contains("\"export\" at 127.0.0.1:", "backend " + pid + ", idle in transaction, for ");
            client.query("select 1 / 0");
            assertThat(holder("held")).containsEntry("activity", "idle_in_failed_transaction");
            client.query("rollback; select pg_advisory_lock(7)").orThrow();
            assertThat(holder("held")).containsEntry("activity", "idle").containsEntry("pinned_by", "advisory_lock");

            locker.query("begin; lock locked").orThrow();
            client.send(parse("blocked", "select a from locked where a = 5"), sync());
            eventually(() -> assertThat(api.items("/clients?db=held").getFirst())
                    .containsEntry("activity", "running")
                    .containsEntry("query", "select a from locked where a = ?"));
            assertThat(api.get("/clients?db=held", "Accept", "*/*").body()
                            + api.get("/stats", "Accept", "*/*").body())
                    .contains("running")
                    .doesNotContain("from locked");
            assertThat(api.get("/queries", "Accept", "*/*").status()).isEqualTo(401);

            api.post("/disconnect?id=" + holder("held").get("id")).json();
            assertThat(api.items("/disconnects?db=held"))
                    .anySatisfy(row -> assertThat(row)
                            .containsEntry("application_name", "export")
                            .containsEntry("reason", "terminating connection due to administrator command")
                            .containsEntry("query", "select a from locked where a = ?"));
            assertThat(row("held", "select a from locked where a = ?")).containsEntry("errors", "1");
        }
    }

    @Test
    void noViewLogOrSpanHasAValue() {
        String trace = "5".repeat(32);
        String slowly = ", pg_sleep(0.06)" + comment(trace, "01");
        POSTGRES.sql("create text search configuration " + SECRET + " (copy = simple)");
        try (WireClient client = PGRING.login("values").connect()) {
            client.batch(parse("kept", "select '" + SECRET + "' as kept")).orThrow();
            client.query("select $$" + SECRET + "$$ /* " + SECRET + " */" + slowly)
                    .orThrow();
            client.batch(extended("select $1::text::int as failing" + slowly, SECRET));
            client.query("select 'O'Brien " + SECRET + "'" + slowly);
            client.query("set default_text_search_config = " + SECRET).orThrow();
            String views = PGRING.admin("SHOW PREPARED").toString();
            POSTGRES.sql("drop text search configuration " + SECRET);
            PGRING.admin("RECONNECT values");
            assertThat(client.send(query("select 1")).untilClosed().error().toString())
                    .contains("cannot restore", SECRET);

            for (String view : List.of("QUERIES", "HOLDERS", "DISCONNECTS")) {
                views += PGRING.admin("SHOW " + view);
            }
            eventually(() -> assertThat(String.join("", EXPORTS)).contains("as failing", "22P02"));
            assertThat(views).contains("select ? as kept", "(syntax error)", "cannot restore");
            assertThat(views + api.get("/stats").body() + PGRING.log() + EXPORTS)
                    .doesNotContain(SECRET);
        }
    }

    @Test
    void aSampledTraceGetsSpansAndItsCommentsDefeatNoSharing() {
        String sql = "select current_query() as traced ";
        try (WireClient client = PGRING.login("traces").connect()) {
            client.query(sql + comment("b".repeat(32), "00")).orThrow();
            for (String name : List.of("c", "d")) {
                assertThat(client.batch(parse(name, sql + comment(name.repeat(32), "01")), run(name), run(name))
                                .rows())
                        .allMatch(row -> row.getFirst().contains("traceparent='" + "0".repeat(55) + "'"));
            }
            String quoted = comment("e".repeat(32), "01").replace("'", "");
            assertThat(client.batch(parse("q", "select '" + quoted + "'"), run("q"))
                            .value())
                    .isEqualTo(quoted);
            assertThat(client.value(sql + comment("a".repeat(32), "01"))).contains("a".repeat(32));

            assertThat(client.value("select count(*) from pg_prepared_statements where statement like '%as traced%'"))
                    .isEqualTo("1");
            assertThat(row("traces", "select current_query() as traced")).containsEntry("calls", "6");
            eventually(() -> assertThat(spansOf("a".repeat(32))).containsExactly("pgring wait", "pgring query"));
            assertThat(spansOf("c".repeat(32))).containsExactly("pgring wait", "pgring query");
            assertThat(spansOf("b".repeat(32))).isEmpty();
            assertThat(spansOf("e".repeat(32))).isEmpty();
            assertThat(EXPORTS).allMatch(export -> export.startsWith("open sesame"));
        }
    }

    private static String comment(String trace, String flags) {
        return "/*app='shop',traceparent='00-" + trace + "-" + SPAN + "-" + flags + "'*/";
    }

    /** In OTLP's protobuf a span has its trace's id, its own, its parent's and then its name. */
    private static List<String> spansOf(String trace) {
        return Pattern.compile("(?s)" + bytesOf(trace) + ".{10,16}?" + bytesOf(SPAN) + ".{2,8}?(pgring (?:wait|query))")
                .matcher(String.join("", EXPORTS))
                .results()
                .map(span -> span.group(1))
                .toList();
    }

    private static String bytesOf(String hex) {
        return Pattern.quote(new String(HexFormat.of().parseHex(hex), ISO_8859_1));
    }

    private static Map<String, String> holder(String database) {
        return rows("HOLDERS", database).getFirst();
    }

    private static Map<String, String> row(String database, String sql) {
        List<Map<String, String>> rows = rows("QUERIES", database);
        return rows.stream()
                .filter(row -> row.get("query").equals(sql))
                .findFirst()
                .orElseThrow(() -> new AssertionError("no " + sql + " in " + rows));
    }

    private static List<Map<String, String>> rows(String view, String database) {
        return PGRING.admin("SHOW " + view).stream()
                .filter(row -> database.equals(row.get("database")))
                .toList();
    }
}
