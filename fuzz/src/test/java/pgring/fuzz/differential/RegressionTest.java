package pgring.fuzz.differential;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.InputStream;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestInstance;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** The conversations that once differed, and checks that the fuzzer does what it claims. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class RegressionTest {
    private final Stage stage = new Stage();

    @AfterAll
    void stop() {
        stage.close();
    }

    @TestFactory
    Stream<DynamicTest> keptConversationsMatchPostgres() throws IOException {
        try (InputStream in = RegressionTest.class.getResourceAsStream("regressions.txt")) {
            return Arrays.stream(new String(in.readAllBytes(), UTF_8).split("\n\n", -1))
                    .map(text ->
                            DynamicTest.dynamicTest(text.lines().findFirst().orElseThrow(), () -> play(text)));
        }
    }

    private void play(String text) {
        List<Recording.Step> recording = Recording.of(Conversation.parse(text), stage);
        for (Setup setup : List.of(Setup.NIO, Setup.SHARED_SERVER)) {
            Replay.difference(recording, stage, setup).ifPresent(difference -> {
                throw new AssertionError("With setup %s:%n%s%n%s".formatted(setup, text, difference));
            });
        }
    }

    @Test
    void bystandersForceAChangeOfServer() {
        Login login = stage.newPool(Setup.NIO);
        try (Bystanders bystanders = new Bystanders(login, stage.cleanSession());
                WireClient client = login.connect()) {
            for (int i = 0; i < 5; i++) {
                String before = client.value("select pg_backend_pid()");
                bystanders.changeServers();
                assertThat(client.value("select pg_backend_pid()")).isNotEqualTo(before);
            }
        }
    }

    /** PostgreSQL 18 itself leaves this transaction open while it reports idle, and fails the next command. */
    @Test
    void executeThenQueryThenSyncCommitsAndLeavesTheServerSound() {
        stage.reset();
        Login login = stage.newPool(Setup.SHARED_SERVER);
        try (WireClient writer = login.connect();
                WireClient reader = login.connect()) {
            writer.send(Frontend.extended("insert into copied values (1)"), Frontend.query("select 1"));
            writer.ready().orThrow();
            writer.batch().orThrow();
            assertThat(reader.value("select count(*) from copied")).isEqualTo("1");
        }
    }

    @Test
    void lastvalIsNeverAnotherClientsAtTheStartOfATransaction() {
        stage.reset();
        Login login = stage.newPool(Setup.SHARED_SERVER);
        try (WireClient first = login.connect();
                WireClient second = login.connect()) {
            first.value("create sequence counter");
            for (byte[] request : List.of(
                    Frontend.query("select lastval()"),
                    Frontend.concat(Frontend.extended("select currval('counter')"), Frontend.sync()))) {
                String own = first.value("select nextval('counter')");
                assertThat(first.send(request).ready().value()).isEqualTo(own);
                second.value("select nextval('counter')");
                var answer = first.send(request).ready();
                assertThat(answer.error().isPresent() ? answer.sqlState() : answer.value())
                        .isIn(own, "55000");
            }
        }
    }

    @Test
    void aDifferenceIsFoundAndShrunk() {
        Conversation conversation = Conversation.parse("""
                A: query select 1
                B/3: parse - select 2 | query select pg_backend_pid() | sync
                """);
        Conversation small = Shrinker.shrink(
                conversation, fewer -> stage.difference(fewer, Setup.NIO).isPresent());
        assertThat(small).hasToString("B: query select pg_backend_pid()");
    }
}
