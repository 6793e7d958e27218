package pgring.replica;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import pgring.config.PoolSettings;
import pgring.context.ShardContext;
import pgring.pool.Pool;
import pgring.pool.Topology;
import pgring.sql.Effect;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/**
 * A client that cannot leave its replica, being in a transaction or pinned. On the primary each of its statements would see
 * what has committed meanwhile, so here each waits until the replica qualifies for it.
 */
final class ReplicaStay {
    private static final PgError BEHIND = PgError.error(
            SqlState.SERIALIZATION_FAILURE,
            "the replica that this transaction or pinned session runs on is too far behind (read_your_writes,"
                    + " max_replica_lag)");

    private static final long NOT_WAITING = 0;

    private @Nullable Pool replica;

    /** What the transaction was begun with. */
    private boolean staleOk;

    private boolean strictFresh;
    private boolean repeatableRead;

    /** Of the request that waits. */
    private long asOfNs;

    private long waitingSinceNs;
    private @Nullable PgError refusal;

    /** A loan begins, with the request of the chooser's last choice. */
    void begin(ReplicaChooser chooser) {
        replica = chooser.replica();
        staleOk = (chooser.effects() & Effect.HINT_STALE_OK) != 0;
        strictFresh = chooser.isStrictFresh();
        repeatableRead = chooser.beginsRepeatableRead();
        waitingSinceNs = NOT_WAITING;
        refusal = null;
        onPassed(chooser.effects());
    }

    /**
     * Returns whether a later request must wait. If not, see {@link #takeRefusal}.
     *
     * @param lastWriteNs when the last write that the client must see was acknowledged
     */
    boolean holdsBack(
            ShardContext context,
            Pool pool,
            BatchPreview request,
            boolean hasSnapshot,
            long lastWriteNs,
            ProbeWait wait) {
        long effects = request.effects();
        boolean keepsSnapshot = repeatableRead && hasSnapshot && (effects & Effect.ENDS_TRANSACTION) == 0;
        if (request.takesSnapshot() && !keepsSnapshot && refusal == null) {
            if (waitingSinceNs == NOT_WAITING) {
                waitingSinceNs = context.nowNs();
                boolean stale = (effects & Effect.HINT_STALE_OK) != 0;
                asOfNs = request.isStrictFresh() || (strictFresh && !stale)
                        ? context.commons.clock.nowNs()
                        : staleOk || stale ? 0 : lastWriteNs;
            }
            if (awaitsReplay(context, pool, wait)) {
                return true;
            }
        }
        wait.end();
        waitingSinceNs = NOT_WAITING;
        if (refusal == null) {
            onPassed(effects);
        }
        return false;
    }

    void end() {
        replica = null;
        waitingSinceNs = NOT_WAITING;
    }

    boolean isWaiting() {
        return waitingSinceNs != NOT_WAITING;
    }

    /** The request that waits gets this error instead. */
    void refuse(PgError error) {
        refusal = error;
    }

    /** The error that the request gets in place of running, if any. */
    @Nullable
    PgError takeRefusal() {
        PgError taken = refusal;
        refusal = null;
        return taken;
    }

    private boolean awaitsReplay(ShardContext context, Pool pool, ProbeWait wait) {
        Topology topology = pool.spec().topology();
        int index = topology == null
                ? -1
                : topology.replicas().indexOf(requireNonNull(replica).replica());
        if (topology == null || index < 0) {
            // A reload has removed it, so nothing more will be known of it.
            refusal = BEHIND;
            return false;
        }
        long edition = topology.news().edition();
        if (topology.reading(index).qualifies(asOfNs)) {
            return false;
        }
        PoolSettings settings = pool.spec().settings();
        if (context.hasPassed(waitingSinceNs, settings.maxReplicaLagNs())
                || context.hasPassed(waitingSinceNs, settings.queryWaitTimeoutNs())) {
            refusal = BEHIND;
            return false;
        }
        topology.news().want(asOfNs);
        wait.begin(context, topology, edition, asOfNs, ProbeWait.NO_DEADLINE);
        return true;
    }

    private void onPassed(long effects) {
        if ((effects & Effect.ENDS_TRANSACTION) != 0) {
            staleOk = false;
            strictFresh = false;
            repeatableRead = false;
        }
    }
}
