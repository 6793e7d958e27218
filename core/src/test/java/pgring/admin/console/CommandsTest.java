package pgring.admin.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgring.admin.FakePooler;
import pgring.admin.console.ConsoleClient.Answer;
import pgring.control.ConnectionState;
import pgring.control.Console;
import pgring.control.Scope;
import pgring.wire.PgError;

class CommandsTest {
    private static final Scope APP = Scope.ofDatabase("app");

    private final FakePooler pooler = new FakePooler();
    private final ConsoleClient admin = new ConsoleClient(pooler, "admin");

    @ParameterizedTest
    @CsvSource({
        "RELOAD, reload",
        "reconnect, reconnect null",
        "RECONNECT \"app\" ; -- after failover, reconnect app",
        "/* why */ Kill app;, kill app",
        "KILL_CLIENT 1, kill client 1",
        "CANCEL_CLIENT 1, cancel client 1",
        "SHUTDOWN, shutdown IMMEDIATE",
        "shutdown wait_for_servers, shutdown WAIT_FOR_SERVERS"
    })
    void aCommandReachesThePooler(String sql, String effect) {
        assertThat(admin.query(sql).types).hasToString("CZ");
        assertThat(pooler.commands).containsExactly(effect);
    }

    @ParameterizedTest
    @CsvSource({
        "PAUSE nope, no such database: nope",
        "RESUME nope, no such database: nope",
        "KILL \"a\"\"b\", no such database: a\"b",
        "RESUME, pooler is not paused/suspended",
        "RESUME app, database app is not paused",
        "PAUSE pgbouncer, cannot pause admin db: pgbouncer",
        "ENABLE pgbouncer, cannot disable admin db: pgbouncer",
        "WAIT_CLOSE pgbouncer, cannot wait in admin db: pgbouncer",
        "DISABLE, a database is required",
        "KILL_CLIENT 1000, client not found",
        "KILL_CLIENT one, invalid client pointer supplied"
    })
    void aRefusalHasPgBouncersWords(String sql, String message) {
        Answer answer = admin.query(sql);

        assertThat(answer.types).hasToString("EZ");
        assertThat(answer.error).isEqualTo(PgError.error("08P01", message));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "SHOW",
                "SHOW nothing",
                "RELOAD now",
                "SHUTDOWN soon",
                "KILL app app",
                "PAUSE *",
                "PAUSE app \"\"",
                "KILL \"\"",
                "KILL 'app'",
                "KILL \"app",
                "RELOAD; RELOAD",
                "SET verbose",
                "SET verbose is 1",
                "RELOAD /*",
                "SELECT * FROM t"
            })
    void badSyntaxDoesNothing(String sql) {
        assertThat(admin.query(sql).error.message()).isEqualTo("invalid command '" + sql + "', use SHOW HELP;");
        assertThat(pooler.commands).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "PAUSE",
                "RESUME",
                "RESUME app alice",
                "DISABLE app",
                "ENABLE app",
                "RECONNECT",
                "KILL",
                "KILL_CLIENT 1",
                "CANCEL_CLIENT 1",
                "RELOAD",
                "WAIT_CLOSE",
                "SHUTDOWN",
                "SET admin_users = watcher"
            })
    void aStatsUserCannotAct(String sql) {
        assertThat(new ConsoleClient(pooler, "watcher").query(sql).error.message())
                .isEqualTo("admin access needed");
    }

    @Test
    void aUsersPauseCanBeSeenAndLifted() {
        pooler.setServers(2);
        pooler.pauses.addAll(List.of(new Scope("app", "alice"), new Scope(null, "bob")));

        assertThat(admin.query("SHOW PAUSES").lines())
                .satisfiesExactly(
                        row -> assertThat(row).contains("bob", "paused"),
                        row -> assertThat(row).contains("alice", "pausing"));
        assertThat(admin.query("RESUME app").error.message()).contains("SHOW PAUSES");
        assertThat(admin.query("RESUME app alice").types).hasToString("CZ");
        assertThat(admin.query("RESUME * bob").types).hasToString("CZ");
        assertThat(pooler.pauses).isEmpty();
    }

    @Test
    void aLongViewLeavesInPieces() {
        pooler.connections = IntStream.rangeClosed(1, 3000)
                .mapToObj(id -> FakePooler.connection(id, ConnectionState.CLIENT_IDLE, "web"))
                .toList();

        Answer answer = admin.query("SHOW CLIENTS");
        assertThat(answer.types).hasToString("T" + "D".repeat(3000) + "CZ");
        assertThat(answer.largestPiece).isLessThan(40_000);
    }

    @Test
    void onlyListedUsersAndTheProcessesOwnAccountGetIn() {
        Console console = ConsoleClient.console(pooler);

        assertThat(console.admits("watcher", false)).isTrue();
        assertThat(console.admits("pgbouncer", true)).isTrue();
        assertThat(console.admits("pgbouncer", false)).isFalse();
    }

    @Test
    void accessIsCheckedAgainForEveryCommand() {
        pooler.set("stats_users", "admin");
        assertThat(admin.query("SET admin_users TO 'o''brien'").tag).isEqualTo("SET admin_users=o'brien");
        assertThat(admin.query("RELOAD").error.message()).isEqualTo("admin access needed");

        pooler.set("stats_users", "");
        Answer refused = admin.query("SHOW POOLS");
        assertThat(refused.types).hasToString("E");
        assertThat(refused.closed).isTrue();
    }

    @Test
    void aBadSettingIsExplained() {
        assertThat(admin.query("SET pool_mode = quick").error.message())
                .startsWith("SET failed: ")
                .contains("quick");
    }

    @Test
    void whatDriversSendByThemselvesIsHarmless() {
        ConsoleClient watcher = new ConsoleClient(pooler, "watcher");

        assertThat(watcher.query("SET application_name = 'JDBC'").types).hasToString("NCZ");
        assertThat(watcher.query("BEGIN").types).hasToString("NCZ");
        assertThat(watcher.query("-- ping").types).hasToString("IZ");
        assertThat(watcher.query(";").types).hasToString("IZ");
    }

    @Test
    void killLeavesEachDatabasePaused() {
        pooler.setServers(1);

        assertThat(admin.query("KILL").tag).isEqualTo("KILL");
        assertThat(pooler.pauses).containsExactly(APP);
        assertThat(pooler.commands).containsExactly("kill app");
    }

    @Test
    void pauseReturnsOnlyWhenTheServersAreGone() {
        CompletableFuture<Answer> pause = waitingPause("PAUSE", Scope.ALL);
        assertThat(new ConsoleClient(pooler, "admin").query("PAUSE app").error.message())
                .isEqualTo("already suspended/paused");
        assertThat(pause).isNotDone();

        pooler.setServers(0);
        assertThat(pause.join().tag).isEqualTo("PAUSE");
        assertThat(admin.query("SHOW STATE").lines()).containsExactly("active|no", "paused|yes", "suspended|no");
    }

    @Test
    void pauseFailsWhenOvertaken() {
        CompletableFuture<Answer> pause = waitingPause("PAUSE app", APP);
        new ConsoleClient(pooler, "admin").query("RESUME app");

        assertThat(pause.join().error.message()).isEqualTo("PAUSE was overtaken by RESUME");
    }

    @Test
    void cancellingAPauseUndoesIt() {
        CompletableFuture<Answer> pause = waitingPause("PAUSE app", APP);
        admin.conversation.cancel();

        assertThat(pause.join().error.sqlState()).isEqualTo("57014");
        assertThat(pooler.pauses).isEmpty();
    }

    @Test
    void aPauseOutlivesItsClient() {
        CompletableFuture<Answer> pause = waitingPause("PAUSE app", APP);
        admin.conversation.close();

        assertThat(pause.join().error).isNotNull();
        assertThat(pooler.pauses).containsExactly(APP);
    }

    private CompletableFuture<Answer> waitingPause(String sql, Scope scope) {
        pooler.setServers(1);
        CompletableFuture<Answer> pause =
                CompletableFuture.supplyAsync(() -> admin.query(sql), Thread::startVirtualThread);
        await().until(() -> pooler.pauses.contains(scope));
        return pause.orTimeout(30, TimeUnit.SECONDS);
    }
}
