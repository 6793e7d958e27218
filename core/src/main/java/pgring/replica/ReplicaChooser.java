package pgring.replica;

import static java.util.Objects.requireNonNull;

import java.util.BitSet;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.config.ReadYourWrites;
import pgring.context.ShardContext;
import pgring.metrics.ReplicaDecision;
import pgring.pool.Pool;
import pgring.pool.PoolSpec;
import pgring.pool.ShardPool;
import pgring.pool.Topology;
import pgring.sql.Effect;
import pgring.state.ClientState;
import pgring.wire.Frame;

/** Decides where one client's transactions go. Only clients of a database with replicas have one. */
public final class ReplicaChooser {
    /** What the client does with its request. */
    public enum Choice {
        PRIMARY,
        /** Ask {@link #replica}. */
        REPLICA,
        /** Ask again later. */
        WAIT,
        REJECT,
        /** End with {@link ReplicaReads#withheldError}. */
        END
    }

    /** What is said of a request that the scanner cannot show to be a plain read. */
    public enum Claim {
        NONE,
        READ_ONLY_TRANSACTION,
        REPLICA_HINT
    }

    /** How long a client keeps away from a replica that failed it. Probes take over from there. */
    private static final long AVOID_NS = 500_000_000;

    /** How long a read waits for probes to report before it is rejected. */
    private static final long PATIENCE_NS = Probe.ANSWER_NS + AVOID_NS;

    private final BitSet avoided = new BitSet(0);
    private final ProbeWait probeWait;
    private int turn;
    private long avoidedSinceNs;
    private long lastWriteNs;

    /** Of the request at hand: whose writes it must see, and since when it has been looking for a replica. */
    private long mustHaveReplayedNs;

    private long lookingSinceNs;
    private @Nullable Pool replica;
    private int replicaIndex;
    private boolean replicaFailed;

    /** Whether the last choice passed over a replica that is likely to qualify in a moment. */
    private boolean replicaNearlyCurrent;

    private boolean retrying;

    /** The request is being routed again only because more is known of the catalog. */
    private boolean counted;

    private boolean needsPrimary;
    private long effects;
    private boolean repeatableRead;
    private boolean strictFresh;
    private int repeatableBytes;
    private Claim claim = Claim.NONE;

    /** Starts for one client. Its turn decides between replicas with the same load. */
    ReplicaChooser(int turn, ProbeWait probeWait) {
        this.probeWait = probeWait;
        this.turn = turn;
    }

    /**
     * Decides about the request that starts with the frame, and counts the decision if it is for a server.
     *
     * @param again whether this very request was told to wait
     */
    public Choice choose(
            ShardContext context,
            ShardPool home,
            ClientState client,
            Frame frame,
            BatchPreview preview,
            boolean again) {
        Pool pool = home.pool();
        PoolSpec spec = pool.spec();
        reviewAvoided(context);

        // No probe runs during a pause.
        if (!again || pool.isPaused()) {
            lookingSinceNs = context.nowNs();
        }
        replica = null;
        repeatableBytes = 0;
        claim = Claim.NONE;
        boolean mayLeavePrimary =
                preview.read(client, frame, home.pool().knowledge().forRouting())
                        && !isSerializable(client)
                        && !needsPrimary;
        effects = mayLeavePrimary ? preview.effects() : Effect.NOT_PLAIN_READ;
        repeatableRead = preview.beginsRepeatableRead();
        strictFresh = preview.isStrictFresh();
        if (!again) {
            // Fixed now, or a read that waits would chase other clients' later writes for ever.
            mustHaveReplayedNs = strictFresh ? context.commons.clock.nowNs() : lastWriteNs(context, pool, spec);
        }
        boolean plainRead = (effects & Effect.NOT_PLAIN_READ) == 0;
        if ((effects & Effect.HINT_PRIMARY) != 0) {
            return count(home, ReplicaDecision.PRIMARY_HINT, Choice.PRIMARY);
        }
        if (!plainRead && (effects & Effect.HINT_REPLICA) == 0) {
            return count(home, ReplicaDecision.PRIMARY_MAY_WRITE, Choice.PRIMARY);
        }
        Topology topology = requireNonNull(spec.topology());
        long edition = topology.news().edition();
        long asOfNs = (effects & Effect.HINT_STALE_OK) != 0 ? 0 : mustHaveReplayedNs;
        if (!again && spec.database().hasReplicaWeights()) {
            // Else the shares would hold only over many clients.
            turn++;
        }
        boolean anyHealthy = pickReplica(pool, spec, asOfNs);
        // Whatever a request says, it cannot have written on a replica.
        repeatableBytes = !retrying && (plainRead || replica != null) ? preview.bytes() : 0;
        if (replica != null) {
            return counted ? Choice.REPLICA : count(home, reasonForReplica(), Choice.REPLICA);
        }
        long maxWaitNs = spec.settings().maxReplicaWaitNs();
        if (anyHealthy && maxWaitNs > 0) {
            topology.news().want(asOfNs);
        }
        boolean worthWaiting = replicaNearlyCurrent && maxWaitNs > 0;
        return switch (spec.settings().replicaFallback()) {
            case PRIMARY -> {
                if (worthWaiting && !context.hasPassed(lookingSinceNs, maxWaitNs)) {
                    yield await(context, topology, edition, asOfNs, lookingSinceNs + maxWaitNs);
                }
                claim = plainRead && (effects & Effect.BEGIN_READ_ONLY) != 0
                        ? Claim.READ_ONLY_TRANSACTION
                        : !plainRead || strictFresh ? Claim.REPLICA_HINT : Claim.NONE;
                yield count(
                        home,
                        anyHealthy ? ReplicaDecision.PRIMARY_READ_YOUR_WRITES : ReplicaDecision.PRIMARY_NO_REPLICA,
                        Choice.PRIMARY);
            }
            case WAIT -> await(context, topology, edition, asOfNs, ProbeWait.NO_DEADLINE);
            case REJECT ->
                (worthWaiting || isAnyInDoubt(spec)) && !context.hasPassed(lookingSinceNs, PATIENCE_NS)
                        ? await(context, topology, edition, asOfNs, lookingSinceNs + PATIENCE_NS)
                        : Choice.REJECT;
        };
    }

