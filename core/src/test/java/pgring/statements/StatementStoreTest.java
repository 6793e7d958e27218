package pgring.statements;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.stream.IntStream;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgring.memory.MemoryBudget;
import pgring.memory.MemoryKind;
import pgring.sql.Reach;
import pgring.sql.SqlScanner;
import pgring.sql.Verdict;
import pgring.wire.Parameters;

class StatementStoreTest {
    private static final int LIMIT = 1_000_000;
    private static final int LARGE = 100_000;

    private final MemoryBudget budget = new MemoryBudget(8 * LIMIT);
    private final StatementStore store = new StatementStore(budget);

    @BeforeEach
    void limitTheStore() {
        budget.limitEachKind(LIMIT);
    }

    @Test
    void equalTextIsStoredAndCountedOnce() {
        Statement first = statement(1, LARGE);
        store.hold(first);
        store.hold(statement(1, LARGE));

        assertThat(statement(1, LARGE)).isSameAs(first);
        assertThat(store.heldBytes()).isBetween((long) LARGE, LARGE + SqlScanner.MAX_NORMAL_BYTES + 1000L);
    }

    @Test
    void nextClientFindsTheServersCopyUntilTheTextIsPushedOut() {
        ServerStatements server = new ServerStatements();
        Statement closed = statement(1, LARGE);
        store.hold(closed);
        ServerCopy copy = server.add(closed, Parameters.NONE, 10);
        store.release(closed);
        assertThat(server.find(statement(1, LARGE), Parameters.NONE)).isSameAs(copy);

        IntStream.range(2, 6).forEach(i -> statement(i, LARGE));

        assertThat(store.cachedBytes()).isLessThanOrEqualTo(LIMIT / 4);
        assertThat(server.find(statement(1, LARGE), Parameters.NONE)).isNull();
    }

    @Test
    void unnamedStatementsGiveWayFirstAndModestClientsLast() {
        IntStream.range(0, 4).forEach(i -> store.hold(statement(i, LARGE)));
        assertThat(store.hasRoomForUnnamed(statement(9, LARGE))).isFalse();
        assertThat(store.hasRoomForNamed(statement(9, LARGE), 0)).isTrue();

        IntStream.range(4, 7).forEach(i -> store.hold(statement(i, LARGE)));
        assertThat(store.hasRoomForNamed(statement(9, LARGE), 0)).isFalse();
        assertThat(store.hasRoomForNamed(statement(0, LARGE), 0)).isTrue();
        assertThat(store.hasRoomForNamed(statement(9, 60_000), LARGE)).isFalse();
        assertThat(store.hasRoomForNamed(statement(9, 60_000), 0)).isTrue();

        IntStream.range(7, 10).forEach(i -> store.hold(statement(i, LARGE)));
        assertThat(store.hasRoomForNamed(statement(9, 10), 0)).isFalse();
        assertThat(store.cachedBytes()).isZero();
    }

    @Test
    void nothingStaysHeldWhenClientsOnManyThreadsHaveLeft() {
        IntStream.range(0, 2000).parallel().forEach(i -> {
            ClientStatements client = new ClientStatements();
            Prepared closed = prepared("a", statement(i % 50, 10_000));
            Unnamed unnamed = new Unnamed();
            unnamed.keep(statement(i % 70, 10_000));
            client.add(closed);
            client.add(prepared("b", statement(i % 3, 10)));
            client.replaceUnnamed(unnamed);
            client.remove(closed);
            client.releaseAll();
            // The server's answers to a client that has left.
            client.add(closed);
            client.replaceUnnamed(Unnamed.NONE);
        });

        assertThat(store.heldBytes()).isZero();
    }

    @Test
    void statementsGiveWayInTheSameOrderWhenOtherKindsFillTheBudget() {
        budget.add(MemoryKind.CLIENTS, 5 * LIMIT);
        assertThat(store.hasRoomForUnnamed(statement(1, LARGE))).isFalse();
        assertThat(store.hasRoomForNamed(statement(1, LARGE), 0)).isTrue();

        budget.add(MemoryKind.CLIENTS, 2 * LIMIT);
        assertThat(store.hasRoomForNamed(statement(1, LARGE), 0)).isFalse();
        assertThat(store.hasRoomForNamed(statement(1, 10), 0)).isTrue();

        budget.add(MemoryKind.CLIENTS, LIMIT);
        assertThat(store.hasRoomForNamed(statement(1, 10), 0)).isFalse();
    }

    @Test
    void serverKeepsLittleOfTheSettingsThatItsCopiesWereParsedUnder() {
        ServerStatements server = new ServerStatements();
        Statement statement = statement(1, 10);
        for (int i = 0; i < 50; i++) {
            server.add(statement, Parameters.of(Map.of("app.claims", i + "x".repeat(LARGE))), 200);
        }
        assertThat(server.footprint()).isBetween(10L * LARGE, 12L * LARGE);

        server.evictAll();
        assertThat(server.footprint()).isZero();
    }

    private static Prepared prepared(String name, Statement statement) {
        return new Prepared(name.getBytes(UTF_8), statement, Verdict.NONE, Reach.NONE);
    }

    private Statement statement(int number, int bytes) {
        UnsafeBuffer text = new UnsafeBuffer(new byte[bytes]);
        text.putInt(0, number);
        return Statement.of(store, text, 0, bytes - 2, bytes);
    }
}
