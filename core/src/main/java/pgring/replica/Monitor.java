package pgring.replica;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;
import pgring.context.ShardContext;
import pgring.context.Watched;
import pgring.log.Log;
import pgring.pool.Pool;
import pgring.pool.PoolSpec;
import pgring.pool.Topology;
import pgring.server.Servers;

/** Probes one database's hosts, as the user of the pool that first needed it, and writes what it finds to the topology. */
public final class Monitor implements Watched {
    /** It stops once its pool has had no client for this long. Any other pool's next transaction starts it again. */
    private static final long UNUSED_NS = 10_000_000_000L;

    private final Chain.Node<Watched> watchNode = new Chain.Node<>(this);
    private final ShardContext context;
    private final Pool pool;
    private final Topology topology;
    private final PrimaryHistory history = new PrimaryHistory();
    private final List<Probe> hosts = new ArrayList<>();
    private final List<Probe> replicas = new ArrayList<>();
    private @Nullable Probe primary;
    private long usedNs;

    private Monitor(Servers servers, Pool pool, Topology topology) {
        this.pool = pool;
        this.topology = topology;
        context = servers.context;
        usedNs = context.nowNs();
        topology.database().hosts().forEach(host -> hosts.add(new Probe(servers, pool, host, this::review)));
        topology.replicas().forEach(host -> replicas.add(new Probe(servers, pool, host, this::review)));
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
        if (pool.isInUse()) {
            usedNs = context.nowNs();
        }
        PoolSpec spec = pool.spec();
        if (spec.topology() != topology || spec.removed() || pool.isPaused() || context.hasPassed(usedNs, UNUSED_NS)) {
            watchNode.unlink();
            hosts.forEach(Probe::stop);
            replicas.forEach(Probe::stop);
            topology.onMonitorStopped();
            return;
        }
        long intervalNs = spec.settings().replicaProbeIntervalNs();
        hosts.forEach(probe -> probe.poll(intervalNs));
        replicas.forEach(probe -> probe.poll(intervalNs));
    }

    private void review() {
        hosts.forEach(this::considerAsPrimary);
        HostStatus ofPrimary = primary == null ? null : primary.status();
        if (ofPrimary != null && !ofPrimary.standby()) {
            history.add(ofPrimary);
        }
        for (int i = 0; i < replicas.size(); i++) {
            Probe probe = replicas.get(i);
            HostStatus status = probe.status();
            Topology.Reading reading = status != null
                    ? history.judge(status, pool.spec().settings().maxReplicaLagNs())
                    : probe.isDown() ? Topology.Reading.DOWN : Topology.Reading.NONE;
            if (reading.health() != topology.reading(i).health()) {
                Log.info(pool.key().database() + ": replica " + probe.host + " is "
                        + reading.health().name().toLowerCase(Locale.ROOT));
            }
            topology.record(i, reading);
        }
    }

    /** A promotion starts a higher timeline, so an old primary that comes back never wins again. */
    private void considerAsPrimary(Probe candidate) {
        HostStatus status = candidate.status();
        if (status == null || !status.writable() || candidate == primary) {
            return;
        }
        HostStatus known = history.latest();
        HostStatus present = primary == null ? null : primary.status();
        boolean vacant = present == null || !present.writable();
        boolean wins = vacant;
        if (known != null && known.cluster().equals(status.cluster())) {
            wins = status.timeline() > known.timeline() || (vacant && status.timeline() == known.timeline());
        }
        if (wins) {
            primary = candidate;
            history.add(status);
            if (Topology.followsPromotion(topology.database())) {
                Log.info(pool.key().database() + ": the primary is " + candidate.host);
                topology.setPrimary(candidate.host);
            }
        }
    }
}
