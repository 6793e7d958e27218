package pgring.e2e.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import pgring.testkit.Command;
import pgring.testkit.Io;
import pgring.testkit.Pgring;
import pgring.testkit.Scratch;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

@Execution(ExecutionMode.CONCURRENT)
class StartUpTest {
    private final Path directory = Scratch.directory("start");

    @Test
    void wrongUsageIsNamedWithoutRepeatingAPassword() {
        Command.Result result = Launcher.run("a.ini", "postgres://user:hunter2@host/db");
        assertThat(result.status()).isEqualTo(2);
        assertThat(result.output()).contains("Unmatched argument", "--help").doesNotContain("hunter2");
        assertThat(Launcher.run().output()).contains("expected an ini file or a PostgreSQL URL");
    }

    @Test
    void theLaunchersClassArchiveFitsTheJarAndTheJvm() {
        assertThat(Launcher.run(Map.of("PGRING_JAVA_OPTS", "-Xlog:class+load"), "--version")
                        .output()
                        .lines())
                .filteredOn(line -> line.matches(".* (pgring.boot.Main|picocli.CommandLine) source: .*"))
                .hasSize(2)
                .allMatch(line -> line.endsWith("shared objects file"));
    }

    @Test
    void aBadFileStopsTheStartWithFileLineAndCauseEvenWhenQuiet() {
        assertThat(refusal(Pgring.builder().flags("-q").ini("[pgbouncer]\npool_mod = session\n")))
                .contains("FATAL", "pgring.ini:2", "pool_mode")
                .hasLineCount(1);
    }

    @Test
    void aTakenPortStopsTheStartAndLeavesNoFiles() throws IOException {
        try (var taken = new ServerSocket(0, 1, InetAddress.ofLiteral(Io.LOOPBACK))) {
            assertThat(refusal(Pgring.builder()
                            .port(taken.getLocalPort())
                            .set("unix_socket_dir", directory)
                            .set("pidfile", directory.resolve("pid"))))
                    .contains("cannot listen on 127.0.0.1:" + taken.getLocalPort(), "in use");
        }
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void aPassedDescriptorThatDoesNotListenStopsTheStart() {
        assertThat(refusal(Pgring.builder()
                        .wrapper("sh", "-c", "LISTEN_PID=$$ LISTEN_FDS=1 exec \"$@\" 3</dev/null", "sh")))
                .contains("cannot use the sockets from systemd: descriptor 3");
    }

    @ParameterizedTest
    @FieldSource("pgring.testkit.Pgring#ENGINES")
    void takesOverTheFilesOfAKilledInstanceButNotOfALiveOne(String engine) throws IOException {
        Pgring.Builder builder = Pgring.builder()
                .engine(engine)
                .set("listen_addr", "127.0.0.1, localhost")
                .set("unix_socket_dir", directory)
                .set("unix_socket_mode", "0660")
                .set("pidfile", directory.resolve("pid"));
        try (Pgring first = builder.start()) {
            Path socket = directory.resolve(".s.PGSQL." + first.port());
            assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(socket)))
                    .isEqualTo("rw-rw----");
            assertThat(refusal(builder)).contains("names process " + first.pid());
            assertThat(refusal(builder.set("pidfile", directory.resolve("other"))))
                    .contains("it is in use");
            assertThat(socket).exists();
        }
        try (Pgring second = builder.set("pidfile", directory.resolve("pid")).launch()) {
            // The port is no sign of it: the kernel keeps a killed process's ring, and so its listeners, for a moment.
            second.awaitLog("process up");
            assertThat(directory.resolve("pid")).hasContent(Long.toString(second.pid()));
            try (WireClient console = second.login("pgbouncer").unix(directory).connect()) {
                assertThat(console.query("SHOW RUNTIME").rows()).contains(List.of("engine", engine));
            }
            second.signal("QUIT");
            assertThat(second.awaitExit().status()).isZero();
            assertThat(second.log().lines()).allMatch(line -> line.matches("\\S+ \\S+ \\S+ \\[\\d+] (LOG|WARNING) .*"));
        }
        assertThat(directory).isEmptyDirectory();
    }

    @Test
    void flagsOutrankTheEnvironmentWhichOutranksTheFile() {
        try (Pgring pgring = Pgring.builder()
                .set("default_pool_size", 1)
                .set("max_client_conn", 1)
                .environment("PGRING_DEFAULT_POOL_SIZE", "2")
                .environment("PGRING_MAX_CLIENT_CONN", "2")
                .flags("--set", "max_client_conn=3000")
                .shards(3)
                .wrapper("sh", "-c", "ulimit -n 500; exec \"$@\"", "sh")
                .start()) {
            assertThat(pgring.admin("SHOW CONFIG"))
                    .map(row -> row.get("key") + "=" + row.get("value"))
                    .contains("default_pool_size=2", "max_client_conn=3000", "shards=3");
            pgring.awaitLog("WARNING kernel file descriptor limit: 500; max_client_conn: 3000");
            assertThat(Launcher.run("-V").output())
                    .startsWith(pgring.admin("SHOW VERSION").getFirst().get("version") + "\n");
        }
    }

    @Test
    void aDaemonOutlivesItsCommandAndRunsAsTheGivenAccount() throws IOException {
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxrwxrwx"));
        String self = System.getProperty("user.name");
        String account = self.equals("root") ? "nobody" : self;
        Path pidFile = directory.resolve("pid");
        int port = Io.freePort();
        try (Pgring command = Pgring.builder()
                .port(port)
                .flags("-d", "-u", account)
                .set("unix_socket_dir", directory)
                .set("pidfile", pidFile)
                .set("logfile", directory.resolve("log"))
                .launch()) {
            assertThat(command.awaitExit()).isEqualTo(new Command.Result(0, ""));
            ProcessHandle daemon =
                    ProcessHandle.of(Long.parseLong(Io.read(pidFile).strip())).orElseThrow();
            try (WireClient console = Login.to(port).database("pgbouncer").connect()) {
                assertThat(console.value("SHOW VERSION")).startsWith("pgring ");
                assertThat(Files.getOwner(pidFile).getName()).isEqualTo(account);
                daemon.destroy();
                await().until(() -> !Files.exists(pidFile));
            } finally {
                daemon.destroyForcibly();
            }
        }
    }

    @Test
    void aDaemonThatCannotStartSaysSoAndFails() {
        assertThat(refusal(Pgring.builder()
                        .flags("-d")
                        .set("pidfile", "{dir}/missing/pid")
                        .set("logfile", "{dir}/log")))
                .contains("FATAL cannot use pidfile", "No such file or directory");
    }

    private static String refusal(Pgring.Builder builder) {
        try (Pgring pgring = builder.launch()) {
            Command.Result result = pgring.awaitExit();
            assertThat(result.status()).as(result.output()).isEqualTo(1);
            assertThat(result.output()).doesNotContain("Exception");
            return result.output();
        }
    }
}
