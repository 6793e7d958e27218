package pgring.session;

import org.jspecify.annotations.Nullable;
import pgring.config.PoolSettings;
import pgring.context.ShardContext;
import pgring.metrics.PoolCounters;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** Times one loan's queries and transactions, for the statistics and for the timeouts. */
final class LoanMeter {
    private static final long NONE = 0;

    private long queryNs;
    private long transactionNs;
    private long activityNs;

    void reset(long nowNs) {
        queryNs = NONE;
        transactionNs = NONE;
        activityNs = nowNs;
    }

    void onRequest(long nowNs) {
        activityNs = nowNs;
        if (queryNs == NONE) {
            queryNs = nowNs;
        }
        if (transactionNs == NONE) {
            transactionNs = nowNs;
        }
    }

    void onResponse(long nowNs) {
        activityNs = nowNs;
    }

    /** With more owed, the next query of a pipeline starts where this one ends. */
    void onReady(PoolCounters counters, long nowNs, boolean transactionEnded, boolean moreOwed) {
        counters.onQuery(queryNs == NONE ? 0 : nowNs - queryNs);
        queryNs = moreOwed ? nowNs : NONE;
        if (transactionEnded) {
            counters.onTransaction(transactionNs == NONE ? 0 : nowNs - transactionNs);
            transactionNs = queryNs;
        }
    }

    /** The error of a timeout that has passed, or null. */
    @Nullable
    PgError overdue(ShardContext context, PoolSettings settings, boolean serverBusy, boolean atRest) {
        if (atRest) {
            return null;
        }
        if (serverBusy && queryNs != NONE && context.hasPassed(queryNs, settings.queryTimeoutNs())) {
            return PgError.fatal(SqlState.QUERY_CANCELED, "query timeout");
        }
        if (!serverBusy && context.hasPassed(activityNs, settings.idleTransactionTimeoutNs())) {
            return PgError.fatal(SqlState.IDLE_IN_TRANSACTION_TIMEOUT, "idle transaction timeout");
        }
        return transactionNs != NONE && context.hasPassed(transactionNs, settings.transactionTimeoutNs())
                ? PgError.fatal(SqlState.TRANSACTION_TIMEOUT, "transaction timeout")
                : null;
    }
}
