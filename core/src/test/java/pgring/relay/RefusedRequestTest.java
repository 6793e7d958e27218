package pgring.relay;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgring.state.ClientState;
import pgring.state.SessionRules;
import pgring.statements.Unnamed;
import pgring.statements.Workspace;
import pgring.wire.ByteSink;
import pgring.wire.Frame;
import pgring.wire.FrameConsumer;
import pgring.wire.FrameSplitter;
import pgring.wire.Offer;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.Recorded;
import pgring.wire.SqlState;

class RefusedRequestTest {
    private static final int LIMIT = 1 << 24;
    private static final String BIND = "B~~~~~~~~";
    private static final String EXECUTE = "E~~~~~";

    private final Recorded client = new Recorded();
    private final Workspace workspace = new Workspace();
    private final ClientState session = new ClientState(
            1, Parameters.NONE, new SessionRules(true, 10, false, 0, List.of(), LIMIT, LIMIT, LIMIT, LIMIT));
    private final RefusedRequest refused =
            RefusedRequest.of(PgError.error(SqlState.TOO_MANY_CONNECTIONS, "shed"), session, client, workspace);

    @ParameterizedTest
    @ValueSource(
            strings = {
                "select 1",
                "insert into t values ('begin')",
                "begin; delete from t; commit",
                "do $$ begin end $$",
                "select set_config('app.x', 'y', true)"
            })
    void requestThatLeavesNothingOpenJustFails(String sql) {
        assertThat(answersTo("Q" + sql + "~")).containsExactly("E53300", "ZI");
        assertThat(refused.isOver()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "begin",
                "/* x */ START TRANSACTION READ ONLY",
                "select 1; begin; select 2",
                "begin; commit; begin",
                "begin; commit and chain",
                "begin; savepoint a; rollback to a"
            })
    void requestThatOpensATransactionLeavesItFailedUntilItsEnd(String sql) {
        assertThat(answersTo("Q" + sql + "~")).containsExactly("E53300", "ZE");
        assertThat(answersTo("Qinsert into t values (1)~", "Qrollback to a~"))
                .containsExactly("E25P02", "ZE", "E25P02", "ZE");
        assertThat(answersTo("P~delete from t~~~", BIND, EXECUTE, "S")).containsExactly("E25P02", "ZE");
        assertThat(refused.isOver()).isFalse();
        assertThat(answersTo("Qcommit work;~")).containsExactly("CROLLBACK~", "ZI");
        assertThat(refused.isOver()).isTrue();
    }

    @Test
    void beginCountsHoweverLateItComesInTheRefusedBatch() {
        assertThat(answersTo("P~select 1~~~", BIND, EXECUTE)).containsExactly("E53300");
        assertThat(answersTo("P~begin~~~", BIND, EXECUTE, "S")).containsExactly("ZE");
    }

    @Test
    void beginCountsAtTheEndOfAQueryThatArrivesInPieces() {
        byte[] query = Recorded.frames("Qselect '" + "x".repeat(100_000) + "'; begin~");
        FrameSplitter splitter = new FrameSplitter();
        splitter.split(new UnsafeBuffer(query), 0, 1000, refused);
        splitter.split(new UnsafeBuffer(query), 1000, query.length - 1000, refused);
        assertThat(client.take()).containsExactly("E53300", "ZE");
    }

    @Test
    void preparedBeginAndPreparedRollbackWork() {
        prepare("Pb~begin~~~");
        assertThat(answersTo("B~b~~~~~~~", EXECUTE, "S")).containsExactly("E53300", "ZE");
        assertThat(answersTo("Pr~rollback~~~", "DSr~", "S")).containsExactly("1", "t~~", "n", "ZE");
        assertThat(answersTo(EXECUTE, "S")).containsExactly("E25P02", "ZE");
        assertThat(answersTo("B~r~~~~~~~", "DP~", EXECUTE)).containsExactly("2", "n", "CROLLBACK~");
        assertThat(refused.isOver()).isTrue();
        assertThat(session.statements().count()).isEqualTo(2);
    }

    @Test
    void refusedParseLeavesNoEarlierStatementToBeBoundInItsPlace() {
        prepare("P~delete from t~~~");
        answersTo("P~select 1~~~", "S");
        assertThat(session.statements().unnamed()).isSameAs(Unnamed.NONE);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"set role tenant", "select set_config('app.tenant', '1', false)", "reset all", "discard all"})
    void changeOfTheSessionEndsTheConnection(String sql) {
        assertThatThrownBy(() -> answersTo("Q" + sql + "~")).hasMessageContaining("shed; the connection ends");
    }

    @ParameterizedTest
    @ValueSource(strings = {"rollback; select 1", "commit and chain"})
    void endThatOnlyAServerCouldRunEndsTheConnection(String sql) {
        answersTo("Qbegin~");
        assertThatThrownBy(() -> answersTo("Q" + sql + "~")).hasMessageContaining("the connection ends");
    }

    private List<String> answersTo(String... frames) {
        assertThat(Recorded.offer(refused, frames)).isTrue();
        return client.take();
    }

    private void prepare(String parse) {
        Recorded.offer(
                new FrameConsumer() {
                    @Override
                    public Offer onFrameStart(Frame frame) {
                        new ServerlessAnswers(workspace).answer(session, frame, true, ByteSink.DISCARD);
                        return Offer.TAKEN;
                    }

                    @Override
                    public void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last) {}
                },
                parse);
    }
}
