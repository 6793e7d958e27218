package pgring.queries;

import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgring.config.Config;
import pgring.config.Keys;
import pgring.control.PoolId;
import pgring.control.QueryInfo;
import pgring.io.Clock;

/**
 * Takes one shard's finished calls, for the statistics, the slow-query log and the spans. It belongs to that shard's thread,
 * and allocates nothing for a statement that it knows.
 */
public final class QueryRecorder {
    /** Without statistics, the log and the spans still need to find a text by its fingerprint. */
    private static final int ROWS_FOR_TEXTS = 256;

    private final Clock clock;
    private final @Nullable Queue<TracedCall> traced;
    private final SlowLog slowLog = new SlowLog();
    private QueryTable table = new QueryTable(0);
    private @Nullable Config current;
    private boolean showsRows;
    private long slowNs;
    private long nowNs;

    /** The queue, which is null without tracing, drops what does not fit. */
    public QueryRecorder(Config config, Clock clock, @Nullable Queue<TracedCall> traced) {
        this.clock = clock;
        this.traced = traced;
        configure(config);
    }

    /** A new size starts the statistics afresh. */
    public void configure(Config config) {
        if (config == current) {
            return;
        }
        current = config;
        int wanted = config.get(Keys.MAX_TRACKED_QUERIES);
        slowNs = config.get(Keys.LOG_MIN_DURATION);
        showsRows = wanted > 0;
        int limit = !showsRows && (slowNs > 0 || traced != null) ? ROWS_FOR_TEXTS : wanted;
        if (limit != table.limit()) {
            table = new QueryTable(limit);
        }
    }

    public void setTime(long turnNs) {
        nowNs = turnNs;
    }

    public long nowNs() {
        return nowNs;
    }

    /** If not, nothing need be told to it. */
    public boolean isOn() {
        return table.limit() > 0;
    }

    /** Null if the statement is new here. Then make one with {@link Sql#of}. */
    public @Nullable Sql find(Requester client, long fingerprint) {
        QueryTable.Row row = table.find(client.poolDatabase(), client.poolUser(), fingerprint);
        return row == null ? null : row.sql;
    }

    /** The call has just ended. */
    public void record(Requester client, QueryCall call) {
        if (!isOn()) {
            return;
        }
        QueryTable.Row row = table.find(client.poolDatabase(), client.poolUser(), call.sql.fingerprint());
        if (row == null) {
            row = table.insert(poolOf(client), call.sql, nowNs);
        }
        row.add(call, nowNs);
        if (slowNs > 0 && call.waitNs + call.runNs >= slowNs) {
            slowLog.write(client, call, nowNs);
        }
        if (traced != null && call.trace != null) {
            long toEpochNs = clock.epochNs() - clock.nowNs();
            var _ = traced.offer(new TracedCall(
                    call.trace,
                    poolOf(client),
                    client.application(),
                    call.sql.text(),
                    call.ran,
                    call.rows + call.dataRows,
                    call.sqlState,
                    call.waitEndNs == 0 ? 0 : call.waitEndNs + toEpochNs,
                    call.waitNs,
                    nowNs + toEpochNs,
                    call.runNs));
        }
    }

    /** Something that copies each row, and the rest, so that the caller can spread the work over several turns. */
    public List<Supplier<QueryInfo>> rows() {
        List<Supplier<QueryInfo>> rows = new ArrayList<>();
        if (showsRows) {
            QueryInfo rest = table.rest();
            table.rows().forEach(row -> rows.add(row::describe));
            rows.add(() -> rest);
        }
        return rows;
    }

    private static PoolId poolOf(Requester client) {
        return new PoolId(client.poolDatabase(), client.poolUser());
    }
}
