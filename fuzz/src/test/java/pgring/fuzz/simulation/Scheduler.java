package pgring.fuzz.simulation;

import java.util.PriorityQueue;
import pgring.io.Clock;

/** Simulated time, and everything that is going to happen in it. */
final class Scheduler implements Clock {
    static final long US = 1_000;
    static final long MS = 1_000_000;
    static final long SECOND = 1_000_000_000;

    private record Event(long atNs, long order, boolean isWork, Runnable action) implements Comparable<Event> {
        @Override
        public int compareTo(Event other) {
            return atNs != other.atNs ? Long.compare(atNs, other.atNs) : Long.compare(order, other.order);
        }
    }

    private final PriorityQueue<Event> events = new PriorityQueue<>();
    private long nowNs = SECOND;
    private long scheduled;
    private int work;

    @Override
    public long nowNs() {
        return nowNs;
    }

    @Override
    public long epochMs() {
        return nowNs / MS;
    }

    /** Something that is under way outside the pooler, such as bytes on a wire or a query. */
    void after(long delayNs, Runnable action) {
        work++;
        events.add(new Event(nowNs + delayNs, scheduled++, true, action));
    }

    /** Something that no client's progress should depend on. */
    void timer(long delayNs, Runnable action) {
        events.add(new Event(nowNs + delayNs, scheduled++, false, action));
    }

    boolean hasWork() {
        return work > 0;
    }

    void step() {
        Event event = events.remove();
        nowNs = event.atNs;
        work -= event.isWork ? 1 : 0;
        event.action.run();
    }
}
