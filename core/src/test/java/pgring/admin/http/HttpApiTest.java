package pgring.admin.http;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.LIST;
import static org.assertj.core.api.InstanceOfAssertFactories.MAP;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgring.admin.FakePooler;
import pgring.control.ConnectionState;
import pgring.control.PoolId;
import pgring.control.PoolInfo;
import pgring.control.Scope;
import pgring.metrics.PoolCounters;

class HttpApiTest {
    @AutoClose
    private final ApiFixture api = new ApiFixture();

    HttpApiTest() throws IOException {}

    @Test
    void statsSayWhoWaitsAndWhy() throws IOException {
        api.pooler.busy();
        Map<String, Object> stats = api.json("/stats");

        assertThat(stats.get("totals")).asInstanceOf(MAP).containsEntry("clients_waiting", 3);
        assertThat(stats.get("pools"))
                .asInstanceOf(LIST)
                .singleElement(MAP)
                .containsEntry("database", "app")
                .containsEntry("cause", "pinned")
                .containsEntry("failure", null)
                .containsEntry("query_p99_us", 2047);
    }

    @Test
    void clientsComeInPagesWithTheirNamesIntact() throws IOException {
        String name = "\"</script>\n\\é";
        api.pooler.connections = IntStream.rangeClosed(1, 5)
                .mapToObj(id -> FakePooler.connection(id * 10L, ConnectionState.CLIENT_IDLE, name))
                .toList();

        assertThat(api.json("/clients?limit=4")).containsEntry("total", 5).containsEntry("next", 40);
        Map<String, Object> last = api.json("/clients?limit=4&after=40");
        assertThat(last).containsEntry("next", null);
        assertThat(last.get("items")).asInstanceOf(LIST).singleElement(MAP).containsEntry("application_name", name);
        assertThat(api.json("/clients?user=bob")).containsEntry("total", 0);
        assertThat(api.json("/servers")).containsEntry("total", 0);
    }

    @Test
    void poolsComeInPages() throws IOException {
        api.pooler.pools = Stream.of("a", "b", "c")
                .map(user -> PoolInfo.empty(new PoolId("app", user)))
                .toList();

        assertThat(api.json("/pools?limit=2")).containsEntry("total", 3).containsEntry("next", 2);
        assertThat(api.json("/pools?offset=2").get("items"))
                .asInstanceOf(LIST)
                .singleElement(MAP)
                .containsEntry("user", "c");
    }

    @Test
    void theOverviewFindsAnyOfTenThousandPools() throws IOException {
        PoolCounters busy = new PoolCounters();
        busy.onQuery(1);
        api.pooler.pools = IntStream.range(10_000, 20_000)
                .mapToObj(i -> FakePooler.pool(
                        new PoolId("app", "u" + i),
                        Map.of(ConnectionState.CLIENT_IDLE, i == 15_000 ? 9 : 1),
                        i == 19_999 ? busy : new PoolCounters()))
                .toList();
        api.pooler.pauses.add(new Scope("app", "u19000"));

        assertThat(users("limit=3")).containsExactly("u10000", "u19000", "u19999");
        assertThat(users("sort=clients&limit=2")).containsExactly("u15000", "u10000");
        assertThat(users("sort=name&offset=9999")).containsExactly("u19999");
        assertThat(users("search=U1234&limit=2&offset=2")).containsExactly("u12342", "u12343");
        assertThat(api.json("/stats?search=u1234")).containsEntry("pool_matches", 10);
    }

    private List<String> users(String parameters) throws IOException {
        return ((List<?>) api.json("/stats?" + parameters).get("pools"))
                .stream().map(pool -> (String) ((Map<?, ?>) pool).get("user")).toList();
    }

    @ParameterizedTest
    @CsvSource({
        "GET, /stats?sort=size, 400, must be one of",
        "POST, /disconnect, 400, is required",
        "POST, /cancel?id=2, 404, client not found",
        "GET, /nope, 404, no such path: /nope",
        "GET, /assets/../../Admin.class, 404, no such path",
        "GET, /pause, 405, /pause takes POST",
        "GET, /clients?limit=1001, 400, 'from 1 to 1000'",
        "GET, /debug/profile?seconds=-1, 400, 'from 1 to 300'",
        "POST, /pause?database=app, 400, unknown parameter",
        "POST, /pause?db=, 400, is empty",
        "POST, /pause?db=app&db=other, 400, given twice",
        "POST, /pause?db=nope, 404, no such database: nope",
        "POST, /resume?db=app&user=alice, 409, user alice of database app is not paused"
    })
    void aRefusalIsJsonThatNamesTheCause(String method, String target, int status, String cause) {
        HttpResponse<String> response = api.call(method, target);

        assertThat(response.statusCode()).isEqualTo(status);
        assertThat(response.body()).startsWith("{\"error\":").contains(cause);
        assertThat(api.pooler.pauses).isEmpty();
    }

