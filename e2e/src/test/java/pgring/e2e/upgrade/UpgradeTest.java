package pgring.e2e.upgrade;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.testkit.wire.Frontend.bind;
import static pgring.testkit.wire.Frontend.execute;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;

import java.io.UncheckedIOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.FieldSource;
import pgring.e2e.rig.Database;
import pgring.e2e.rig.Shared;
import pgring.testkit.Command;
import pgring.testkit.Io;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.Secrets;
import pgring.testkit.wire.WireClient;

/** What {@code pgring -R} carries from one process to the next. */
class UpgradeTest {
    private static final String PID = "select pg_backend_pid()";

    @ParameterizedTest
    @FieldSource("pgring.testkit.Pgring#ENGINES")
    void everyKindOfClientKeepsItsSessionOnAnotherEngine(String engine) {
        try (Lineage lineage = new Lineage(
                engine, files -> files.set("server_tls_sslmode", engine.equals("nio") ? "require" : "disable"))) {
            lineage.first.reload(files -> files.database("whole", lineage.database.target() + " pool_mode=session"));
            List<Login> logins =
                    List.of(lineage.login(), lineage.tlsLogin(), lineage.login().unix(lineage.first.directory()));
            List<WireClient> pooled = logins.stream().map(lineage::connect).toList();
            List<WireClient> pinned = logins.stream().map(lineage::connect).toList();
            WireClient session = lineage.connect(lineage.tlsLogin().database("whole"));
            WireClient replication = lineage.connect(lineage.login().parameter("replication", "database"));
            WireClient console = lineage.connect(lineage.first.login("pgbouncer"));
            for (WireClient client : pinned) {
                client.value("create temp table mine as select pg_backend_pid() as pid; create temp sequence s");
                client.value("select nextval('s')");
            }
            List<WireClient> all = Stream.of(pooled, pinned, List.of(session))
                    .flatMap(List::stream)
                    .toList();
            for (WireClient client : all) {
                client.value("set work_mem = '7MB'; set app.tenant = 'é'");
                client.batch(parse("twice", "select 2 * $1::int"), run("twice", 1), parse("", "select 'unnamed'"))
                        .orThrow();
            }
            String sessionPid = session.batch(parse("pid", PID), run("pid")).value();
            String walsenderPid = replication.value(PID);

            lineage.upgrade("--engine", Lineage.otherThan(engine), "--shards", "3");
            Command last = lineage.upgrade("--engine", Lineage.otherThan(engine), "--shards", "1");

            assertThat(lineage.pidInFile()).isEqualTo(last.pid());
            assertThat(console.query("SHOW RUNTIME").rows())
                    .contains(List.of("engine", Lineage.otherThan(engine)), List.of("shards", "1"));
            for (WireClient client : all) {
                assertThat(client.batch(bind(""), execute()).value()).isEqualTo("unnamed");
                assertThat(client.batch(run("twice", 21)).value()).isEqualTo("42");
                assertThat(client.value("select current_setting('work_mem') || current_setting('app.tenant')"))
                        .isEqualTo("7MBé");
            }
            for (WireClient client : pinned) {
                assertThat(client.value("select pid = pg_backend_pid() and currval('s') = 1 from mine"))
                        .isEqualTo("t");
            }
            assertThat(session.batch(run("pid")).value()).isEqualTo(sessionPid);
            assertThat(replication.value(PID)).isEqualTo(walsenderPid);
            assertThat(lineage.first.admin("SHOW CLIENTS"))
                    .filteredOn(row -> row.get("tls").startsWith("TLS"))
                    .hasSize(3);
            assertThat(lineage.connect(lineage.login()).value("show work_mem")).isEqualTo("4MB");
            lineage.database.closeGate();
            for (WireClient client : List.of(pooled.get(1), pinned.getFirst())) {
                client.send(query(Database.GATED));
                lineage.database.awaitAtGate(1);
                client.cancel();
                assertThat(client.ready().sqlState()).isEqualTo("57014");
            }
            lineage.database.openGate();

            assertThat(lineage.first.isAlive()).as("the first process relays").isTrue();
            all.forEach(WireClient::close);
            replication.close();
            assertThat(lineage.first.awaitExit().status()).isZero();
        }
    }

