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
import pgring.context.Alarms.Alarm;
import pgring.context.Completion;
import pgring.context.ShardContext;
import pgring.context.Watched;
import pgring.log.Log;
import pgring.pool.ConductorMessage;
import pgring.pool.Pool;
import pgring.pool.PoolSpec;
import pgring.pool.Primaries;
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
    private final List<CatchUp> catchUps = new ArrayList<>();
    private final Alarm alarm = new Alarm(this::review);
    private final Runnable onDemand;
    private Primaries.@Nullable Primary remembered;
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
        replicas.forEach(_ -> catchUps.add(new CatchUp()));
        onDemand = () -> context.complete(this::review);
        Primaries.Primary last = context.commons.catalog.primaries().of(topology.database());
        if (last != null && Topology.followsPromotion(topology.database())) {
            succession.resume(topology.database().hosts().indexOf(last.host()), last.cluster(), last.timeline());
        }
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
        if (spec.topology() != topology || spec.removed() || hasDrained() || isUnused()) {
            stop();
        } else if (leavesRoomForClients(spec.settings())) {
            probes.values().forEach(probe -> probe.poll(spec));
            catchUps.forEach(CatchUp::onTick);
            topology.setPrimariesSeen(countPrimaries());
            review();
        } else if (probes.values().stream().anyMatch(Probe::hasBegun)) {
            stop();
        } else if (!warnedOfCap) {
            warnedOfCap = true;
            Log.warn(pool.key() + ": replicas and promotions are not followed, since " + probes.size()
                    + " probes would use up max_db_connections or max_user_connections");
            topology.onHostsSurveyed();
            announce();
        }
    }

    private Probe probeOf(Servers servers, Endpoint host) {
        return probes.computeIfAbsent(host, _ -> new Probe(servers, pool, host, this::review));
    }

    private void stop() {
        watchNode.unlink();
        alarm.cancel();
        probes.values().forEach(Probe::stop);
        topology.onMonitorStopped();
        announce();
    }

    /** Transactions that a pause is still waiting for must not commit on a host that has been deposed meanwhile. */
    private boolean hasDrained() {
        return pool.isPaused()
                && context.commons.catalog.poolsOf(pool.key().database()).stream()
                        .noneMatch(other -> other.isPaused() && other.liveServers() > 0);
    }

    private boolean leavesRoomForClients(PoolSettings settings) {
        return (settings.maxDbConnections() == 0 || settings.maxDbConnections() > probes.size())
                && (settings.maxUserConnections() == 0 || settings.maxUserConnections() > probes.size());
    }

    /** It lasts as long as an idle server, so that clients who come and go find the replicas and the timeline known. */
    private boolean isUnused() {
        if (pool.vacancy().isWanted(context.nowNs())) {
            return true;
        }
        // Replicas count too: through an outage, only these probes know how far they had got.
        boolean connected =
                !isLockedOut() && probes.values().stream().anyMatch(probe -> probe.hasBegun() && !probe.isDown());
        return context.hasPassed(usedNs, connected ? context.config().get(Keys.SERVER_IDLE_TIMEOUT) : USELESS_NS);
    }

    /** Whether this user can no longer log in, where another pool's might. */
    private boolean isLockedOut() {
        return hosts.stream().allMatch(Probe::isDown) && hosts.stream().anyMatch(Probe::wasRefused);
    }

    private void review() {
        if (!watchNode.isLinked()) {
            return;
        }
        // The first to answer may be an old primary that has come back.
        if (primary != Succession.NOBODY
                || hosts.stream().allMatch(probe -> probe.status() != null || probe.isDown())) {
            followPrimary();
        }
        topology.setPrimaryDown(isPrimaryDown());
        if (!catchUps.stream().allMatch(CatchUp::isResting)) {
            topology.news().awaitDemand(onDemand);
        }
        judgeReplicas();
        pursueCatchUps();
    }

    private boolean isPrimaryDown() {
        if (primary == Succession.NOBODY || !Topology.followsPromotion(topology.database())) {
            return hosts.stream().allMatch(probe -> probe.isDown() && !probe.wasRefused());
        }
        Probe probe = hosts.get(primary);
        HostStatus status = probe.status();
        return status == null ? probe.isDown() && !probe.wasRefused() : status.standby();
    }

    private void judgeReplicas() {
        boolean ambiguous = hasRivalPrimary();
        long nowNs = context.commons.clock.nowNs();
        long maxWaitNs = pool.spec().settings().maxReplicaWaitNs();
        boolean changed = false;
        for (int i = 0; i < replicas.size(); i++) {
            Probe probe = replicas.get(i);
            Topology.Reading reading = ambiguous && !probe.isDown() ? PrimaryHistory.DETACHED : judge(probe);
            CatchUp catchUp = catchUps.get(i);
            catchUp.review(reading, topology.news().wantedNs(), nowNs, maxWaitNs);
            reading = reading.withPrompt(catchUp.isPrompt());
            changed |= !reading.equals(topology.reading(i));
            if (reading.health() != topology.reading(i).health()) {
                Log.info(pool.key().database() + ": replica " + probe.host + " is "
                        + reading.health().name().toLowerCase(Locale.ROOT));
            }
            topology.record(i, reading);
        }
        if (changed) {
            announce();
        }
    }

    /** Asks the primary where its WAL ends now, and then each replica in question until it has got there. */
    private void pursueCatchUps() {
        HostStatus latest = history.latest();
        long nextNs = Long.MAX_VALUE;
        for (int i = 0; latest != null && i < replicas.size(); i++) {
            CatchUp catchUp = catchUps.get(i);
            if (!catchUp.isUnderWay()) {
                continue;
            }
            nextNs = Math.min(nextNs, catchUp.deadlineNs());
            // Reads that came after this catch-up began need not wait for its end to have their sample taken.
            if (latest.askedNs() < Math.max(catchUp.goalNs(), topology.news().wantedNs())) {
                nextNs = Math.min(nextNs, hosts.get(primary).hurry());
            }
            if (topology.reading(i).currentAsOfNs() < latest.askedNs()) {
                nextNs = Math.min(nextNs, replicas.get(i).hurry());
            }
        }
        if (nextNs == Long.MAX_VALUE) {
            alarm.cancel();
        } else {
            context.alarms.set(alarm, nextNs);
        }
    }

    private void announce() {
        for (long shards = topology.news().announce(); shards != 0; shards &= shards - 1) {
            int shard = Long.numberOfTrailingZeros(shards);
            context.post(shard, new Completion(() -> topology.news().deliver(shard)));
        }
    }

    private void followPrimary() {
        List<@Nullable HostStatus> answers = new ArrayList<>();
        hosts.forEach(probe -> answers.add(probe.status()));
        int found = succession.review(answers);
        if (found != primary && Topology.followsPromotion(topology.database())) {
            Log.info(pool.key().database() + ": the primary is " + hosts.get(found).host);
            topology.setPrimary(hosts.get(found).host);
            // Pools that are backing off from the old one need not sit that out.
            context.commons.catalog.poolsOf(pool.key().database()).stream()
                    .filter(other -> other.standing().failure() != null)
                    .forEach(other -> context.tellConductor(new ConductorMessage.Retry(other)));
        }
        primary = found;
        HostStatus sample = found == Succession.NOBODY ? null : answers.get(found);
        if (sample != null && !sample.standby()) {
            history.add(sample);
            remember(new Primaries.Primary(hosts.get(found).host, sample.cluster(), sample.timeline()));
        }
        if (topology.isPrimaryInDoubt()) {
            topology.onHostsSurveyed();
            announce();
        }
    }

    private void remember(Primaries.Primary found) {
        if (!found.equals(remembered) && Topology.followsPromotion(topology.database())) {
            remembered = found;
            context.commons.catalog.primaries().remember(topology.database(), found);
        }
    }

    /** Two names of one server share a history, and a promotion begins a new one. */
    private int countPrimaries() {
        List<HostStatus> distinct = new ArrayList<>();
        for (Probe probe : probes.values()) {
            HostStatus status = probe.status();
            if (status != null && !status.standby() && distinct.stream().noneMatch(status::sharesHistoryWith)) {
                distinct.add(status);
            }
        }
        return distinct.size();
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
