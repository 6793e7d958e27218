package pgring.session;

import org.jspecify.annotations.Nullable;
import pgring.config.Keys;
import pgring.config.PoolSettings;
import pgring.context.ShardContext;
import pgring.metrics.PoolCounters;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** Times one client's wait for a server, and its queries and transactions there, for the statistics and the timeouts. */
final class RequestClock {
    private static final long NONE = 0;

    /** How long a client that never stops pipelining may keep a server that is wanted elsewhere. */
    private static final long TIME_SLICE_NS = 10_000_000;

    private long waitSinceNs;
    private long loanSinceNs;
    private long queryNs;
    private long transactionNs;
    private long activityNs;
    private long pauseNs;
    private boolean toldOfWait;

    /** A request needs a server. Asking again for the same request does not restart its wait. */
    void beginWait(long nowNs) {
        waitSinceNs = isWaiting() ? waitSinceNs : nowNs;
    }

    /** The client has been silent for so long before the request at hand. */
    void onPause(long lengthNs) {
        pauseNs = lengthNs;
    }

    long pauseNs() {
        return pauseNs;
    }

    /** The request has reached a server, or has been answered without one. */
    void endWait() {
        waitSinceNs = NONE;
        toldOfWait = false;
    }

    boolean isWaiting() {
        return waitSinceNs != NONE;
    }

    long waitedNs(long nowNs) {
        return isWaiting() ? Math.max(0, nowNs - waitSinceNs) : 0;
    }

    /** The error of a limit that the wait has passed, or null. */
    @Nullable
    PgError waitOverdue(ShardContext context, PoolSettings settings) {
        if (context.hasPassed(waitSinceNs, settings.queryWaitTimeoutNs())) {
            return PgError.fatal(SqlState.QUERY_CANCELED, "query_wait_timeout");
        }
        return context.hasPassed(waitSinceNs, settings.queryTimeoutNs())
                ? PgError.fatal(SqlState.QUERY_CANCELED, "query_timeout")
                : null;
    }

    /** Returns true once for a wait that has lasted query_wait_notify. */
    boolean takeWaitNotice(ShardContext context) {
        boolean due =
                !toldOfWait && context.hasPassed(waitSinceNs, context.config().get(Keys.QUERY_WAIT_NOTIFY));
        toldOfWait |= due;
        return due;
    }

    void beginLoan(long nowNs) {
        loanSinceNs = nowNs;
        queryNs = NONE;
        transactionNs = NONE;
        activityNs = nowNs;
    }

    long heldNs(long nowNs) {
        return nowNs - loanSinceNs;
    }

    /** How long its query has been running, or how long the client has been silent. */
    long activityNs(long nowNs, boolean running) {
        return nowNs - (running && queryNs != NONE ? queryNs : activityNs);
    }

    boolean hasUsedTimeSlice(long nowNs) {
        return heldNs(nowNs) >= TIME_SLICE_NS;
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

    /** The error of a limit that the query or transaction on the server has passed, or null. */
    @Nullable
    PgError loanOverdue(ShardContext context, PoolSettings settings, boolean serverBusy) {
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

    /** The same for a transaction whose BEGIN, at that time, was deferred, and that has had no statement yet. */
    static @Nullable PgError deferralOverdue(ShardContext context, PoolSettings settings, long beginNs) {
        if (context.hasPassed(beginNs, settings.idleTransactionTimeoutNs())) {
            return PgError.fatal(SqlState.IDLE_IN_TRANSACTION_TIMEOUT, "idle transaction timeout");
        }
        return context.hasPassed(beginNs, settings.transactionTimeoutNs())
                ? PgError.fatal(SqlState.TRANSACTION_TIMEOUT, "transaction timeout")
                : null;
    }
}
