package pgring.pool;

import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;

/**
 * Lets clients that write without a pause have several transactions in a row on one server, although others wait. A server
 * that changes hands after a write must be scrubbed, which costs PostgreSQL about as much as a small INSERT.
 *
 * <p>The same goes for clients of one kind, where the waiters would have the server reopened with other startup parameters.
 *
 * <p>The server is free meanwhile, and only set aside. It belongs to one shard's part of a pool, while that has waiters.
 */
final class Streaks {
    /** How long a server is set aside for its last client. */
    static final long MAX_PAUSE_NS = 4_000_000;

    /** All get streaks of one length, such that a waiter's turn comes after about so long. */
    static final long USUAL_WAIT_NS = 20_000_000;

    /** No server is set aside once somebody has waited so long. */
    static final long MAX_WAIT_NS = 30_000_000;

    private final StreakTrial trial;

    /** Oldest first. */
    private final Chain<PooledServer> setAside = new Chain<>();

    /** Those for any client that can use them as they are. */
    private final Chain<PooledServer> forTheirKind = new Chain<>();

    private @Nullable PooledServer offered;
    private boolean used;

    Streaks(long nowNs) {
        trial = new StreakTrial(nowNs);
    }

    /**
     * The server is about to be released after a write, by a client that asked this soon after its last answer.
     *
     * @param length how many transactions that client has now had in a row
     */
    void offer(PooledServer server, long pauseNs, long loanNs, int length, int waiters) {
        trial.onWrite(pauseNs, loanNs);
        offered = (length + 1.0) * waiters <= trial.servedIn(USUAL_WAIT_NS) ? server : null;
        used = true;
    }

    /** Returns whether the server, which is being released, has been set aside. */
    boolean keeps(PooledServer server, long oldestWaitNs) {
        boolean keeps = server.equals(offered) && trial.allowsStreaks() && oldestWaitNs < MAX_WAIT_NS;
        offered = null;
        if (keeps) {
            setAside.add(server.idleNode());
        }
        return keeps;
    }

    void keepForItsKind(PooledServer server) {
        forTheirKind.add(server.idleNode());
        offered = null;
        used = true;
    }

    /** The server that is set aside for this waiter, if any is. */
    @Nullable
    PooledServer ownOf(Waiter waiter) {
        for (PooledServer own = setAside.first();
                own != null;
                own = own.idleNode().next()) {
            if (waiter.wroteLastOn(own)) {
                return own;
            }
        }
        PooledServer alike = forTheirKind.first();
        while (alike != null && !waiter.canUse(alike)) {
            alike = alike.idleNode().next();
        }
        return alike;
    }

    /** Moves the servers whose clients have not come back in time. */
    void expireInto(Chain<PooledServer> idle, long nowNs) {
        expire(setAside, idle, nowNs);
        expire(forTheirKind, idle, nowNs);
    }

    private static void expire(Chain<PooledServer> kept, Chain<PooledServer> idle, long nowNs) {
        for (PooledServer oldest = kept.first();
                oldest != null && nowNs - oldest.idleSinceNs() >= MAX_PAUSE_NS;
                oldest = kept.first()) {
            idle.add(oldest.idleNode());
        }
    }

    void onServed(long nowNs) {
        trial.onServed(nowNs);
    }

    boolean hasServers() {
        return !setAside.isEmpty() || !forTheirKind.isEmpty();
    }

    /** Returns whether it has had any use since the last call. */
    boolean takeUse() {
        boolean wasUsed = used || hasServers();
        used = false;
        return wasUsed;
    }
}
