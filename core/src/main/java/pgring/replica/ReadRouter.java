package pgring.replica;

import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.config.ReadYourWrites;
import pgring.metrics.RouteDecision;
import pgring.pool.Pool;
import pgring.pool.PoolSpec;
import pgring.pool.ShardPool;
import pgring.pool.Topology;
import pgring.protocol.BatchPreview;
import pgring.protocol.ClientState;
import pgring.sql.Effect;
import pgring.transport.Link;
import pgring.wire.Frame;

/** Decides where one client's transactions go. Only clients of a database with replicas have one. */
public final class ReadRouter {
    /** What the client does with its request. */
    public enum Choice {
        PRIMARY,
        /** Ask {@link #replica}. */
        REPLICA,
        /** Ask again later. */
        WAIT,
        REJECT
    }

    private long lastWriteNs;
    private @Nullable Pool replica;
    private int replicaIndex;

    /** The replica that just failed this request. */
    private @Nullable Pool avoided;

    private boolean retrying;
    private int repeatableBytes;

    /** Decides about the request that starts with the frame, and counts the decision. */
    public Choice choose(ShardPool home, ClientState client, Frame frame, BatchPreview preview, int turn) {
        replica = null;
        repeatableBytes = 0;
        int effects = preview.read(client, frame) ? preview.effects() : Effect.NOT_PLAIN_READ;
        boolean plainRead = (effects & Effect.NOT_PLAIN_READ) == 0;
        boolean hinted = (effects & Effect.HINT_REPLICA) != 0;
        if (plainRead && !retrying && preview.bytes() <= Link.HOLD_BYTES) {
            repeatableBytes = preview.bytes();
        }
        if ((effects & Effect.HINT_PRIMARY) != 0 || !(plainRead || hinted)) {
            boolean asked = plainRead && (effects & Effect.HINT_PRIMARY) != 0;
            home.counters().onRouted(asked ? RouteDecision.PRIMARY_HINT : RouteDecision.PRIMARY_MAY_WRITE);
            return Choice.PRIMARY;
        }
        Pool pool = home.pool();
        PoolSpec spec = pool.spec();
        boolean staleOk = (effects & Effect.HINT_STALE_OK) != 0;
        boolean anyHealthy = pickReplica(pool, spec, staleOk ? 0 : mustHaveReplayedNs(pool, spec), turn);
        if (replica != null) {
            home.counters().onRouted(reasonForReplica(effects));
            return Choice.REPLICA;
        }
        return switch (spec.settings().replicaFallback()) {
            case PRIMARY -> {
                home.counters()
                        .onRouted(
                                anyHealthy ? RouteDecision.PRIMARY_READ_YOUR_WRITES : RouteDecision.PRIMARY_NO_REPLICA);
                yield Choice.PRIMARY;
            }
            case WAIT -> Choice.WAIT;
            case REJECT -> {
                if (isAnyUnknown(spec)) {
                    yield Choice.WAIT;
                }
                home.counters().onRouted(RouteDecision.REJECTED_NO_REPLICA);
                yield Choice.REJECT;
            }
        };
    }

    /** The pool of the last choice, if that was a replica. */
    public @Nullable Pool replica() {
        return replica;
    }

    /** Whether the replica of the last choice has since ceased to qualify. */
    public boolean regrets(PoolSpec spec) {
        Topology topology = spec.topology();
        return replica != null
                && (topology == null
                        || replicaIndex >= topology.replicas().size()
                        || topology.reading(replicaIndex).health() != Topology.Health.HEALTHY);
    }

    /** The size of the last request if it may be sent a second time, else 0. */
    public int repeatableBytes() {
        return repeatableBytes;
    }

    /** The request will be routed again, to another server. */
    public void retryElsewhere() {
        retrying = true;
        avoided = replica;
    }

    public void onRequestEnded() {
        retrying = false;
        avoided = null;
        replica = null;
        repeatableBytes = 0;
    }

    /** The primary has acknowledged what may have been a write. */
    public void onWrite(Pool pool, long nowNs) {
        lastWriteNs = nowNs;
        if (pool.spec().settings().readYourWrites() == ReadYourWrites.POOL) {
            pool.onWrite(nowNs);
        }
    }

    private long mustHaveReplayedNs(Pool pool, PoolSpec spec) {
        return switch (spec.settings().readYourWrites()) {
            case CLIENT -> lastWriteNs;
            case POOL -> Math.max(lastWriteNs, pool.lastWriteNs());
            case OFF -> 0;
        };
    }

    /** Takes the least loaded that qualifies, and returns whether any was healthy. */
    private boolean pickReplica(Pool pool, PoolSpec spec, long replayedNs, int turn) {
        Topology topology = spec.topology();
        List<Pool> pools = pool.replicaPools(spec);
        boolean anyHealthy = false;
        int leastLoad = Integer.MAX_VALUE;
        for (int tried = 0; topology != null && tried < pools.size(); tried++) {
            int index = Math.floorMod(turn + tried, pools.size());
            Pool candidate = pools.get(index);
            Topology.Reading reading = topology.reading(index);
            if (reading.health() == Topology.Health.HEALTHY && candidate != avoided) {
                anyHealthy = true;
                if (reading.currentAsOfNs() >= replayedNs && candidate.load() < leastLoad) {
                    leastLoad = candidate.load();
                    replica = candidate;
                    replicaIndex = index;
                }
            }
        }
        return anyHealthy;
    }

    private static boolean isAnyUnknown(PoolSpec spec) {
        Topology topology = spec.topology();
        for (int i = 0; topology != null && i < topology.replicas().size(); i++) {
            if (topology.reading(i).health() == Topology.Health.UNKNOWN) {
                return true;
            }
        }
        return false;
    }

    private static RouteDecision reasonForReplica(int effects) {
        if ((effects & Effect.HINT_STALE_OK) != 0) {
            return RouteDecision.REPLICA_STALE_OK;
        }
        if ((effects & Effect.HINT_REPLICA) != 0) {
            return RouteDecision.REPLICA_HINT;
        }
        return (effects & Effect.BEGIN_READ_ONLY) != 0
                ? RouteDecision.REPLICA_READ_ONLY_TRANSACTION
                : RouteDecision.REPLICA_PLAIN_READ;
    }
}
