package pgring.admin.ops;

import pgring.metrics.PoolStats;

/** What some pools have done in all, and in the last so many seconds. */
public record Activity(PoolStats total, PoolStats recent, double seconds) {
    public double perSecond(long recentCount) {
        return recentCount / seconds;
    }
}