    /** Those of the request of the last choice. */
    long effects() {
        return effects;
    }

    boolean isStrictFresh() {
        return strictFresh;
    }

    boolean beginsRepeatableRead() {
        return repeatableRead;
    }

    /** The request has turned out to be one that only the primary answers rightly. Its replica is not to blame. */
    void insistOnPrimary() {
        needsPrimary = true;
        replicaFailed = false;
    }

    /** The pool of the last choice, if that was a replica. */
    public @Nullable Pool replica() {
        return replica;
    }

    /** Whether a client that waits for the replica of the last choice should choose again. */
    public boolean regrets(PoolSpec spec) {
        if (replica == null) {
            return false;
        }
        Topology topology = spec.topology();
        replicaFailed |= cannotLogIn(replica);
        return replicaFailed
                || topology == null
                || replica.spec().removed()
                || replicaIndex >= topology.replicas().size()
                || topology.reading(replicaIndex).health() != Topology.Health.HEALTHY;
    }

    /** The size of the last request if it may be sent a second time, else 0. */
    public int repeatableBytes() {
        return repeatableBytes;
    }

    /** Why the request that fell back to the primary does not count as a write. */
    public Claim claim() {
        return claim;
    }

    /** The client has gone beyond what was claimed. */
    public void doubtClaim() {
        claim = Claim.NONE;
    }

    /** Should the request be routed again before it has ended, its replica is to blame. */
    public void suspectReplica() {
        replicaFailed = replica != null;
    }

    void onChoosingAgain() {
        counted = true;
    }

    /** The request was sent, and will be routed once more. */
    public void retryElsewhere() {
        retrying = true;
    }

    public void onRequestEnded() {
        retrying = false;
        counted = false;
        needsPrimary = false;
        replica = null;
        replicaFailed = false;
        repeatableBytes = 0;
        claim = Claim.NONE;
    }

    /** The primary has acknowledged what may have been a write. */
    public void onWrite(Pool pool, long nowNs) {
        // If reads that fell back counted, a busy client would never get away from the primary again.
        if (claim == Claim.NONE) {
            mustSee(pool, nowNs);
        }
    }

    /** Later reads, the client's or its whole pool's, must show what has committed by now. */
    public void mustSee(Pool pool, long nowNs) {
        lastWriteNs = nowNs;
        if (pool.spec().settings().readYourWrites() == ReadYourWrites.POOL) {
            pool.onWrite(nowNs);
        }
    }

    long lastWriteNs(ShardContext context, Pool pool, PoolSpec spec) {
        return switch (spec.settings().readYourWrites()) {
            case CLIENT -> lastWriteNs;
            case POOL -> Math.max(lastWriteNs, pool.lastWriteNs(context.commons.clock));
            case OFF -> 0;
        };
    }

