package pgring.control;

import pgring.metrics.Latency;

/**
 * What one normalised statement has cost in one pool. The two sums include the time to prepare it; the distributions have
 * one entry for each call.
 */
public record QueryInfo(
        PoolId pool,
        long fingerprint,
        String sql,
        long errors,
        long rows,
        long waitNs,
        long serverNs,
        Latency waits,
        Latency runs) {
    /** The start of the row for all statements that have none of their own. */
    public static final QueryInfo REST =
            new QueryInfo(new PoolId("(other)", ""), 0, "(further statements)", 0, 0, 0, 0, Latency.NONE, Latency.NONE);

    /** What makes two rows the same statement. */
    public record Key(PoolId pool, long fingerprint) {}

    public Key key() {
        return new Key(pool, fingerprint);
    }

    public boolean isRest() {
        return key().equals(REST.key());
    }

    public long calls() {
        return runs.count();
    }

    /** Both together, under this one's name. */
    public QueryInfo plus(QueryInfo other) {
        return new QueryInfo(
                pool,
                fingerprint,
                sql,
                errors + other.errors,
                rows + other.rows,
                waitNs + other.waitNs,
                serverNs + other.serverNs,
                waits.plus(other.waits),
                runs.plus(other.runs));
    }

    /** What was added after the earlier copy. If the row was dropped and made anew in between, that is everything. */
    public QueryInfo since(QueryInfo earlier) {
        if (earlier.calls() > calls() || earlier.serverNs > serverNs) {
            return this;
        }
        return new QueryInfo(
                pool,
                fingerprint,
                sql,
                Math.max(0, errors - earlier.errors),
                Math.max(0, rows - earlier.rows),
                Math.max(0, waitNs - earlier.waitNs),
                serverNs - earlier.serverNs,
                waits.since(earlier.waits),
                runs.since(earlier.runs));
    }
}
