package pgring.e2e.upgrade;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static pgring.e2e.rig.Checks.eventually;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import pgring.testkit.Command;
import pgring.testkit.Io;
import pgring.testkit.Pgring;
import pgring.testkit.Scratch;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** Who may take over, from whom, and how systemd hears of it. */
class UpgradeProcessTest {
    private static final Path SAMPLE =
            Path.of(System.getProperty("pgring.root"), "e2e/src/test/resources/upgrade/version-1.bin");

    @Test
    void aNewProcessThatCouldNotServeLeavesEverythingAsItWas() {
        try (Lineage lineage = new Lineage("io_uring", _ -> {})) {
            WireClient client = lineage.connect(lineage.login());
            client.value("select 1");

            assertFails(lineage.beginUpgrade("--set", "pool_mode=sometimes"), "pool_mode");
            lineage.first.rewrite(files -> files.database("app", "host=127.0.0.1 port=" + Io.freePort()));
            assertFails(lineage.beginUpgrade(), "cannot log in where the old one has servers");

            assertThat(client.value("select 2")).isEqualTo("2");
            assertThat(lineage.connect(lineage.login().unix(lineage.first.directory()))
                            .value("select 3"))
                    .isEqualTo("3");
            assertThat(lineage.pidInFile()).isEqualTo(lineage.first.pid());
        }
    }

    @Test
    void anotherAccountIsRefused() throws IOException {
        assumeTrue(System.getProperty("user.name").equals("root"), "only root can act as a second account");
        try (Lineage lineage = new Lineage("io_uring", _ -> {})) {
            lineage.first.awaitLog("process up");
            String answer = Command.run("python3", "-c", """
                    import os, socket, sys
                    name = next(line.split()[-1] for line in open("/proc/net/unix") if sys.argv[1] in line)
                    os.setuid(65534)
                    s = socket.socket(socket.AF_UNIX)
                    s.connect("\\0" + name[1:])
                    print(socket.recv_fds(s, 4096, 8)[:2])
                    """, socketPrefix(lineage.first));

            assertThat(answer)
                    .contains("only pgring's own account may take over")
                    .endsWith(", [])\n");
        }
    }

    @Test
    void aServiceWithASocketUnitStartsItsOwnSuccessorAndNamesItTheMainProcess() {
        Path notify = Scratch.directory("notify").resolve("socket");
        try (Command systemd = Command.start(List.of("python3", "-uc", """
                import socket, sys
                s = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
                s.bind(sys.argv[1])
                while True:
                    print(s.recv(200).decode())
                """, notify.toString()))) {
            eventually(() -> assertThat(notify).exists());
            try (Lineage lineage = new Lineage(
                    "nio",
                    files -> files.environment("NOTIFY_SOCKET", notify.toString())
                            .set("listen_addr", "")
                            .wrapper("python3", "-c", """
                            import os, socket, sys
                            tcp = socket.create_server(("127.0.0.1", {port}))
                            unix = socket.socket(socket.AF_UNIX)
                            unix.bind("{dir}/.s.PGSQL.{port}")
                            unix.listen()
                            assert (tcp.fileno(), unix.fileno()) == (3, 4)
                            tcp.set_inheritable(True)
                            unix.set_inheritable(True)
                            os.environ.update(LISTEN_FDS="2", LISTEN_PID=str(os.getpid()))
                            os.execv(sys.argv[1], sys.argv[1:])
                            """))) {
                WireClient client = lineage.connect(lineage.login());
                client.value("set work_mem = '7MB'");
                lineage.first.awaitLog("process up");
                lineage.first.rewrite(files -> files.set("engine", "io_uring"));

                Command.Result asked = lineage.beginUpgrade().await();

                ProcessHandle successor = ProcessHandle.of(lineage.pidInFile()).orElseThrow();
                try {
                    assertThat(asked.status()).as(lineage.logs()).isZero();
                    assertThat(asked.output()).contains("process " + successor.pid());
                    assertThat(lineage.first.awaitExit().status()).isZero();
                    eventually(() -> assertThat(systemd.output())
                            .contains("MAINPID=" + successor.pid())
                            .doesNotContain("STOPPING"));
                    assertThat(client.value("show work_mem")).isEqualTo("7MB");
                    assertThat(lineage.connect(lineage.login()).value("select 1"))
                            .isEqualTo("1");
                    lineage.first.admin("SHOW RUNTIME");
                } finally {
                    successor.destroyForcibly();
                }
            }
        }
    }

    /** The sample is all that a process of version 1 sent for one client. It never changes. */
    @Test
    void aClientIsTakenOverFromAProcessOfVersion1() throws IOException {
        try (Lineage lineage = new Lineage("io_uring", _ -> {})) {
            lineage.first.signal("QUIT");
            lineage.first.awaitExit();
            assertFails(lineage.beginUpgrade(), "start without -R");
            int port = Io.freePort();
            try (Command old = Command.start(
                    List.of("python3", "-uc", """
                    import socket, struct, sys
                    door = socket.create_server(("127.0.0.1", int(sys.argv[3])))
                    upgrades = socket.socket(socket.AF_UNIX)
                    upgrades.bind("\\0" + sys.argv[1] + "1")
                    upgrades.listen()
                    print("listening")
                    client = door.accept()[0]
                    line = upgrades.accept()[0]
                    with open(sys.argv[2], "rb") as sample:
                        while header := sample.read(4):
                            record = sample.read(struct.unpack(">i", header)[0])
                            passed = [door] if b"OFFER" in record else [client] if b"CLIENT" in record else []
                            socket.send_fds(line, [header + record], [each.fileno() for each in passed])
                    while line.recv(4096):
                        pass
                    """, socketPrefix(lineage.first), SAMPLE.toString(), "" + port))) {
                eventually(() -> assertThat(old.output()).contains("listening"));
                try (WireClient client = Login.to(port).open()) {
                    lineage.upgrade();

                    assertThat(client.batch(Frontend.run("")).value()).isEqualTo("unnamed");
                    assertThat(client.batch(Frontend.run("twice", 21)).value()).isEqualTo("42");
                    assertThat(client.value("select current_setting('work_mem') || current_setting('app.tenant')"))
                            .isEqualTo("7MBacme");
                    assertThat(client.value("reset application_name; show application_name"))
                            .isNotNull();
                    assertThat(client.value("show application_name")).isEqualTo("sample");
                }
            }
        }
    }

    private static void assertFails(Command successor, String cause) {
        Command.Result result = successor.await();
        assertThat(result.output()).contains(cause);
        assertThat(result.status()).isEqualTo(1);
    }

    /** Later releases must find earlier ones by this name. */
    private static String socketPrefix(Pgring pgring) throws IOException {
        return "pgring-"
                + UUID.nameUUIDFromBytes(
                        pgring.iniFile().toRealPath().toString().getBytes(UTF_8)) + "-";
    }
}
