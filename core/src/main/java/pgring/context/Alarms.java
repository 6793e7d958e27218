package pgring.context;

import pgring.collect.Chain;

/**
 * One shard's deadlines that are too near for its 100 ms tick. Setting one costs a step for each that is due later, so
 * they suit short delays of much the same length. All of it belongs to the shard's thread.
 */
public final class Alarms {
    /** An action that can be scheduled again and again without allocating. */
    public static final class Alarm {
        private final Chain.Node<Alarm> node = new Chain.Node<>(this);
        private final Runnable action;
        private long dueNs;

        public Alarm(Runnable action) {
            this.action = action;
        }

        public void cancel() {
            node.unlink();
        }
    }

    private final Chain<Alarm> soonestFirst = new Chain<>();

    /** Replaces the alarm's earlier time, if it had one. */
    public void set(Alarm alarm, long dueNs) {
        alarm.cancel();
        alarm.dueNs = dueNs;
        Alarm before = soonestFirst.last();
        while (before != null && before.dueNs > dueNs) {
            before = before.node.previous();
        }
        soonestFirst.addAfter(before == null ? null : before.node, alarm.node);
    }

    /** Runs those that are due. One that sets itself again for the past cannot keep the shard here. */
    public void ring(long nowNs) {
        for (int left = soonestFirst.size(); left > 0; left--) {
            Alarm next = soonestFirst.first();
            if (next == null || next.dueNs > nowNs) {
                return;
            }
            next.cancel();
            next.action.run();
        }
    }

    /** How long the shard may sleep as far as its alarms are concerned. */
    public long untilNextNs(long nowNs) {
        Alarm next = soonestFirst.first();
        return next == null ? Long.MAX_VALUE : Math.max(0, next.dueNs - nowNs);
    }
}
