package pgring.e2e.http;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.jr.ob.JSON;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandler;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import pgring.testkit.Io;
import pgring.testkit.Pgring;

/** A client of a running pgring's HTTP API. */
final class Api {
    private static final HttpClient CLIENT = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    private final String origin;

    /** The one that pgring generated. A request bears it unless it has headers of its own. */
    final String token;

    record Answer(int status, String body) {
        Map<String, Object> json() {
            assertThat(status).as(body).isBetween(200, 202);
            return parse(body);
        }

        String error() {
            return status + " " + parse(body).get("error");
        }
    }

    Api(Pgring pgring) {
        pgring.awaitLog("process up");
        origin = pgring.log().replaceFirst("(?s).*HTTP API on (http://[^/]+).*", "$1");
        Path file = Path.of(pgring.log().replaceFirst("(?s).*token for actions is in (\\S+).*", "$1"));
        token = Io.get(() -> Files.readString(file)).strip();
    }

    URI origin() {
        return URI.create(origin);
    }

    static Map<String, Object> parse(String json) {
        return Io.get(() -> JSON.std.mapFrom(json));
    }

    @SuppressWarnings("unchecked")
    static List<Map<String, Object>> rows(Map<String, Object> json, String key) {
        return (List<Map<String, Object>>) json.get(key);
    }

    Answer get(String target, String... headers) {
        return answer(send("GET", target, BodyHandlers.ofString(), headers));
    }

    Answer post(String target, String... headers) {
        return answer(send("POST", target, BodyHandlers.ofString(), headers));
    }

    List<Map<String, Object>> items(String target) {
        return rows(get(target).json(), "items");
    }

    <T> HttpResponse<T> send(String method, String target, BodyHandler<T> body, String... headers) {
        HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(origin + target))
                .method(method, HttpRequest.BodyPublishers.noBody())
                .timeout(Duration.ofSeconds(60));
        request.headers(headers.length > 0 ? headers : new String[] {"Authorization", "Bearer " + token});
        return Io.get(() -> CLIENT.send(request.build(), body));
    }

    private static Answer answer(HttpResponse<String> response) {
        return new Answer(response.statusCode(), response.body());
    }
}
