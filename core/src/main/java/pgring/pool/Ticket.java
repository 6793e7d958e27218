package pgring.pool;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;

/** A waiter's place in a pool's queue, and then its claim on its route. Each waiter reuses one. */
public final class Ticket {
    final Waiter waiter;
    final Chain.Node<Ticket> queueNode = new Chain.Node<>(this);
    final Chain.Node<Ticket> laneNode = new Chain.Node<>(this);

    /** Its place on the shard's run list, from when it has left the queue until its waiter has been told why. */
    final Chain.Node<Ticket> runNode = new Chain.Node<>(this);

    /** The server that it was granted, until its waiter takes it. */
    @Nullable
    PooledServer granted;

    /** The pool that it waits in. */
    @Nullable
    ShardPool pool;

    @Nullable
    ShardRoute route;

    @Nullable
    Lane lane;

    /** The server that its route's slot is for. */
    @Nullable
    PooledServer server;

    /** The pool that last granted it a server. */
    @Nullable
    ShardPool serverPool;

    /** How many times in a row it has been granted a server that was set aside for it. */
    int streak;

    /** Its request has had its turn, and was not served through no fault of its own. So it goes in front, whatever the limits. */
    boolean keepsTurn;

    long sinceNs;
    boolean impatient;
    boolean holdsSlot;
    boolean inFlight;
    boolean countsForPool;
    boolean countsForRoute;

    public Ticket(Waiter waiter) {
        this.waiter = waiter;
    }

    public boolean isWaiting() {
        return pool != null || runNode.isLinked();
    }

    /** The server that it was granted. */
    public PooledServer takeServer() {
        PooledServer taken = requireNonNull(granted);
        granted = null;
        return taken;
    }

    public long sinceNs() {
        return sinceNs;
    }

    /** For its next request. */
    public void keepTurn() {
        keepsTurn = true;
    }

    /** From now on the waiter would rather do without a server than wait in an exhausted pool. */
    public void giveUpWhenExhausted() {
        if (pool != null && !impatient) {
            pool.makeImpatient(this);
        }
    }

    /** For a waiter that has gone. Its query may still be running, and counts against the route's limit until it ends. */
    public void finishOnceServerIsBack() {
        if (server == null) {
            finish();
        } else {
            Route kept = requireNonNull(route).route;
            kept.references.retain();
            requireNonNull(serverPool).awaitReturn(server, () -> {
                finish();
                kept.leave();
            });
        }
    }

    /** Leaves the queue, or ends the use of a server. */
    public void finish() {
        PooledServer untaken = granted;
        granted = null;
        keepsTurn = false;
        runNode.unlink();
        if (pool != null) {
            pool.withdraw(this);
        }
        ShardRoute used = route;
        route = null;
        if (used != null && inFlight) {
            inFlight = false;
            used.inFlight--;
        }
        if (used != null && holdsSlot) {
            holdsSlot = false;
            server = null;
            used.freeSlot();
        }
        if (untaken != null && !untaken.isClosed()) {
            untaken.giveBackUnused();
        }
    }
}