    private Choice await(ShardContext context, Topology topology, long edition, long asOfNs, long deadlineNs) {
        probeWait.begin(context, topology, edition, asOfNs, deadlineNs);
        return Choice.WAIT;
    }

    private void reviewAvoided(ShardContext context) {
        if (replicaFailed) {
            replicaFailed = false;
            avoided.set(replicaIndex);
            avoidedSinceNs = context.nowNs();
        } else if (context.hasPassed(avoidedSinceNs, AVOID_NS)) {
            avoided.clear();
        }
    }

    /**
     * Takes the replica whose turn it is, unless another that qualifies would be no more loaded for its weight even with this
     * request. Returns whether any was healthy.
     */
    private boolean pickReplica(Pool pool, PoolSpec spec, long replayedNs) {
        Topology topology = spec.topology();
        List<Pool> pools = pool.replicaPools(spec);
        boolean anyHealthy = false;
        replicaNearlyCurrent = false;
        long chosenLoad = 0;
        long chosenWeight = 0;
        int first = topology == null ? 0 : whoseTurn(spec, topology, pools.size());
        for (int tried = 0; topology != null && tried < pools.size(); tried++) {
            int index = (first + tried) % pools.size();
            int weight = usableWeight(spec, topology, index);
            Topology.Reading reading = topology.reading(index);
            if (weight == 0 || reading.health() != Topology.Health.HEALTHY) {
                continue;
            }
            Pool candidate = pools.get(index);
            int load = candidate.load();
            // One waiter is enough to find out when logins work again.
            if (load > 0 && cannotLogIn(candidate)) {
                continue;
            }
            anyHealthy = true;
            replicaNearlyCurrent |= reading.prompt();
            if (reading.currentAsOfNs() >= replayedNs
                    && (replica == null || (load + 1) * chosenWeight <= chosenLoad * weight)) {
                chosenLoad = load;
                chosenWeight = weight;
                replica = candidate;
                replicaIndex = index;
            }
        }
        return anyHealthy;
    }

    /** Each healthy replica has as many turns in a round as its weight. */
    private int whoseTurn(PoolSpec spec, Topology topology, int replicas) {
        int round = 0;
        for (int i = 0; i < replicas; i++) {
            round += usableWeight(spec, topology, i);
        }
        int left = Math.floorMod(turn, Math.max(1, round));
        for (int i = 0; i < replicas; i++) {
            left -= usableWeight(spec, topology, i);
            if (left < 0) {
                return i;
            }
        }
        return 0;
    }

    private int usableWeight(PoolSpec spec, Topology topology, int index) {
        return topology.reading(index).health() != Topology.Health.HEALTHY || avoided.get(index)
                ? 0
                : spec.database().replicaWeight(index);
    }

    /** Whether probes have yet to report on a replica, or to confirm that it failed. */
    private boolean isAnyInDoubt(PoolSpec spec) {
        Topology topology = spec.topology();
        for (int i = 0; topology != null && i < topology.replicas().size(); i++) {
            Topology.Health health = topology.reading(i).health();
            if (health == Topology.Health.UNKNOWN || (health == Topology.Health.HEALTHY && avoided.get(i))) {
                return true;
            }
        }
        return false;
    }

    private static boolean cannotLogIn(Pool pool) {
        return pool.standing().failure() != null && pool.liveServers() == 0;
    }

    /** A standby refuses every query at that level. */
    private static boolean isSerializable(ClientState client) {
        return "serializable".equalsIgnoreCase(client.settings().get("default_transaction_isolation"));
    }

    private static Choice count(ShardPool home, ReplicaDecision decision, Choice choice) {
        home.counters().onReplicaDecision(decision);
        return choice;
    }

    private ReplicaDecision reasonForReplica() {
        if (strictFresh) {
            return ReplicaDecision.REPLICA_STRICT_FRESH;
        }
        if ((effects & Effect.HINT_STALE_OK) != 0) {
            return ReplicaDecision.REPLICA_STALE_OK;
        }
        if ((effects & Effect.HINT_REPLICA) != 0) {
            return ReplicaDecision.REPLICA_HINT;
        }
        return (effects & Effect.BEGIN_READ_ONLY) != 0
                ? ReplicaDecision.REPLICA_READ_ONLY_TRANSACTION
                : ReplicaDecision.REPLICA_PLAIN_READ;
    }
}
