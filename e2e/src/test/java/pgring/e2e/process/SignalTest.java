package pgring.e2e.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static pgring.e2e.rig.Checks.assertPortCloses;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Predicate;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import pgring.testkit.Command;
import pgring.testkit.Io;
import pgring.testkit.Pgring;
import pgring.testkit.Postgres;
import pgring.testkit.Scratch;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.WireClient;

class SignalTest {
    private static final Postgres POSTGRES = Postgres.builder().start();

    private final Pgring.Builder builder = Pgring.builder()
            .database("app", POSTGRES.target("postgres"))
            .set("shutdown_grace", 0)
            .set("shutdown_timeout", 0);

    @AfterAll
    static void stop() {
        POSTGRES.close();
    }

    @ParameterizedTest
    @FieldSource("pgring.testkit.Pgring#ENGINES")
    void termServesItsClientsToTheEndButTakesNoMore(String engine) {
        try (Pgring pgring = builder.engine(engine).start()) {
            try (WireClient client = pgring.login("app").connect()) {
                pgring.signal("TERM");
                awaitPortClosed(pgring);

                assertThat(client.value("select 1")).isEqualTo("1");
                assertThat(pgring.login("app")
                                .unix(pgring.directory())
                                .refusal()
                                .sqlState())
                        .isEqualTo("57P03");
                try (WireClient console =
                        pgring.login("pgbouncer").unix(pgring.directory()).connect()) {
                    assertThat(console.value("SHOW VERSION")).startsWith("pgring ");
                }
            }
            assertExits(pgring, "client connections dropped, exiting");
        }
    }

    @Test
    void afterTheGraceClientsAreClosedBetweenTransactions() {
        POSTGRES.sql("create table after_grace (n int)");
        try (Pgring pgring = builder.set("shutdown_grace", "0.1").start();
                WireClient idle = pgring.login("app").connect();
                WireClient busy = pgring.login("app").connect()) {
            busy.query("begin; insert into after_grace values (1)").orThrow();
            pgring.signal("TERM");

            assertThat(idle.untilClosed().sqlState()).isEqualTo("57P01");
            busy.query("commit").orThrow();
            assertThat(busy.untilClosed().sqlState()).isEqualTo("57P01");
            assertExits(pgring, "client connections dropped, exiting");
        }
        assertThat(POSTGRES.sql("select count(*) from after_grace")).isEqualTo("1");
    }

    @Test
    void theTimeoutEndsEvenAnOpenTransaction() {
        try (Pgring pgring = builder.set("shutdown_timeout", "0.1").start();
                WireClient busy = pgring.login("app").connect();
                WireClient console = pgring.console()) {
            busy.query("begin; select 1").orThrow();
            // The exit may come before the answer.
            console.send(Frontend.query("SHUTDOWN WAIT_FOR_CLIENTS"));
            assertExits(pgring, "shutdown_timeout has passed, exiting with 1 client");
        }
    }

    @Test
    void interruptWaitsForTransactionsButNotForIdleClients() {
        try (Pgring pgring = builder.start();
                WireClient _ = pgring.login("app").connect();
                WireClient busy = pgring.login("app").connect()) {
            busy.query("begin; select 1").orThrow();
            pgring.signal("INT");
            awaitPortClosed(pgring);

            assertThat(busy.value("select 1")).isEqualTo("1");
            busy.query("commit").orThrow();
            assertExits(pgring, "server connections dropped, exiting");
        }
    }

    @Test
    void aSecondSignalEndsTheWait() {
        try (Pgring pgring = builder.start();
                WireClient busy = pgring.login("app").connect()) {
            busy.query("begin; select 1").orThrow();
            pgring.signal("TERM");
            pgring.awaitLog("got SIGTERM, shutting down");
            pgring.signal("INT");
            assertExits(pgring, "got SIGINT while shutting down, fast exit");
        }
    }

    @Test
    void usr1QueuesQueriesUntilUsr2() {
        try (Pgring pgring = builder.start();
                WireClient client = pgring.login("app").connect()) {
            pgring.signal("USR1");
            pgring.awaitLog("got SIGUSR1, pausing all activity");
            client.send(Frontend.query("select 7"));
            await().until(() -> pgring.admin("SHOW POOLS").stream()
                    .anyMatch(pool -> pool.get("cl_waiting").equals("1")));

            pgring.signal("USR2");
            assertThat(client.ready().value()).isEqualTo("7");
        }
    }

    @ParameterizedTest
    @FieldSource("pgring.testkit.Pgring#ENGINES")
    void aSuccessorTakesOverThePortWhileTheOldInstanceDrains(String engine) {
        builder.engine(engine).set("so_reuseport", 1);
        try (Pgring old = builder.start();
                WireClient before = old.login("app").connect();
                Pgring successor = builder.start()) {
            successor.awaitLog("process up");
            old.signal("TERM");
            old.awaitLog("no longer listening");

            for (int i = 0; i < 20; i++) {
                try (WireClient after = successor.login("app").connect()) {
                    assertThat(after.value("select 1")).isEqualTo("1");
                }
            }
            assertThat(before.value("select 2")).isEqualTo("2");
        }
    }

    @Test
    void aUrlIsEnoughAndSystemdHearsOfEachPhase() {
        Path socket = Scratch.directory("notify").resolve("socket");
        try (Command systemd = Command.start(List.of("python3", "-uc", """
                import socket, sys
                s = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
                s.bind(sys.argv[1])
                while True:
                    print(s.recv(200).decode().split()[0])
                """, socket.toString()))) {
            await().until(() -> Files.exists(socket));
            try (Pgring pgring = builder.environment("NOTIFY_SOCKET", socket.toString())
                    .flags("--set=listen_port={port}", "--set=unix_socket_dir={dir}", "--set=admin_listen=")
                    .target("postgres://postgres:secret@" + Io.LOOPBACK + ":" + POSTGRES.port() + "/postgres")
                    .start()) {
                await().until(systemd::output, Predicate.isEqual("READY=1\n"));
                try (WireClient client = pgring.login("postgres").connect()) {
                    assertThat(client.value("select 1")).isEqualTo("1");
                }
                try (WireClient application = pgring.login("pgbouncer").connect()) {
                    assertThat(application
                                    .query("SHUTDOWN")
                                    .error()
                                    .orElseThrow()
                                    .toString())
                            .contains("admin access needed");
                }
                try (WireClient owner = pgring.login("pgbouncer")
                        .unix(pgring.directory())
                        .user("pgbouncer")
                        .connect()) {
                    owner.query("RELOAD").orThrow();
                }
                pgring.signal("TERM");
                assertExits(pgring, "exiting");
                assertThat(pgring.log()).doesNotContain("secret");
            }
            await().until(systemd::output, Predicate.isEqual("READY=1\nRELOADING=1\nREADY=1\nSTOPPING=1\n"));
        }
    }

    private static void awaitPortClosed(Pgring pgring) {
        pgring.awaitLog("no longer listening");
        assertPortCloses(pgring.login("app"));
    }

    private static void assertExits(Pgring pgring, String lastWords) {
        Command.Result result = pgring.awaitExit();
        assertThat(result.status()).as(result.output()).isZero();
        assertThat(result.output()).contains(lastWords).doesNotContain("internal error");
    }
}
