package pgring.admin.ops;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgring.admin.FakePooler;
import pgring.control.Snapshot;
import pgring.log.Log;
import pgring.metrics.PoolCounters;

class StatsPeriodTest {
    private final FakePooler pooler = new FakePooler();
    private final Observer observer = new Observer(pooler);
    private final StatsPeriod period = new StatsPeriod(observer);
    private final PoolCounters counters = new PoolCounters();
    private final List<String> log = new ArrayList<>();

    @BeforeEach
    void captureTheLog() {
        observer.attach(pooler);
        period.endPeriod();
        Log.install(new Log.Sink() {
            @Override
            public boolean accepts(Log.Level level) {
                return true;
            }

            @Override
            public void write(Log.Level level, String message) {
                log.add(message);
            }
        });
    }

    @AfterEach
    void releaseTheLog() {
        Log.install(null);
    }

    @Test
    void theLogLineCoversThePeriodThatEnded() {
        runFor(10, 5000, 900);
        period.endPeriod();
        runFor(10, 200, 3000);
        period.endPeriod();

        assertThat(log.getLast())
                .isEqualTo("stats: 20 xacts/s, 20 queries/s, 0 client parses/s, 0 server parses/s, 0 binds/s,"
                        + " in 2000 B/s, out 0 B/s, xact 3000 us, query 3000 us, wait 40 us");
    }

    @Test
    void averagesCoverThePreviousPeriodAndTheCurrentOne() {
        pooler.set("log_stats", "0");
        runFor(10, 5000, 900);
        period.endPeriod();
        runFor(10, 300, 1000);
        period.endPeriod();
        runFor(10, 100, 5000);
        Snapshot now = observer.snapshot();
        Activity activity = observer.baseline().until(now, now.pools());

        assertThat(Measure.XACT_COUNT.average(activity)).isEqualTo(20);
        assertThat(Measure.XACT_TIME.average(activity)).isEqualTo(2000);
        assertThat(log).isEmpty();
    }

    private void runFor(int seconds, int transactions, long eachUs) {
        for (int i = 0; i < transactions; i++) {
            counters.onAssignment();
            counters.onWait(40_000);
            counters.onReceived(100);
            counters.onQuery(eachUs * 1000);
            counters.onTransaction(eachUs * 1000);
        }
        pooler.elapsedNs += TimeUnit.SECONDS.toNanos(seconds);
        pooler.pools = List.of(FakePooler.pool(FakePooler.APP, Map.of(), counters));
    }
}
