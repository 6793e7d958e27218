package pgring.metrics;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class PoolCountersTest {
    private static final long MS = 1_000_000;

    private final PoolCounters counters = new PoolCounters();

    @Test
    void percentilesAreNeverLowAndAtMostASixteenthHigh() {
        for (int ms = 1; ms <= 1000; ms++) {
            counters.onQuery(ms * MS);
        }
        Latency queries = counters.snapshot().queries();

        assertThat(queries.count()).isEqualTo(1000);
        assertThat(queries.meanUs()).isEqualTo(500_500);
        for (int percentile = 1; percentile <= 100; percentile++) {
            long exactUs = percentile * 10_000L;
            assertThat(queries.percentileUs(percentile)).isBetween(exactUs, exactUs + exactUs / 16);
        }
    }

    @Test
    void durationsOutsideTheHistogramStillCount() {
        counters.onTransaction(-5);
        counters.onTransaction(Duration.ofDays(2).toNanos());
        Latency transactions = counters.snapshot().transactions();

        assertThat(transactions.count()).isEqualTo(2);
        assertThat(transactions.sumUs()).isEqualTo(Duration.ofDays(2).toNanos() / 1000);
    }

    @Test
    void aSnapshotDoesNotChangeAfterwards() {
        counters.onWait(MS);
        counters.onBind();
        counters.onError("42601");
        PoolStats first = counters.snapshot();
        counters.onWait(MS);
        counters.onBind();
        counters.onError("42601");
        first.plus(counters.snapshot()).since(first);

        assertThat(first.waits().count()).isEqualTo(1);
        assertThat(first.get(Tally.BINDS)).isEqualTo(1);
        assertThat(first.errors()).containsOnly(Map.entry("42601", 1L));
    }

    @Test
    void theDifferenceOfTwoSnapshotsHoldsOnlyWhatCameBetween() {
        counters.onQuery(900 * MS);
        counters.onPin(PinReason.LISTEN);
        PoolStats earlier = counters.snapshot();
        counters.onQuery(MS);
        counters.onShed(ShedLimit.MAX_POOL_WAITERS);
        PoolStats recent = counters.snapshot().since(earlier);

        assertThat(recent.queries().percentileUs(100)).isBetween(1000L, 1063L);
        assertThat(recent.pins().total()).isZero();
        assertThat(recent.shed().get(ShedLimit.MAX_POOL_WAITERS)).isEqualTo(1);
    }

    @Test
    void aPoolThatWasMadeAnewHasNoNegativeDifference() {
        counters.onQuery(MS);
        counters.onReceived(500);
        PoolCounters anew = new PoolCounters();
        anew.onQuery(50 * MS);
        anew.onReceived(20);
        PoolStats recent = anew.snapshot().since(counters.snapshot());

        assertThat(recent.queries().sumUs()).isEqualTo(50_000);
        assertThat(recent.get(Tally.RECEIVED_BYTES)).isEqualTo(20);
    }

    @Test
    void inventedSqlStatesShareOneCount() {
        for (int i = 0; i < 1000; i++) {
            counters.onError("P" + (1000 + i));
        }

        assertThat(counters.snapshot().errors())
                .hasSize(PoolCounters.MAX_ERROR_KINDS + 1)
                .containsEntry(PoolCounters.OTHER_ERRORS, 1000L - PoolCounters.MAX_ERROR_KINDS);
    }

    @Test
    void countingAllocatesNothingAfterTheFirstUse() {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        count(1);
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 100_000; i++) {
            count(i * 977L);
        }

        // The JVM itself may allocate a little when it compiles the loop; one object a call would be over a megabyte.
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(10_000);
    }

    @Test
    void anIdlePoolHandsOutTheSameSnapshotAndCountsOnFromIt() {
        count(MS);
        PoolStats first = counters.snapshot();
        assertThat(counters.snapshot()).isSameAs(first);

        count(MS);
        PoolStats second = counters.snapshot();

        assertThat(second.queries().countUpToUs(1000)).isEqualTo(2);
        assertThat(second.get(Tally.ASSIGNMENTS)).isEqualTo(2);
        assertThat(second.routed().get(ReplicaDecision.REPLICA_HINT)).isEqualTo(2);
        assertThat(second.errors()).containsOnly(Map.entry("40001", 2L));
    }

    @Test
    void foldingLosesNothingAndCountingGoesOn() {
        count(MS);
        count(Duration.ofDays(2).toNanos());
        counters.onPin(PinReason.LISTEN);
        counters.onShed(ShedLimit.MAX_POOL_WAITERS);
        PoolStats before = counters.snapshot();

        counters.fold();
        assertThat(counters.snapshot()).usingRecursiveComparison().isEqualTo(before);

        counters.onError("40001");
        counters.onQuery(MS);
        assertThat(counters.snapshot().errors()).containsOnly(Map.entry("40001", 3L));
        assertThat(counters.snapshot().since(before).queries().count()).isEqualTo(1);
    }

    @Test
    void sumsAndDifferencesAgreeWithTheDurationsThemselves() {
        SplittableRandom random = new SplittableRandom(1);
        long[] micros = LongStream.generate(() -> random.nextLong(1L << random.nextInt(1, 32)))
                .limit(50_000)
                .toArray();
        counters.onQuery(7 * MS);
        Latency before = counters.snapshot().queries();
        for (int i = 0; i < micros.length; i++) {
            counters.onQuery(micros[i] * 1000);
            if (i % 999 == 0) {
                counters.snapshot();
            }
        }
        Latency recorded = counters.snapshot().queries().since(before);

        Arrays.sort(micros);
        assertThat(recorded.sumUs()).isEqualTo(LongStream.of(micros).sum());
        for (int percentile = 1; percentile <= 100; percentile++) {
            long exactUs = micros[percentile * micros.length / 100 - 1];
            long foundUs = recorded.percentileUs(percentile);
            assertThat(foundUs).isBetween(exactUs, exactUs + exactUs / 16);
            assertThat(recorded.countUpToUs(exactUs))
                    .isEqualTo(LongStream.of(micros).filter(us -> us <= foundUs).count());
        }
    }

    private void count(long value) {
        counters.onQuery(value);
        counters.onTransaction(value);
        counters.onWait(value);
        counters.onSent(value);
        counters.onAssignment();
        counters.onError("40001");
        counters.onReplicaDecision(ReplicaDecision.REPLICA_HINT);
    }
}
