package pgring.admin.ops;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.control.ConnectionState.CLIENT_ACTIVE;
import static pgring.control.ConnectionState.CLIENT_WAITING;
import static pgring.control.ConnectionState.SERVER_ACTIVE;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import pgring.admin.FakePooler;
import pgring.control.Holding;
import pgring.control.PoolInfo;
import pgring.metrics.PoolCounters;

class AdviceTest {
    private final PoolCounters counters = new PoolCounters();

    @Test
    void theSizeIsWhatTheSameClientsNeedToWaitTenMilliseconds() {
        // Twenty clients take turns on two servers. With five, each waits for three others' 10 ms, and with ten for
        // one.
        counters.onTransaction(10_000_000);
        counters.onWait(90_000_000);

        assertThat(advice(List.of()))
                .containsExactly("Transactions took 10 ms and waited 90 ms on average. A pool_size of about 10 would"
                        + " have kept the wait under 10 ms, if PostgreSQL has the capacity.");
    }

    @Test
    void aSizeFarAboveThePresentOneIsNotRecommended() {
        counters.onTransaction(100_000_000);
        counters.onWait(900_000_000);

        assertThat(advice(List.of())).singleElement().asString().contains("about 19 servers", "Speed up the queries");
    }

    @Test
    void aShortWaitAsksForNoServers() {
        counters.onTransaction(1_000_000);
        counters.onWait(2_000_000);

        assertThat(advice(List.of())).singleElement().asString().endsWith("More servers would gain little.");
    }

    @Test
    void holdersAreNamedWithTheRemedyForWhatTheyDo() {
        assertThat(advice(List.of(holder(Holding.Activity.IDLE_IN_TRANSACTION))))
                .singleElement()
                .asString()
                .startsWith("1 client holds 50% of the pool: export (idle in transaction, for 0 s).")
                .contains("idle_transaction_timeout");
        assertThat(advice(List.of(holder(Holding.Activity.RUNNING), holder(Holding.Activity.RUNNING))))
                .singleElement()
                .asString()
                .contains("2 clients hold 100%", "query_timeout");
    }

    private List<String> advice(List<Holder> holders) {
        PoolInfo pool = FakePooler.pool(
                FakePooler.APP, Map.of(CLIENT_ACTIVE, 2, CLIENT_WAITING, 18, SERVER_ACTIVE, 2), counters);
        return new Advice(pool, pool.stats(), holders, List.of()).about(WaitCause.POOL_FULL);
    }

    private static Holder holder(Holding.Activity activity) {
        return new Holder(
                FakePooler.connection(7, CLIENT_ACTIVE, "export", new Holding(activity, 0, 42, "select ?")),
                FakePooler.APP,
                Holder.Why.TRANSACTION);
    }
}
