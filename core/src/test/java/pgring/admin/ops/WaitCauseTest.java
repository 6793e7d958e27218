package pgring.admin.ops;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgring.admin.FakePooler;
import pgring.control.ConnectionState;
import pgring.control.PoolInfo;
import pgring.control.Scope;
import pgring.metrics.PoolStats;

class WaitCauseTest {
    @ParameterizedTest
    @CsvSource({
        // waiting, active, logging in, pinned, paused, failure, cause; the pool's size is 4
        "0, 4, 0, 4, true, refused, ",
        "1, 0, 0, 0, true, refused, PAUSED",
        "1, 0, 1, 0, false, refused, SERVER_DOWN",
        "1, 2, 1, 0, false, , CONNECTING",
        "1, 2, 0, 0, false, , OTHER_LIMIT",
        "1, 4, 0, 1, false, , POOL_FULL",
        "1, 4, 0, 2, false, , PINNED"
    })
    void namesWhyClientsWait(
            int waiting, int active, int loggingIn, int pinned, boolean paused, String failure, WaitCause cause) {
        FakePooler pooler = new FakePooler();
        if (paused) {
            pooler.pause(new Scope(null, "alice"));
        }
        Map<ConnectionState, Integer> states = Map.of(
                ConnectionState.CLIENT_WAITING, waiting,
                ConnectionState.SERVER_ACTIVE, active,
                ConnectionState.SERVER_LOGIN, loggingIn);
        PoolInfo pool = new PoolInfo(
                FakePooler.APP, "session", 4, states, pinned, Map.of(), 0, 0, failure, PoolStats.ZERO, false);

        assertThat(WaitCause.of(pooler.snapshot(), pool)).isEqualTo(cause);
    }

    @Test
    void aServerBetweenShardsDoesNotMakeAFullPoolSeemToHaveRoom() {
        Map<ConnectionState, Integer> states =
                Map.of(ConnectionState.CLIENT_WAITING, 1, ConnectionState.SERVER_ACTIVE, 3);
        PoolInfo pool =
                new PoolInfo(FakePooler.APP, "transaction", 4, states, 0, Map.of(), 0, 0, null, PoolStats.ZERO, true);

        assertThat(WaitCause.of(new FakePooler().snapshot(), pool)).isEqualTo(WaitCause.POOL_FULL);
    }
}
