package pgring.admin.prometheus;

import io.prometheus.metrics.expositionformats.PrometheusTextFormatWriter;
import io.prometheus.metrics.model.snapshots.Labels;
import java.io.IOException;
import java.io.OutputStream;
import pgring.admin.ops.Observer;
import pgring.admin.view.RoutingViews;
import pgring.admin.view.View;
import pgring.config.Keys;
import pgring.control.CertificateExpiry;
import pgring.control.Lifecycle;
import pgring.control.PoolInfo;
import pgring.control.ReloadInfo;
import pgring.control.ReplicaInfo;
import pgring.control.RouteInfo;
import pgring.control.ShardInfo;
import pgring.control.Snapshot;
import pgring.io.EngineGauges;
import pgring.memory.MemoryUse;
import pgring.memory.Pressure;
import pgring.metrics.ShardStats;

/** Writes all metrics in Prometheus's text format. One thread at a time may use it. */
public final class Exposition {
    public static final String CONTENT_TYPE = PrometheusTextFormatWriter.CONTENT_TYPE;

    static final int MAX_POOLS = 250;
    static final int MAX_ROUTES = 100;

    private final Observer observer;
    private final PoolLimit poolLimit = new PoolLimit(MAX_POOLS);

    public Exposition(Observer observer) {
        this.observer = observer;
    }

    public void write(Snapshot now, OutputStream stream) throws IOException {
        Families out = new Families();
        process(out, now);
        configuration(out);
        memory(out, observer.control().memory());
        for (PoolInfo pool : poolLimit.apply(now.applicationPools())) {
            new PoolMetrics(out, pool).write(now.isPaused(pool.id()));
        }
        now.shards().forEach(shard -> shard(out, shard));
        now.shards().forEach(shard -> incidents(out, shard.stats()));
        observer.control()
                .primaries()
                .forEach((database, count) -> out.gauge(
                        "pgring_primaries",
                        "Hosts that answer probes as a primary.",
                        Labels.of("database", database),
                        count));
        now.replicas().forEach(replica -> replica(out, replica));
        for (RouteInfo route : RoutingViews.mostPressed(now, MAX_ROUTES)) {
            // Clients choose these names, so only routes that are in trouble are worth a series.
            if (route.waiting() > 0 || route.shed() > 0) {
                route(out, route);
            }
        }
        JvmMetrics.write(out);
        PrometheusTextFormatWriter.create().write(stream, out.build());
    }

    private void process(Families out, Snapshot now) {
        Lifecycle lifecycle = observer.lifecycle();
        Labels none = Labels.EMPTY;
        Labels build = Labels.of(
                "version", lifecycle.version(), "engine", lifecycle.runtime().getOrDefault("engine", ""));
        int maxClients = observer.config().get(Keys.MAX_CLIENT_CONN);
        out.gauge("pgring_build_info", "Always 1; the labels say what is running.", build, 1);
        out.gauge("pgring_uptime_seconds", "Time since the start.", none, observer.uptimeSeconds());
        out.gauge("pgring_draining", "Whether a shutdown has begun.", none, lifecycle.draining() ? 1 : 0);
        out.gauge("pgring_max_client_connections", "The max_client_conn setting.", none, maxClients);
        out.gauge("pgring_login_clients", "Clients that are logging in.", none, now.loginClients());
        out.gauge(
                "pgring_pools",
                "Pools that exist.",
                none,
                now.applicationPools().size());
    }

    private void configuration(Families out) {
        ReloadInfo reload = observer.lifecycle().lastReload();
        Labels none = Labels.EMPTY;
        out.counter("pgring_reload_failures", "Reloads that failed.", none, reload.failures());
        out.gauge("pgring_reload_failing", "Whether the latest reload failed.", none, reload.failure() == null ? 0 : 1);
        out.gauge(
                "pgring_settings_awaiting_restart",
                "Changed keys that need a restart.",
                none,
                reload.needRestart().size());
        for (CertificateExpiry certificate : observer.lifecycle().certificates()) {
            out.gauge(
                    "pgring_certificate_expiry_timestamp_seconds",
                    "When a configured certificate stops being valid.",
                    Labels.of("setting", certificate.setting(), "subject", certificate.subject()),
                    certificate.notAfter().getEpochSecond());
        }
    }