    @ParameterizedTest
    @CsvSource({"io_uring, KILL", "nio, TERM"})
    void clientsThatTheNewProcessHasNotServedComeBackIfItEnds(String engine, String signal) {
        try (Lineage lineage = new Lineage(
                engine, files -> files.set("server_tls_sslmode", engine.equals("nio") ? "require" : "disable"))) {
            lineage.first.reload(files -> files.database("whole", lineage.database.target() + " pool_mode=session")
                    .database("doomed", lineage.database.target()));
            List<Login> logins =
                    List.of(lineage.login(), lineage.tlsLogin(), lineage.login().unix(lineage.first.directory()));
            List<WireClient> pinned = Stream.concat(
                            logins.stream(), Stream.of(lineage.login().database("whole")))
                    .map(lineage::connect)
                    .toList();
            pinned.forEach(client -> client.value("create temp table mine as select pg_backend_pid() as pid"));
            List<WireClient> idle = Stream.concat(
                            pinned.stream(), logins.stream().map(lineage::connect))
                    .toList();
            for (WireClient client : idle) {
                client.value("set work_mem = '7MB'");
                client.batch(parse("twice", "select 2 * $1::int")).orThrow();
            }
            WireClient served = lineage.connect(lineage.login());
            WireClient closed = lineage.connect(lineage.login().database("doomed"));
            // It keeps the upgrade from finishing.
            WireClient open = lineage.connect(lineage.login());
            open.value("begin; insert into t values (1)");
            Command successor = lineage.beginUpgrade("--engine", Lineage.otherThan(engine));
            lineage.awaitLog(successor, "process up");
            eventuallyEquals(
                    idle.size() + 2L,
                    () -> lineage.first.admin("SHOW CLIENTS").stream()
                            .filter(row -> !row.get("database").equals("pgbouncer"))
                            .count());
            assertThat(successor.output()).as("its rehearsal went well").doesNotContain("pooler error");
            served.value("set work_mem = '9MB'");
            lineage.first.admin("KILL doomed");
            assertThat(closed.read().severity()).isEqualTo("FATAL");

            successor.signal(signal);

            lineage.first.awaitLog("upgrade: failed");
            if (signal.equals("KILL")) {
                assertThatThrownBy(() -> served.value("show work_mem"))
                        .as("the old process knows only its earlier session")
                        .isInstanceOf(UncheckedIOException.class);
            } else {
                served.close();
            }
            successor.await();
            open.value("commit");
            Runnable sessionsAreKept = () -> {
                for (WireClient client : idle) {
                    assertThat(client.batch(run("twice", 21)).value()).isEqualTo("42");
                    assertThat(client.value("show work_mem")).isEqualTo("7MB");
                }
                pinned.forEach(client -> assertThat(client.value("select pid = pg_backend_pid() from mine"))
                        .isEqualTo("t"));
            };
            sessionsAreKept.run();
            assertThat(lineage.first.admin("SHOW CLIENTS"))
                    .noneMatch(row -> row.get("database").equals("doomed"));
            lineage.upgrade();
            sessionsAreKept.run();
        }
    }

    @Test
    void anOpenTransactionEndsWhereItIsWhileLimitsHoldForBothProcesses() {
        int http = Io.freePort();
        try (Lineage lineage = new Lineage(
                "io_uring",
                files -> files.set("default_pool_size", 1)
                        .set("max_client_conn", 3)
                        .set("admin_listen", Io.LOOPBACK + ":" + http))) {
            WireClient open = lineage.connect(lineage.login());
            WireClient waiting = lineage.connect(lineage.login());
            open.value("listen news");
            open.value("begin; insert into t values (1)");
            lineage.database.sql("notify news, 'before'");
            waiting.send(query("select count(*) from t"));
            lineage.first.admin("DISABLE app");

            Command successor = lineage.beginUpgrade();
            lineage.awaitLog(successor, "process up");
            eventuallyEquals("1", () -> column(lineage.first.admin("SHOW POOLS"), "cl_waiting"));
            assertThat(lineage.login().refusal().text()).contains("is disabled");
            lineage.first.admin("ENABLE app");
            lineage.connect(lineage.login());
            assertThat(lineage.login().refusal().text()).contains("max_client_conn");
            lineage.database.sql("notify news, 'during'");
            lineage.database.closeGate();
            open.send(query("savepoint s; " + Database.GATED));
            lineage.database.awaitAtGate(1);
            open.cancel();
            assertThat(open.ready().sqlState()).isEqualTo("57014");
            lineage.database.openGate();
            assertThat(successor.output()).doesNotContain(Lineage.COMPLETE);

            var commit = open.query("rollback to s; commit").orThrow();

            assertThat(waiting.ready().value())
                    .as("it waited for the pool's one server")
                    .isEqualTo("1");
            lineage.awaitLog(successor, Lineage.COMPLETE);
            lineage.database.sql("notify news, 'after'");
            List<String> heard = new ArrayList<>();
            commit.ofType('A').forEach(message -> heard.add(message.strings(4).get(1)));
            while (!heard.contains("after")) {
                heard.add(open.read().strings(4).get(1));
            }
            assertThat(heard).containsExactly("before", "during", "after");
            assertThat(lineage.first.awaitExit().status()).isZero();
            lineage.awaitLog(successor, "dashboard and HTTP API on");
            assertThat(Io.get(() -> URI.create("http://" + Io.LOOPBACK + ":" + http + "/healthz")
                            .toURL()
                            .openStream()
                            .readAllBytes()))
                    .asString()
                    .contains("ok");
        }
    }

    @Test
    void aPauseAndTheKeysThatScramLoginsRevealedAreKept() {
        String verifier = Secrets.scram("sesame");
        String role = Shared.role("scram", _ -> verifier);
        try (Lineage lineage = new Lineage(
                "nio", files -> files.set("auth_type", "scram-sha-256").user(role, verifier))) {
            Login login = lineage.login().user(role).password("sesame");
            WireClient client = lineage.connect(login);
            WireClient late = login.open();
            late.send(Frontend.gssEncRequest());
            assertThat(late.readByte()).isEqualTo('N');
            client.value("select 1");
            lineage.first.admin("PAUSE app");

            Command successor = lineage.beginUpgrade();
            lineage.awaitLog(successor, "process up");
            client.send(query("select current_user"));
            eventuallyEquals("1", () -> column(lineage.first.admin("SHOW POOLS"), "cl_waiting"));
            lineage.first.admin("RESUME app");

            assertThat(client.ready().value()).isEqualTo(role);
            assertThat(late.send(login.startupMessage()).authenticate().value("select current_user"))
                    .as("a login that the old process had begun")
                    .isEqualTo(role);
            lineage.awaitLog(successor, Lineage.COMPLETE);
            late.close();
        }
    }

    private static String column(List<Map<String, String>> pools, String name) {
        return pools.stream()
                .filter(row -> row.get("database").equals("app"))
                .map(row -> row.get(name))
                .findAny()
                .orElse("none");
    }
}
