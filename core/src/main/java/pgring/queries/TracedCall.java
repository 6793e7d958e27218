package pgring.queries;

import org.jspecify.annotations.Nullable;
import pgring.control.PoolId;
import pgring.sql.TraceParent;

/**
 * A call of a sampled trace, on its way from a shard to the thread that makes spans.
 *
 * @param ran false if the statement was only prepared
 * @param waitEndEpochNs 0 if the client had its server already
 */
public record TracedCall(
        TraceParent parent,
        PoolId pool,
        String application,
        String sql,
        boolean ran,
        long rows,
        @Nullable String sqlState,
        long waitEndEpochNs,
        long waitNs,
        long endEpochNs,
        long runNs) {}
