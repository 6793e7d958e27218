package pgring.e2e.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.cert.Certificate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import pgring.testkit.Certificates;
import pgring.testkit.Io;
import pgring.testkit.Pgring;
import pgring.testkit.Scratch;
import pgring.testkit.wire.Reply;
import pgring.testkit.wire.WireClient;

@Execution(ExecutionMode.CONCURRENT)
class ReloadTest {
    private final Path directory = Scratch.directory("reload");

    @Test
    void anIniFileAppliesWholeOrNotAtAll() {
        try (Pgring pgring = Pgring.builder()
                        .set("auto_reload", 0)
                        .set("default_pool_size", 7)
                        .start();
                WireClient console = pgring.console()) {
            pgring.rewrite(files -> files.set("default_pool_size", 8).set("max_client_conn", "many"));
            assertThat(failedReload(console)).containsPattern("pgring.ini:\\d+.*max_client_conn");

            pgring.rewrite(files -> files.remove("pgbouncer", "max_client_conn")
                    .set("server_tls_ca_file", "{dir}/ca.pem")
                    .file("ca.pem", "not a certificate"));
            assertThat(failedReload(console)).contains("server_tls_ca_file");

            pgring.rewrite(
                    files -> files.remove("pgbouncer", "server_tls_ca_file").set("logfile", "{dir}/missing/log"));
            assertThat(failedReload(console)).contains("cannot open logfile");
            assertThat(setting(pgring, "default_pool_size")).isEqualTo("7");

            pgring.reload(files -> files.remove("pgbouncer", "logfile")
                    .remove("pgbouncer", "default_pool_size")
                    .set("listen_backlog", 5));
            assertThat(setting(pgring, "default_pool_size")).isEqualTo("20");
            pgring.awaitLog("listen_backlog keeps its value until a restart");
            assertThat(pgring.log()).containsOnlyOnce("cannot open logfile");
        }
    }

    @Test
    void hangUpWorksUnderNohupAndReopensTheLogEvenIfTheFileIsBad() throws IOException {
        Path log = directory.resolve("log");
        try (Pgring pgring = Pgring.builder()
                .wrapper("nohup")
                .flags("-q")
                .set("auto_reload", 0)
                .set("logfile", log)
                .start()) {
            pgring.rewrite(files -> files.set("log_format", "json"));
            pgring.signal("HUP");
            await().untilAsserted(() ->
                    assertThat(Io.read(log)).contains("\"level\":\"LOG\",\"message\":\"configuration reloaded\"}"));

            Files.move(log, directory.resolve("log.1"));
            pgring.rewrite(files -> files.set("pool_mode", "sometimes"));
            pgring.signal("HUP");
            await().untilAsserted(() -> assertThat(Io.read(log)).contains("reload failed for a file"));
            assertThat(pgring.log()).isEmpty();
        }
    }

    @Test
    void aSwappedVolumeIsReloadedByItself() throws IOException {
        publish("v1", "default_pool_size = 1\n");
        Files.createSymbolicLink(directory.resolve("pools.ini"), Path.of("..data/pools.ini"));
        try (Pgring pgring = Pgring.builder().ini("""
                [pgbouncer]
                listen_addr = 127.0.0.1
                listen_port = {port}
                unix_socket_dir = {dir}
                auth_type = any
                %%include %s/pools.ini
                """.formatted(directory)).start()) {
            publish("v2", "default_pool_size = 2\n");
            pgring.awaitLog("configuration reloaded");
            assertThat(setting(pgring, "default_pool_size")).isEqualTo("2");
        }
    }

    @Test
    void aKeyThatIsSetWaitsForItsCertificate() {
        var authority = new Certificates();
        Certificates.Identity old = authority.issue("old", "DNS:localhost");
        Certificates.Identity renewed = authority.issue("renewed", "DNS:localhost");
        try (Pgring pgring = Pgring.builder()
                        .set("client_tls_sslmode", "allow")
                        .set("client_tls_key_file", old.key())
                        .set("client_tls_cert_file", old.certificate())
                        .start();
                WireClient console = pgring.console()) {
            Reply first = console.query("SET client_tls_key_file = '" + renewed.key() + "'")
                    .orThrow();
            assertThat(first.ofType('N').getFirst().text()).contains("still using old configuration");
            assertThat(certificateShown(pgring, authority)).isEqualTo(old.parsed());

            Reply second = console.query("SET client_tls_cert_file = '" + renewed.certificate() + "'")
                    .orThrow();
            assertThat(second.ofType('N')).isEmpty();
            assertThat(certificateShown(pgring, authority)).isEqualTo(renewed.parsed());
        }
    }

    private static Certificate certificateShown(Pgring pgring, Certificates authority) {
        try (WireClient client =
                pgring.login("pgbouncer").tls(authority.context()).connect()) {
            return Io.get(() -> client.tlsSession().orElseThrow().getPeerCertificates()[0]);
        }
    }

    /** As the kubelet updates a ConfigMap's volume. */
    private void publish(String version, String text) throws IOException {
        Io.write(Files.createDirectory(directory.resolve(version)).resolve("pools.ini"), text);
        Path link = Files.createSymbolicLink(directory.resolve("..data_tmp"), Path.of(version));
        Files.move(link, directory.resolve("..data"), StandardCopyOption.ATOMIC_MOVE);
    }

    private static String failedReload(WireClient console) {
        return console.query("RELOAD").error().orElseThrow().text();
    }

    private static String setting(Pgring pgring, String key) {
        return pgring.admin("SHOW CONFIG").stream()
                .filter(row -> row.get("key").equals(key))
                .findFirst()
                .orElseThrow()
                .get("value");
    }
}
