package pgring.admin.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.attribute.PosixFilePermission.OWNER_READ;
import static java.nio.file.attribute.PosixFilePermission.OWNER_WRITE;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class GuardTest {
    private static final String TOKEN = "a-long-enough-test-token";

    @AutoClose
    private final ApiFixture api = new ApiFixture();

    GuardTest() throws IOException {}

    @ParameterizedTest
    @CsvSource({
        "GET, /stats",
        "GET, /pools",
        "GET, /clients",
        "GET, /servers",
        "GET, /events",
        "GET, /metrics",
        "GET, /debug/profile",
        "POST, /pause",
        "POST, /resume",
        "POST, /cancel?id=1",
        "POST, /disconnect?id=1",
        "POST, /reload",
        "POST, /drain"
    })
    void aPathWithDataOrEffectsNeedsTheTokenAndTheSameOrigin(String method, String path) {
        assertThat(status(method, path, "Origin", "http://elsewhere.test")).isEqualTo(403);
        assertThat(status(method, path, "Origin", "null")).isEqualTo(403);
        assertThat(status(method, path, "Sec-Fetch-Site", "same-site")).isEqualTo(403);

        api.pooler.set("admin_token", TOKEN);
        assertThat(status(method, path)).isEqualTo(401);
        assertThat(status(method, path, "Authorization", "Bearer " + TOKEN + "x"))
                .isEqualTo(401);
        assertThat(api.pooler.commands).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({
        "GET, /debug/profile",
        "POST, /pause",
        "POST, /resume",
        "POST, /cancel?id=1",
        "POST, /disconnect?id=1",
        "POST, /reload",
        "POST, /drain"
    })
    void anActionNeedsATokenEvenIfNoneIsConfigured(String method, String path) {
        assertThat(status(method, path)).isEqualTo(401);
        assertThat(status(method, path, "Authorization", "Bearer ")).isEqualTo(401);
        assertThat(api.pooler.commands).isEmpty();
        assertThat(api.pooler.pauses).isEmpty();
    }

    @Test
    void theGeneratedTokenIsPrivateAndYieldsToAConfiguredOne() throws IOException {
        String generated = api.token();
        assertThat(api.file(".html")).content().contains("http://127.0.0.1:" + api.port() + "/#token=" + generated);
        for (String ending : List.of(".token", ".html")) {
            assertThat(Files.getPosixFilePermissions(api.file(ending))).containsOnly(OWNER_READ, OWNER_WRITE);
        }

        api.pooler.set("admin_token", TOKEN);
        assertThat(status("POST", "/reload", "Authorization", "Bearer " + generated))
                .isEqualTo(401);
        assertThat(api.file(".token")).doesNotExist();

        api.pooler.set("admin_token", "");
        assertThat(status("POST", "/reload")).isEqualTo(401);
        assertThat(api.token()).isNotEqualTo(generated);
        assertThat(api.call("POST", "/reload").statusCode()).isEqualTo(200);
    }

    @Test
    void aLinkInTheTokensPlaceIsNotFollowed(@TempDir Path elsewhere) throws IOException {
        Path other = Files.writeString(elsewhere.resolve("other"), "untouched");
        api.pooler.set("admin_token", TOKEN);
        status("GET", "/stats");
        Files.createSymbolicLink(api.file(".token"), other);

        api.pooler.set("admin_token", "");
        status("GET", "/stats");
        assertThat(other).hasContent("untouched");
        assertThat(api.call("POST", "/reload").statusCode()).isEqualTo(200);
    }

    @Test
    void theTokenOpensTheApiAndProbesNeedNone() {
        api.pooler.set("admin_token", TOKEN);

        assertThat(status("GET", "/stats", "Authorization", "bearer " + TOKEN)).isEqualTo(200);
        assertThat(status("GET", "/healthz")).isEqualTo(200);
        assertThat(status("GET", "/")).isEqualTo(200);
    }

    @Test
    void theDashboardsOwnOriginIsAdmitted() {
        String origin = "http://127.0.0.1:" + api.port();

        assertThat(status("POST", "/reload", "Origin", origin, "Authorization", "Bearer " + api.token()))
                .isEqualTo(200);
    }

    @ParameterizedTest
    @CsvSource({"localhost:9930, 200", "[::1], 200", "rebound.test:9930, 403", "127.0.0.1.rebound.test, 403"})
    void withoutATokenTheHostMustBeLoopback(String host, int status) throws IOException {
        try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), api.port())) {
            socket.getOutputStream().write(("GET /pools HTTP/1.1\r\nHost: " + host + "\r\n\r\n").getBytes(UTF_8));

            assertThat(new String(socket.getInputStream().readNBytes(12), UTF_8))
                    .isEqualTo("HTTP/1.1 " + status);
        }
    }

    @Test
    void readOnlyTurnsOffPostsAndProfiling() {
        api.pooler.set("admin_read_only", "1");

        assertThat(api.call("POST", "/reload").body()).contains("admin_read_only");
        assertThat(api.call("GET", "/debug/profile").statusCode()).isEqualTo(403);
        assertThat(status("GET", "/metrics")).isEqualTo(200);
    }

    private int status(String method, String path, String... headers) {
        return api.callWith(method, path, headers).statusCode();
    }
}
