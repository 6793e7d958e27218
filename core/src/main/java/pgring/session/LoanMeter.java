package pgring.session;

import org.jspecify.annotations.Nullable;
import pgring.config.PoolSettings;
import pgring.context.ShardContext;
import pgring.metrics.PoolCounters;
import pgring.protocol.Exchange;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** Times one loan's queries and transactions, for the statistics and for the timeouts. */
final class LoanMeter {
    private static final long NONE = 0;

    private long sinceNs;
    private long sentBytes;
    private long queryNs;
    private long transactionNs;
    private long activityNs;

    static void count(PoolCounters counters, Exchange.StatementEvent event) {
        switch (event) {
            case CLIENT_PARSE -> counters.onClientParse();
            case SERVER_PARSE -> counters.onServerParse();
            case BIND -> counters.onBind();
            case CACHE_HIT -> counters.onStatementHit();
        }
    }

    void begin(PooledClient client, long nowNs) {
        sinceNs = nowNs;
        sentBytes = client.link.sentBytes();
        queryNs = NONE;
        transactionNs = NONE;
        activityNs = nowNs;
        if (client.isWelcomed()) {
            client.home.counters().onAssignment();
            client.home.counters().onWait(Math.max(0, nowNs - client.requestNs));
        }
    }

    long sinceNs() {
        return sinceNs;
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

    void onResponse(PooledClient client, long nowNs) {
        client.home.counters().onSent(client.link.sentBytes() - sentBytes);
        sentBytes = client.link.sentBytes();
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
