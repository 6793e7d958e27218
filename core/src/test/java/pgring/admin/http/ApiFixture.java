package pgring.admin.http;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.jr.ob.JSON;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandler;
import java.net.http.HttpResponse.BodyHandlers;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import pgring.admin.Admin;
import pgring.admin.FakePooler;

/** The HTTP API of a fake pooler on a free loopback port, and a client for it. */
final class ApiFixture implements AutoCloseable {
    final FakePooler pooler;
    private final Path directory = Files.createTempDirectory("pgring-api");
    private final Admin admin;
    private final HttpClient client =
            HttpClient.newBuilder().proxy(HttpClient.Builder.NO_PROXY).build();

    ApiFixture(String... lines) throws IOException {
        pooler = new FakePooler(
                "admin_listen = 127.0.0.1:0", "unix_socket_dir = " + directory, String.join("\n", lines));
        admin = new Admin(pooler);
        admin.start(pooler);
        admin.serveHttpIf(() -> true);
    }

    int port() {
        return admin.httpAddress().getPort();
    }

    /** The file with the generated token, or with {@code .html} the page that links to the dashboard. */
    Path file(String ending) {
        return directory.resolve("pgring." + port() + ending);
    }

    String token() {
        try {
            return Files.readString(file(".token")).strip();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** With the generated token. */
    HttpRequest.Builder request(String method, String target) {
        return anonymous(method, target).header("Authorization", "Bearer " + token());
    }

    private HttpRequest.Builder anonymous(String method, String target) {
        return HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + port() + target))
                .method(method, HttpRequest.BodyPublishers.noBody());
    }

    <T> HttpResponse<T> send(HttpRequest.Builder request, BodyHandler<T> body) {
        return client.sendAsync(request.timeout(Duration.ofSeconds(60)).build(), body)
                .join();
    }

    HttpResponse<String> call(String method, String target) {
        return send(request(method, target), BodyHandlers.ofString());
    }

    /** With only these headers, which are names and values in turn. */
    HttpResponse<String> callWith(String method, String target, String... headers) {
        HttpRequest.Builder request = anonymous(method, target);
        return send(headers.length == 0 ? request : request.headers(headers), BodyHandlers.ofString());
    }

    Map<String, Object> json(String target) throws IOException {
        HttpResponse<String> response = call("GET", target);
        assertThat(response.statusCode()).as(response.body()).isEqualTo(200);
        return JSON.std.mapFrom(response.body());
    }

    @Override
    public void close() throws IOException {
        client.shutdownNow();
        admin.close();
        // This fails if a token was left behind.
        Files.delete(directory);
    }
}
