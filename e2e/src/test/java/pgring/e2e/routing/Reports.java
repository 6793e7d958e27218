package pgring.e2e.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventuallyEquals;

import java.net.Proxy;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgring.e2e.rig.Site;
import pgring.testkit.Io;
import pgring.testkit.Postgres;

/** What the console and the metrics say about one site. */
final class Reports {
    private Reports() {}

    /** SHOW ROUTES, by target and reason. */
    static Map<String, Integer> routes(Site site) {
        return site.show("ROUTES").stream()
                .collect(Collectors.toMap(
                        row -> row.get("target") + " " + row.get("reason"),
                        row -> Integer.parseInt(row.get("total")),
                        Integer::sum));
    }

    static Map<String, String> replica(Site site, Postgres replica) {
        return row(site, "REPLICAS", "port", Integer.toString(replica.port()));
    }

    static void awaitState(Site site, Postgres replica, String state) {
        eventuallyEquals(state, () -> replica(site, replica).get("state"));
    }

    static Map<String, String> route(Site site, String application) {
        return row(site, "BACKPRESSURE", "application_name", application);
    }

    /** The value of the site's one sample of this metric whose labels hold all of the texts. It may be a moment old. */
    static double metric(Site site, String name, String... labels) {
        List<String> samples = get(site, "/metrics")
                .lines()
                .filter(line -> line.startsWith(name + "{") && line.contains("database=\"" + site.name() + "\""))
                .filter(line -> Stream.of(labels).allMatch(line::contains))
                .toList();
        assertThat(samples).as("samples of %s", name).hasSize(1);
        return Double.parseDouble(samples.getFirst().replaceFirst(".* ", ""));
    }

    /** A page of the HTTP API. */
    static String get(Site site, String path) {
        site.pgring().awaitLog("HTTP API on");
        site.pgring().awaitLog("process up");
        String origin = site.pgring().log().replaceFirst("(?s).*?HTTP API on (http://[^/]+).*", "$1");
        return Io.get(() -> {
            try (var page = URI.create(origin + path)
                    .toURL()
                    .openConnection(Proxy.NO_PROXY)
                    .getInputStream()) {
                return new String(page.readAllBytes(), StandardCharsets.UTF_8);
            }
        });
    }

    private static Map<String, String> row(Site site, String view, String column, String value) {
        return site.show(view).stream()
                .filter(row -> value.equals(row.get(column)))
                .findFirst()
                .orElse(Map.of());
    }
}
