package pgring.replica;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;
import pgring.config.Endpoint;
import pgring.config.Keys;
import pgring.config.PoolSettings;
import pgring.context.ShardContext;
import pgring.context.Watched;
import pgring.log.Log;
import pgring.pool.Pool;
import pgring.pool.PoolSpec;
import pgring.pool.Topology;
import pgring.server.Servers;

/** Probes one database's hosts, as the user of the pool that first needed it, and writes what it finds to the topology. */
public final class Monitor implements Watched {
    /** How long it goes on without a host, if its pool has no client or may not log in. Any pool can start it again. */
    private static final long USELESS_NS = 10_000_000_000L;

    private final Chain.Node<Watched> watchNode = new Chain.Node<>(this);
    private final ShardContext context;
    private final Pool pool;
    private final Topology topology;
    private final PrimaryHistory history = new PrimaryHistory();
    private final Succession succession = new Succession();

    /** A host that is listed as a candidate and as a replica is probed once. */
    private final Map<Endpoint, Probe> probes = new LinkedHashMap<>();

    private final List<Probe> hosts = new ArrayList<>();
    private final List<Probe> replicas = new ArrayList<>();
    private int primary = Succession.NOBODY;
    private long usedNs;
    private boolean warnedOfCap;

    private Monitor(Servers servers, Pool pool, Topology topology) {
        this.pool = pool;
        this.topology = topology;
        context = servers.context;
        usedNs = context.nowNs();
        topology.database().hosts().forEach(host -> hosts.add(probeOf(servers, host)));
        topology.replicas().forEach(host -> replicas.add(probeOf(servers, host)));
    }

    /** Starts one on this shard unless the topology has one. */
    public static void ensure(Servers servers, Pool pool, Topology topology) {
        if (!pool.isPaused() && topology.claimMonitor()) {
            Monitor monitor = new Monitor(servers, pool, topology);
            servers.context.watch(monitor);
            monitor.onTick();
        }
    }

    @Override
    public Chain.Node<Watched> watchNode() {
        return watchNode;
    }

    @Override
    public void onTick() {
        if (pool.isInUse() && !isLockedOut()) {
            usedNs = context.nowNs();
        }
        PoolSpec spec = pool.spec();
        if (spec.topology() != topology || spec.removed() || pool.isPaused() || isUnused()) {
            stop();
        } else if (leavesRoomForClients(spec.settings())) {
            probes.values().forEach(probe -> probe.poll(spec));
        } else if (probes.values().stream().anyMatch(Probe::hasBegun)) {
            stop();
        } else if (!warnedOfCap) {
            warnedOfCap = true;
            Log.warn(pool.key() + ": replicas and promotions are not followed, since " + probes.size()
                    + " probes would use up max_db_connections or max_user_connections");
        }
    }

    private Probe probeOf(Servers servers, Endpoint host) {
        return probes.computeIfAbsent(host, _ -> new Probe(servers, pool, host, this::review));
    }

    private void stop() {
        watchNode.unlink();
        probes.values().forEach(Probe::stop);
        topology.onMonitorStopped();
    }

    private boolean leavesRoomForClients(PoolSettings settings) {
        return (settings.maxDbConnections() == 0 || settings.maxDbConnections() > probes.size())
                && (settings.maxUserConnections() == 0 || settings.maxUserConnections() > probes.size());
    }

    /** It lasts as long as an idle server, so that clients who come and go find the replicas and the timeline known. */
    private boolean isUnused() {
        boolean connected = hosts.stream().anyMatch(probe -> probe.hasBegun() && !probe.isDown());
        return context.hasPassed(usedNs, connected ? context.config().get(Keys.SERVER_IDLE_TIMEOUT) : USELESS_NS);
    }

    /** Whether this user can no longer log in, where another pool's might. */
    private boolean isLockedOut() {
        return hosts.stream().allMatch(Probe::isDown) && hosts.stream().anyMatch(Probe::wasRefused);
    }

    private void review() {
        // The first to answer may be an old primary that has come back.
        if (primary != Succession.NOBODY
                || hosts.stream().allMatch(probe -> probe.status() != null || probe.isDown())) {
            followPrimary();
        }
        boolean ambiguous = hasRivalPrimary();
        for (int i = 0; i < replicas.size(); i++) {
            Probe probe = replicas.get(i);
            Topology.Reading reading = ambiguous && !probe.isDown() ? PrimaryHistory.DETACHED : judge(probe);
            if (reading.health() != topology.reading(i).health()) {
                Log.info(pool.key().database() + ": replica " + probe.host + " is "
                        + reading.health().name().toLowerCase(Locale.ROOT));
            }
            topology.record(i, reading);
        }
    }

    private void followPrimary() {
        List<@Nullable HostStatus> answers = new ArrayList<>();
        hosts.forEach(probe -> answers.add(probe.status()));
        int found = succession.review(answers);
        if (found != primary && Topology.followsPromotion(topology.database())) {
            Log.info(pool.key().database() + ": the primary is " + hosts.get(found).host);
            topology.setPrimary(hosts.get(found).host);
        }
        primary = found;
        HostStatus sample = found == Succession.NOBODY ? null : answers.get(found);
        if (sample != null && !sample.standby()) {
            history.add(sample);
        }
    }

    /** Whether writes may be going to a host that the samples say nothing about. */
    private boolean hasRivalPrimary() {
        HostStatus latest = history.latest();
        return latest != null
                && !Topology.followsPromotion(topology.database())
                && hosts.stream()
                        .map(Probe::status)
                        .anyMatch(status -> status != null && !status.standby() && !status.sharesHistoryWith(latest));
    }

    private Topology.Reading judge(Probe replica) {
        HostStatus status = replica.status();
        if (status == null) {
            return replica.isDown() ? Topology.Reading.DOWN : Topology.Reading.NONE;
        }
        return history.judge(status, pool.spec().settings().maxReplicaLagNs());
    }
}
