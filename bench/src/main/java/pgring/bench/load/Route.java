package pgring.bench.load;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;

/**
 * The queries of one application. Unlike pgbench, it carries on after a query was shed. Open loop, it sends on a fixed
 * schedule and counts latency from that schedule, however late a client became free.
 */
public final class Route {
    private static final String SHED = "53300";

    private final Latencies completed = new Latencies();
    private final AtomicLong completedInTime = new AtomicLong();
    private final AtomicLong shed = new AtomicLong();
    private final AtomicLong nextSlot = new AtomicLong();
    private final String sql;
    private final Duration duration;
    private final double rate;
    private final long startNs = System.nanoTime();

    private Route(String sql, Duration duration, double rate) {
        this.sql = sql;
        this.duration = duration;
        this.rate = rate;
    }

    public static Route openLoop(Clients clients, String sql, Duration duration, double rate)
            throws IOException, InterruptedException {
        Route route = new Route(sql, duration, rate);
        Crowd.run(clients.size(), duration.plus(Clients.LOGIN_LIMIT), i -> route.drive(clients.get(i)))
                .requireSuccess();
        return route;
    }

    /** Each client sends its next query as soon as it has an answer. Only the completed rate means anything. */
    public static Route closedLoop(Clients clients, String sql, Duration duration)
            throws IOException, InterruptedException {
        return openLoop(clients, sql, duration, Double.POSITIVE_INFINITY);
    }

    private void drive(Client client) throws IOException {
        long endNs = startNs + duration.toNanos();
        while (System.nanoTime() < endNs) {
            long dueNs = startNs + (long) (nextSlot.getAndIncrement() * 1e9 / rate);
            if (dueNs >= endNs) {
                return;
            }
            while (System.nanoTime() < dueNs) {
                LockSupport.parkNanos(dueNs - System.nanoTime());
            }
            if (isServed(client)) {
                long nowNs = System.nanoTime();
                completed.recordMicros((nowNs - dueNs) / 1000);
                completedInTime.addAndGet(nowNs <= endNs ? 1 : 0);
            } else {
                shed.incrementAndGet();
            }
        }
    }

    private boolean isServed(Client client) throws IOException {
        try {
            client.query(sql);
            return true;
        } catch (ServerError e) {
            if (!e.sqlState().equals(SHED)) {
                throw e;
            }
            return false;
        }
    }

    public Latencies latencies() {
        return completed;
    }

    public double completedPerSecond() {
        return completedInTime.get() * 1e9 / duration.toNanos();
    }

    public long shed() {
        return shed.get();
    }

    public double offered() {
        return Math.ceil(rate * duration.toNanos() / 1e9);
    }

    /** Queries that fell due but found no free client before the end. */
    public double unsent() {
        return Math.max(0, offered() - completed.count() - shed.get());
    }
}