    @Test
    void parametersInTheBodyDoNotPauseEverything() {
        var request = api.request("POST", "/pause").POST(BodyPublishers.ofString("db=app"));

        assertThat(api.send(request, BodyHandlers.ofString()).statusCode()).isEqualTo(400);
        assertThat(api.pooler.pauses).isEmpty();
    }

    @Test
    void thePostsAreTheConsolesCommands() {
        assertThat(api.call("POST", "/pause?db=app&user=alice").statusCode()).isEqualTo(200);
        assertThat(api.pooler.pauses).containsExactly(new Scope("app", "alice"));
        assertThat(api.call("POST", "/resume?db=app&user=alice").statusCode()).isEqualTo(200);
        assertThat(api.call("POST", "/reload").statusCode()).isEqualTo(200);
        assertThat(api.call("POST", "/drain").statusCode()).isEqualTo(202);

        assertThat(api.pooler.commands).containsExactly("reload", "shutdown WAIT_FOR_CLIENTS");
        assertThat(api.call("GET", "/readyz").body()).contains("draining");
        assertThat(api.call("GET", "/readyz/pooler").body()).contains("draining");
    }

    @Test
    void aPauseThatTimesOutIsUndoneAndNamesWhoHeldItUp() {
        api.pooler.setServers(2);
        api.pooler.holders = List.of(FakePooler.connection(7, ConnectionState.CLIENT_ACTIVE, "export"));
        HttpResponse<String> response = api.call("POST", "/pause?timeout=1");

        assertThat(response.statusCode()).isEqualTo(504);
        assertThat(response.body())
                .contains(
                        "PAUSE timed out with 2 servers still open, held by client 7 (\\\"export\\\" at 127.0.0.1:40000, for 0 s), so the pause was undone");
        assertThat(api.pooler.pauses).isEmpty();
    }

    @Test
    void healthFailsWhenAShardIsStuck() {
        api.pooler.stuck = true;

        assertThat(api.call("HEAD", "/healthz").statusCode()).isEqualTo(503);
    }

    @Test
    void readinessFollowsTheServerWithoutAnyClient() throws IOException {
        try (ServerSocket postgres = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
                ApiFixture own =
                        new ApiFixture("[databases]", "app = host=127.0.0.1 port=" + postgres.getLocalPort())) {
            await().until(() -> own.call("GET", "/readyz").statusCode() == 200);

            postgres.close();
            await().until(() -> own.call("GET", "/readyz").body().contains("no PostgreSQL server can be reached"));

            assertThat(own.call("GET", "/readyz/pooler").statusCode()).isEqualTo(200);

            own.call("POST", "/pause");
            assertThat(own.call("GET", "/readyz").statusCode()).isEqualTo(200);
        }
    }

    @Test
    void eventStreamsCarryTheOverviewAndAreLimited() {
        List<HttpResponse<Stream<String>>> streams = Stream.generate(
                        () -> api.send(api.request("GET", "/events"), BodyHandlers.ofLines()))
                .limit(EventStreams.MAX_STREAMS)
                .toList();

        assertThat(api.call("GET", "/events").statusCode()).isEqualTo(429);
        assertThat(streams.getFirst().body().findFirst().orElseThrow()).startsWith("data: {\"version\":\"pgring 9.9\"");
    }

    @Test
    void aProfileHoldsNothingOfTheEnvironment(@TempDir Path directory) throws IOException {
        Path file = directory.resolve("profile.jfr");
        api.send(api.request("GET", "/debug/profile?seconds=1"), BodyHandlers.ofFile(file));

        assertThat(RecordingFile.readAllEvents(file))
                .map(event -> event.getEventType().getName())
                .isNotEmpty()
                .noneMatch(name -> name.contains("Initial") || name.contains("JVMInformation"));
    }

    @Test
    void everyFileThatTheDashboardNamesIsServed() {
        Pattern reference = Pattern.compile("\"(?:assets|\\.)/([\\w.]+)\"");
        Set<String> named = new TreeSet<>(Set.of("/"));
        for (String path : Assets.paths()) {
            HttpResponse<String> file = api.call("GET", path);
            assertThat(file.statusCode()).as(path).isEqualTo(200);
            reference.matcher(file.body()).results().forEach(match -> named.add("/assets/" + match.group(1)));
        }

        assertThat(named).containsExactlyInAnyOrderElementsOf(Assets.paths());
    }
}
