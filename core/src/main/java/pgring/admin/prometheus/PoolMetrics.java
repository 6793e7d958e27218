package pgring.admin.prometheus;

import io.prometheus.metrics.model.snapshots.Labels;
import pgring.admin.view.View;
import pgring.control.ConnectionState;
import pgring.control.PoolId;
import pgring.control.PoolInfo;
import pgring.metrics.PinReason;
import pgring.metrics.PoolStats;
import pgring.metrics.ReplicaDecision;
import pgring.metrics.ShedLimit;
import pgring.metrics.Tally;

/** The series of one pool. Those for rare events appear with the first such event. */
final class PoolMetrics {
    private final Families out;
    private final PoolInfo pool;
    private final PoolStats stats;
    private final Labels labels;

    PoolMetrics(Families out, PoolInfo pool) {
        this.out = out;
        this.pool = pool;
        this.stats = pool.stats();
        this.labels = labels(pool.id());
    }

    static Labels labels(PoolId id) {
        return Labels.of("database", id.database(), "user", id.user());
    }

    void write(boolean paused) {
        gauge("pgring_pool_size", "The pool's pool_size, or 0 for no limit.", pool.size());
        gauge("pgring_pool_paused", "Whether the pool is paused.", paused ? 1 : 0);
        gauge(
                "pgring_pool_failing",
                "Whether the last attempt to open a server failed.",
                pool.failure() == null ? 0 : 1);
        gauge("pgring_max_wait_seconds", "How long the oldest waiting client has waited.", pool.maxWaitNs() / 1e9);
        gauge("pgring_pinned_clients", "Clients that keep a server between transactions.", pool.pinnedClients());
        connections();
        traffic();
        events();
        out.histogram("pgring_wait_duration_seconds", "Time until a client got a server.", labels, stats.waits());
        out.histogram("pgring_query_duration_seconds", "Time that a query took.", labels, stats.queries());
        out.histogram(
                "pgring_transaction_duration_seconds", "Time that a transaction took.", labels, stats.transactions());
    }

    private void connections() {
        for (ConnectionState state : ConnectionState.values()) {
            Labels byState = labels.add("state", View.keyword(state).replaceFirst("[a-z]+_", ""));
            if (state.isServer()) {
                out.gauge("pgring_servers", "Server connections by state.", byState, pool.count(state));
            } else if (state != ConnectionState.CLIENT_LOGIN) {
                out.gauge("pgring_clients", "Client connections by state.", byState, pool.count(state));
            }
        }
    }

    private void traffic() {
        out.counter(
                "pgring_transactions",
                "Transactions that ended.",
                labels,
                stats.transactions().count());
        out.counter(
                "pgring_queries", "Queries that ended.", labels, stats.queries().count());
        tally("pgring_server_assignments", "Times that a client was given a server.", Tally.ASSIGNMENTS);
        tally("pgring_received_bytes", "Bytes from clients.", Tally.RECEIVED_BYTES);
        tally("pgring_sent_bytes", "Bytes to clients.", Tally.SENT_BYTES);
        tally("pgring_client_parses", "Statements that clients prepared.", Tally.CLIENT_PARSES);
        tally("pgring_server_parses", "Statements prepared on servers.", Tally.SERVER_PARSES);
        tally("pgring_binds", "Prepared statements that clients bound.", Tally.BINDS);
        tally("pgring_statement_cache_hits", "Uses of a statement that the server already had.", Tally.STATEMENT_HITS);
    }

    private void events() {
        stats.errors()
                .forEach((sqlState, count) ->
                        event("pgring_errors", "Errors sent to clients.", labels.add("sqlstate", sqlState), count));
        for (PinReason reason : PinReason.values()) {
            Labels byReason = labels.add("reason", View.keyword(reason));
            event(
                    "pgring_pins",
                    "Times that a client was pinned.",
                    byReason,
                    stats.pins().get(reason));
        }
        // From zero, since an alert on the rate would miss a burst that also created the series.
        for (ShedLimit limit : ShedLimit.values()) {
            Labels byLimit = labels.add("limit", View.keyword(limit));
            out.counter(
                    "pgring_shed",
                    "Queries refused instead of queued.",
                    byLimit,
                    stats.shed().get(limit));
        }
        for (ReplicaDecision decision : ReplicaDecision.values()) {
            Labels byDecision = labels.add("target", decision.target()).add("reason", decision.reason());
            event(
                    "pgring_routed",
                    "Transactions by where they went.",
                    byDecision,
                    stats.routed().get(decision));
        }
    }

    private void gauge(String name, String help, Number value) {
        out.gauge(name, help, labels, value);
    }

    private void tally(String name, String help, Tally tally) {
        out.counter(name, help, labels, stats.get(tally));
    }

    private void event(String name, String help, Labels kind, long count) {
        if (count > 0) {
            out.counter(name, help, kind, count);
        }
    }
}
