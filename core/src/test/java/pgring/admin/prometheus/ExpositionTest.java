package pgring.admin.prometheus;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgring.admin.FakePooler;
import pgring.admin.ops.Observer;
import pgring.control.PoolId;
import pgring.control.PoolInfo;
import pgring.control.RouteInfo;
import pgring.metrics.PoolCounters;

class ExpositionTest {
    private static final Path ROOT = Path.of(System.getProperty("pgring.root"));
    private static final Pattern METRIC = Pattern.compile("\\b(pgring|jvm|process)_[a-z_]*[a-z]\\b");
    private static final String APP = "database=\"app\",user=\"alice\"";

    private final FakePooler pooler = new FakePooler().busy();
    private final Observer observer = new Observer(pooler);
    private final Exposition exposition = new Exposition(observer);

    ExpositionTest() {
        observer.attach(pooler);
    }

    @Test
    void aPoolHasCountersGaugesAndHistograms() throws IOException {
        assertThat(scrape())
                .contains(
                        "pgring_transactions_total{" + APP + "} 1.0",
                        "pgring_clients{database=\"app\",state=\"waiting\",user=\"alice\"} 3.0",
                        "pgring_errors_total{database=\"app\",sqlstate=\"40001\",user=\"alice\"} 1.0",
                        "pgring_wait_duration_seconds_bucket{" + APP + ",le=\"0.0025\"} 0",
                        "pgring_wait_duration_seconds_bucket{" + APP + ",le=\"0.005\"} 1",
                        "pgring_wait_duration_seconds_sum{" + APP + "} 0.004",
                        "pgring_replica_lag_seconds{database=\"app\",replica=\"r1:5432\"} 0.007");
    }

    @Test
    void namesStayText() throws IOException {
        pooler.pools = List.of(PoolInfo.empty(new PoolId("app", "x\"} 1\nfake{a=\"\\")));

        assertThat(scrape()).contains("pgring_pool_size{database=\"app\",user=\"x\\\"} 1\\nfake{a=\\\"\\\\\"} 0.0");
    }

    @Test
    void noTwoSeriesReadTheSame() throws IOException {
        PoolCounters one = new PoolCounters();
        one.onQuery(1);
        String tooLong = "n".repeat(300);
        pooler.replicas = List.of(pooler.replicas.getFirst(), pooler.replicas.getFirst());
        pooler.pools = Stream.of("a?", "a\ud800", "a\udc00", tooLong + 1, tooLong + 2)
                .map(user -> FakePooler.pool(new PoolId("app", user), Map.of(), one))
                .toList();

        List<String> lines = scrape();
        assertThat(lines)
                .filteredOn(line -> !line.startsWith("#"))
                .map(line -> line.substring(0, line.lastIndexOf(' ')))
                .doesNotHaveDuplicates();
        assertThat(lines)
                .contains(
                        "pgring_replica_healthy{database=\"app\",replica=\"r1:5432\"} 1.0",
                        "pgring_queries_total{database=\"app\",user=\"a?\"} 3.0");
    }

    @Test
    void poolsBeyondTheLimitShareCountersThatNeverFall() throws IOException {
        PoolCounters one = new PoolCounters();
        one.onQuery(1);
        pooler.pools = IntStream.range(0, Exposition.MAX_POOLS + 5)
                .mapToObj(i -> FakePooler.pool(new PoolId("app", "u" + i), Map.of(), one))
                .toList();
        String others = "pgring_queries_total{database=\"(other)\",user=\"\"} 5.0";
        assertThat(scrape())
                .filteredOn(line -> line.startsWith("pgring_queries_total"))
                .hasSize(Exposition.MAX_POOLS + 1)
                .contains(others);

        pooler.pools = pooler.pools.subList(0, Exposition.MAX_POOLS + 2);
        assertThat(scrape()).contains(others);
    }

    @Test
    void inventedApplicationNamesAreBounded() throws IOException {
        pooler.routes = IntStream.range(0, 1000)
                .mapToObj(i -> new RouteInfo(FakePooler.APP, "pod-" + i, 0, 1, 0, 0))
                .toList();

        assertThat(scrape())
                .filteredOn(line -> line.startsWith("pgring_route_waiting"))
                .hasSize(Exposition.MAX_ROUTES);
    }

    @ParameterizedTest
    @ValueSource(strings = {"dist/monitoring/alerts.yml", "dist/monitoring/grafana-dashboard.json"})
    void everyMetricThatAShippedFileNamesExists(String file) throws IOException {
        Set<String> named = metricsIn(Files.readString(ROOT.resolve(file)));

        assertThat(named).hasSizeGreaterThan(10).isSubsetOf(metricsIn(String.join("\n", scrape())));
    }

    @Test
    void theManualListsExactlyTheMetricsThatExist() throws IOException {
        String families =
                scrape().stream().filter(line -> line.startsWith("# TYPE")).collect(Collectors.joining("\n"));

        assertThat(metricsIn(Files.readString(ROOT.resolve("docs/monitoring.md"))))
                .isEqualTo(metricsIn(families));
    }

    private static Set<String> metricsIn(String text) {
        return METRIC.matcher(text).results().map(MatchResult::group).collect(Collectors.toCollection(TreeSet::new));
    }

    private List<String> scrape() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        exposition.write(pooler.snapshot(), bytes);
        return bytes.toString(UTF_8).lines().toList();
    }
}
