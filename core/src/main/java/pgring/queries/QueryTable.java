package pgring.queries;

import java.util.ArrayList;
import java.util.List;
import org.agrona.BitUtil;
import org.jspecify.annotations.Nullable;
import pgring.control.PoolId;
import pgring.control.QueryInfo;
import pgring.metrics.LatencyRecorder;

/** One shard's totals for each pool and statement. When it is full, a row that has cost little is added to one for the rest. */
final class QueryTable {
    private static final int EVICTION_SAMPLE = 8;

    /** A row that is not used loses half of its claim to a place in this time. */
    private static final long HALF_LIFE_NS = 600_000_000_000L;

    /** The totals of one statement in one pool. */
    static final class Row {
        final Sql sql;
        private final PoolId pool;
        private final LatencyRecorder waits = new LatencyRecorder();
        private final LatencyRecorder runs = new LatencyRecorder();
        private long errors;
        private long rows;
        private long waitNs;
        private long serverNs;
        private long usedNs;
        private @Nullable QueryInfo described;
        private @Nullable Row nextInBucket;

        private Row(PoolId pool, Sql sql) {
            this.pool = pool;
            this.sql = sql;
        }

        void add(QueryCall call, long nowNs) {
            described = null;
            usedNs = nowNs;
            waitNs += call.waitNs;
            serverNs += call.runNs;
            if (call.ran) {
                waits.record(call.waitNs);
                runs.record(call.runNs);
                rows += call.rows + call.dataRows;
                errors += call.sqlState == null ? 0 : 1;
            }
        }

        QueryInfo describe() {
            if (described == null) {
                described = new QueryInfo(
                        pool, sql.fingerprint(), sql.text(), errors, rows, waitNs, serverNs, waits.copy(), runs.copy());
            }
            return described;
        }

        private long claim(long nowNs) {
            return serverNs >> Math.min((nowNs - usedNs) / HALF_LIFE_NS, Long.SIZE - 1);
        }
    }

    private final int limit;
    private final @Nullable Row[] buckets;
    private final List<Row> rows = new ArrayList<>();
    private QueryInfo rest = QueryInfo.REST;
    private int hand;

    QueryTable(int limit) {
        this.limit = limit;
        buckets = new Row[BitUtil.findNextPositivePowerOfTwo(Math.max(1, limit))];
    }

    int limit() {
        return limit;
    }

    @Nullable
    Row find(String database, String user, long fingerprint) {
        Row row = buckets[bucketOf(database, user, fingerprint)];
        while (row != null
                && !(row.sql.fingerprint() == fingerprint
                        && row.pool.database().equals(database)
                        && row.pool.user().equals(user))) {
            row = row.nextInBucket;
        }
        return row;
    }

    Row insert(PoolId pool, Sql sql, long nowNs) {
        Row row = new Row(pool, sql);
        if (rows.size() < limit) {
            rows.add(row);
        } else {
            evict(rows.set(weakest(nowNs), row));
        }
        int bucket = bucketOf(row);
        row.nextInBucket = buckets[bucket];
        buckets[bucket] = row;
        return row;
    }

    List<Row> rows() {
        return List.copyOf(rows);
    }

    QueryInfo rest() {
        return rest;
    }

    private int weakest(long nowNs) {
        int weakest = hand;
        for (int i = 0; i < EVICTION_SAMPLE; i++) {
            hand = (hand + 1) % rows.size();
            weakest = rows.get(hand).claim(nowNs) < rows.get(weakest).claim(nowNs) ? hand : weakest;
        }
        return weakest;
    }

    private void evict(Row row) {
        rest = rest.plus(row.describe());
        int bucket = bucketOf(row);
        if (buckets[bucket] == row) {
            buckets[bucket] = row.nextInBucket;
        }
        for (Row each = buckets[bucket]; each != null; each = each.nextInBucket) {
            each.nextInBucket = each.nextInBucket == row ? row.nextInBucket : each.nextInBucket;
        }
    }

    private int bucketOf(Row row) {
        return bucketOf(row.pool.database(), row.pool.user(), row.sql.fingerprint());
    }

    private int bucketOf(String database, String user, long fingerprint) {
        return (Long.hashCode(fingerprint) + 31 * database.hashCode() + user.hashCode()) & (buckets.length - 1);
    }
}
