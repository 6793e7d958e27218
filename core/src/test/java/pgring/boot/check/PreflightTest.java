package pgring.boot.check;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgring.config.Config;
import pgring.config.ConfigSource;
import pgring.tls.CertificateInfo;

class PreflightTest {
    private static final Instant NOW = Instant.parse("2026-06-01T00:00:00Z");

    private final Report report = new Report();

    @Test
    void aBadFileIsTheOnlyFinding(@TempDir Path directory) throws IOException {
        Path ini = Files.writeString(directory.resolve("a.ini"), "[pgbouncer]\npool_mod = session\n");
        Report found = Preflight.run(ConfigSource.of(ini), true, null, null);
        assertThat(found.passes(false)).isFalse();
        assertThat(found.text()).contains("a.ini:2", "pool_mode", "errors: 1, warnings: 0");
    }

    @Test
    void certificatesAreJudgedByTheirDates() {
        Preflight.dates(certificate("CN=fine", -1, 31), NOW, report);
        Preflight.dates(certificate("CN=soon", -1, 29), NOW, report);
        assertThat(report.passes(false)).isTrue();
        assertThat(report.passes(true)).isFalse();
        Preflight.dates(certificate("CN=gone", -9, -1), NOW, report);
        Preflight.dates(certificate("CN=early", 1, 99), NOW, report);

        assertThat(report.text())
                .containsPattern("ok .*fine")
                .containsPattern("warning .*soon.* expires on 2026-06-30")
                .containsPattern("error .*gone.* expired")
                .containsPattern("error .*early.* not valid before");
    }

    @Test
    void secretsThatCannotWorkOrThatOthersCanReadAreNamed(@TempDir Path directory) throws IOException {
        Path users = Files.writeString(directory.resolve("users"), """
                "old" "md5%s"
                "cut" "SCRAM-SHA-256$4096:hunter2"
                """.formatted("0".repeat(32)));
        Files.setPosixFilePermissions(users, PosixFilePermissions.fromString("rw-r--r--"));
        Path ini = Files.writeString(
                directory.resolve("a.ini"), "[pgbouncer]\nauth_type = scram-sha-256\nauth_file = " + users);

        SecretChecks.run(ConfigSource.of(ini).load(), report);

        assertThat(report.text())
                .contains("scram-sha-256: old", "plain password: cut", "chmod o-r " + users)
                .doesNotContain("hunter2");
    }

    @Test
    void trustIsAWarningOnlyBeyondLoopback() {
        SecretChecks.run(Config.parse("[pgbouncer]\nauth_type = any\nlisten_addr = 127.0.0.1", ""), report);
        assertThat(report.passes(true)).isTrue();
        SecretChecks.run(Config.parse("[pgbouncer]\nauth_type = any\nlisten_addr = *", ""), report);
        assertThat(report.text()).contains("admits the network without a password");
    }

    @Test
    void aShortBacklogNamesWhicheverLimitIsAtFault() {
        HostChecks.backlog(Config.parse("[pgbouncer]\nmax_client_conn = 1000", ""), 128, report);
        HostChecks.backlog(Config.parse("[pgbouncer]\nmax_client_conn = 1000\nlisten_backlog = 10", ""), 4096, report);
        assertThat(report.text()).contains("sysctl -w net.core.somaxconn=1000", "remove listen_backlog");
    }

    @Test
    void tooFewDescriptorsAreAnError() {
        Config config = Config.parse("[pgbouncer]\nmax_client_conn = 2147483647", "");
        HostChecks.descriptors(config, 1024, report);
        assertThat(report.text()).containsPattern("error +descriptors +the limit is 1024.* 2147483711");
    }

    private static CertificateInfo certificate(String subject, int fromDays, int toDays) {
        return new CertificateInfo(
                "client_tls_cert_file",
                Path.of("cert.pem"),
                subject,
                NOW.plus(Duration.ofDays(fromDays)),
                NOW.plus(Duration.ofDays(toDays)));
    }
}