    private static void memory(Families out, MemoryUse use) {
        Labels none = Labels.EMPTY;
        out.gauge("pgring_memory_budget_bytes", "The memory that peers may make pgring hold.", none, use.limitBytes());
        use.byKind()
                .forEach((kind, bytes) -> out.gauge(
                        "pgring_memory_used_bytes",
                        "What is in use of the budget.",
                        Labels.of("kind", View.keyword(kind)),
                        bytes));
        for (Pressure step : Pressure.values()) {
            if (step != Pressure.NONE) {
                out.gauge(
                        "pgring_memory_pressure",
                        "Whether pgring is taking this step to save memory.",
                        Labels.of("step", View.keyword(step)),
                        use.pressure().compareTo(step) >= 0 ? 1 : 0);
            }
        }
        out.counter(
                "pgring_memory_closed_clients",
                "Clients that were closed for holding most.",
                none,
                use.closedClients());
    }

    /** The shards' counts add up. All start from zero, so that an alert on a rate sees the first burst. */
    private static void incidents(Families out, ShardStats stats) {
        stats.refusals()
                .forEach((reason, count) -> out.counter(
                        "pgring_logins_refused",
                        "Logins that failed.",
                        Labels.of("reason", View.keyword(reason)),
                        count));
        stats.handshakes().forEach((outcome, count) -> {
            String[] words = View.keyword(outcome).split("_", 2);
            out.counter(
                    "pgring_tls_handshakes",
                    "TLS handshakes that ended.",
                    Labels.of("side", words[0], "result", words[1]),
                    count);
        });
        stats.timeouts()
                .forEach((setting, count) -> out.counter(
                        "pgring_timeouts",
                        "Connections that a timeout ended.",
                        Labels.of("setting", View.keyword(setting)),
                        count));
    }

    private static void shard(Families out, ShardInfo shard) {
        Labels labels = Labels.of("shard", Integer.toString(shard.index()));
        Labels clients = labels.add("side", "client");
        Labels servers = labels.add("side", "server");
        ShardStats stats = shard.stats();
        EngineGauges engine = shard.engine();
        String held = "Connections that the shard holds.";
        String moved = "Connections that left for another shard.";
        out.gauge("pgring_shard_connections", held, clients, shard.clients());
        out.gauge("pgring_shard_connections", held, servers, shard.servers());
        out.counter("pgring_shard_hand_overs", moved, clients, stats.clientHandOvers());
        out.counter("pgring_shard_hand_overs", moved, servers, stats.serverHandOvers());
        out.counter("pgring_shard_busy_seconds", "Time not spent waiting for events.", labels, stats.busyNs() / 1e9);
        out.counter("pgring_shard_batches", "Sends with the reads of several clients.", labels, stats.batches());
        out.counter("pgring_shard_batched_reads", "Reads in those sends.", labels, stats.batchedReads());
        out.counter(
                "pgring_shard_resent_reads",
                "Reads that left a batch for another server.",
                labels,
                stats.resentReads());
        out.counter("pgring_shard_turns", "Turns of the event loop.", labels, stats.turns());
        out.counter("pgring_shard_accepted", "Connections accepted.", labels, stats.accepted());
        out.counter("pgring_shard_login_failures", "Clients refused at login.", labels, stats.loginFailures());
        out.counter("pgring_shard_cancel_requests", "Cancel requests received.", labels, stats.cancelRequests());
        out.gauge("pgring_shard_buffers", "Receive buffers.", labels, engine.buffers());
        out.gauge("pgring_shard_buffers_in_use", "Receive buffers that hold data.", labels, engine.buffersInUse());
        out.counter(
                "pgring_shard_buffer_shortages", "Receives that found no buffer.", labels, engine.bufferShortages());
        out.gauge("pgring_shard_spill_bytes", "Bytes kept for slow peers.", labels, engine.spillBytes());
    }

    private static void replica(Families out, ReplicaInfo replica) {
        Labels labels = Labels.of("database", replica.database(), "replica", replica.host() + ":" + replica.port());
        boolean healthy = replica.state().equals(ReplicaInfo.HEALTHY);
        out.gauge("pgring_replica_healthy", "Whether the replica may take reads.", labels, healthy ? 1 : 0);
        out.gauge("pgring_replica_active_servers", "Its servers that are in use.", labels, replica.activeServers());
        if (replica.lagNs() >= 0) {
            out.gauge("pgring_replica_lag_seconds", "How far it is behind the primary.", labels, replica.lagNs() / 1e9);
        }
    }

    private static void route(Families out, RouteInfo route) {
        Labels labels = PoolMetrics.labels(route.pool()).add("application", route.application());
        out.gauge("pgring_route_in_flight", "Clients of one application that have a server.", labels, route.inFlight());
        out.gauge("pgring_route_waiting", "Clients of one application that wait.", labels, route.waiting());
        out.counter("pgring_route_shed", "Queries of one application that were refused.", labels, route.shed());
    }
}
