package pgring.uring;

/**
 * Decides how many completions are worth one wake-up. Waking costs more CPU than forwarding a message does, and while
 * many sockets are busy the next completion is never far. With few busy sockets any wait would only add latency.
 */
final class Batching {
    /** The longest that a completion waits for others. */
    static final int MAX_DELAY_US = Integer.getInteger("b.delay", 200);

    private static final long PERIOD_NS = 4_000_000;
    private static final int SOCKETS_PER_COMPLETION = Integer.getInteger("b.div", 6);
    private static final int MAX_COMPLETIONS = Integer.getInteger("b.max", 16);

    private long periodStartNs;
    private short period;
    private int busySockets;
    private int completions = 1;

    void onReceived(UringLink link) {
        if (link.busyPeriod != period) {
            link.busyPeriod = period;
            busySockets++;
        }
    }

    int completionsToAwait(long nowNs) {
        long elapsedNs = nowNs - periodStartNs;
        if (elapsedNs >= PERIOD_NS) {
            int busy = elapsedNs < 4 * PERIOD_NS ? busySockets : 0;
            completions = Math.clamp(busy / SOCKETS_PER_COMPLETION, 1, MAX_COMPLETIONS);
            periodStartNs = nowNs;
            period++;
            busySockets = 0;
        }
        return completions;
    }
}
