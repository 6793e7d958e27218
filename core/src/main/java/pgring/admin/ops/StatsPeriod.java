package pgring.admin.ops;

import java.util.Locale;
import java.util.concurrent.TimeUnit;
import pgring.config.Keys;
import pgring.control.ControlException;
import pgring.control.Snapshot;
import pgring.log.Log;

/**
 * Once a second it has the observer look at failing pools. It ends a stats_period whenever one is due, and logs PgBouncer's
 * {@code stats:} line. Runs until interrupted.
 */
public final class StatsPeriod implements Runnable {
    /** Looking this often lets a changed stats_period take effect without waiting out the old one. */
    private static final long CHECK_NS = 1_000_000_000L;

    private final Observer observer;

    public StatsPeriod(Observer observer) {
        this.observer = observer;
    }

    @Override
    public void run() {
        long startedNs = System.nanoTime();
        try {
            while (true) {
                TimeUnit.NANOSECONDS.sleep(CHECK_NS);
                observer.reviewFailures();
                long periodNs = observer.config().get(Keys.STATS_PERIOD);
                if (System.nanoTime() - startedNs >= periodNs) {
                    startedNs = System.nanoTime();
                    endPeriod();
                }
            }
        } catch (InterruptedException closing) {
            Thread.currentThread().interrupt();
        }
    }

    void endPeriod() {
        try {
            Snapshot now = observer.snapshot();
            Activity period = observer.startPeriod(now).until(now, now.pools());
            if (observer.config().get(Keys.LOG_STATS)) {
                Log.info(line(period));
            }
        } catch (ControlException e) {
            if (!observer.lifecycle().draining()) {
                Log.warn("could not gather statistics: " + e.getMessage());
            }
        }
    }

    private static String line(Activity period) {
        return String.format(
                Locale.ROOT,
                "stats: %d xacts/s, %d queries/s, %d client parses/s, %d server parses/s, %d binds/s,"
                        + " in %d B/s, out %d B/s, xact %d us, query %d us, wait %d us",
                Measure.XACT_COUNT.average(period),
                Measure.QUERY_COUNT.average(period),
                Measure.CLIENT_PARSE_COUNT.average(period),
                Measure.SERVER_PARSE_COUNT.average(period),
                Measure.BIND_COUNT.average(period),
                Measure.RECEIVED.average(period),
                Measure.SENT.average(period),
                Measure.XACT_TIME.average(period),
                Measure.QUERY_TIME.average(period),
                Measure.WAIT_TIME.average(period));
    }
}
