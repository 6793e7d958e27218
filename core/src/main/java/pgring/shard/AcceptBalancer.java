package pgring.shard;

import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import pgring.config.Keys;
import pgring.config.ShardPlacement;
import pgring.context.ShardContext;
import pgring.io.Acceptor;
import pgring.io.Engine;
import pgring.io.Listener;
import pgring.io.Socket;
import pgring.log.Log;
import pgring.login.Logins;
import pgring.mail.ShardMessage;

/**
 * Decides which shard accepts connections, and which logs each in. Waking another costs as much as a login, so in calm
 * times the first shard does both. In a storm, logins go in rotation to the shards that are not serving queries.
 */
final class AcceptBalancer implements Acceptor {
    /** Tells a shard that it now accepts the connections. Only one does at a time. */
    record TakeOver() implements ShardMessage {}

    private static final int USUAL_SHARD = 0;
    private static final long COMPLAINT_PERIOD_NS = 5_000_000_000L;

    private final ShardContext context;
    private final Engine engine;
    private final Logins logins;
    private final AtomicLong servingShards;
    private final int shards;
    private List<Listener> listeners = List.of();
    private boolean accepting;
    private int next;
    private long nextComplaintNs;

    AcceptBalancer(ShardContext context, Engine engine, Logins logins) {
        this.context = context;
        this.engine = engine;
        this.logins = logins;
        servingShards = context.commons.servingShards;
        shards = context.commons.catalog.post().shardCount();
        accepting = context.index == USUAL_SHARD;
    }

    void acceptFrom(List<Listener> wanted) {
        if (accepting) {
            listeners.forEach(engine::stopAccepting);
        }
        listeners = List.copyOf(wanted);
        if (accepting) {
            startAccepting();
        }
    }

    void startAccepting() {
        accepting = true;
        listeners.forEach(listener -> engine.startAccepting(listener, this));
    }

    /** Tells all shards whether this one is serving queries. */
    void setServing(boolean serving) {
        if (serving != includes(servingShards.get(), context.index)) {
            servingShards.accumulateAndGet(1L << context.index, (all, own) -> all ^ own);
        }
    }

    /** Passes the job of accepting on if another shard suits it better. */
    void review() {
        if (!accepting) {
            return;
        }
        if (!logins.isStorm()) {
            passAcceptingTo(USUAL_SHARD);
            return;
        }
        long serving = servingShards.get();
        if (includes(serving, context.index) && Long.bitCount(serving) < shards) {
            passAcceptingTo(nextExcept(serving));
        }
    }

    /** Whether this shard has only a storm to see to, while others serve queries. */
    boolean isSparingOthers() {
        long serving = logins.isStorm() ? servingShards.get() : 0;
        return serving != 0 && !includes(serving, context.index);
    }

    @Override
    public void onAccepted(Socket socket) {
        logins.expectOne();
        boolean spread = context.config().get(Keys.SHARD_PLACEMENT) == ShardPlacement.SPREAD;
        int shard = spread ? nextExcept(0) : logins.isStorm() ? nextExcept(servingShards.get()) : context.index;
        if (shard == context.index) {
            logins.onAccepted(socket);
        } else {
            context.post(shard, new Logins.Accepted(socket));
        }
    }

    @Override
    public void onAcceptFailed(String failure) {
        if (context.nowNs() >= nextComplaintNs) {
            nextComplaintNs = context.nowNs() + COMPLAINT_PERIOD_NS;
            Log.error("accept() failed: " + failure);
        }
    }

    private void passAcceptingTo(int shard) {
        if (shard != context.index) {
            accepting = false;
            listeners.forEach(engine::stopAccepting);
            context.post(shard, new TakeOver());
        }
    }

    private int nextExcept(long spared) {
        do {
            next = (next + 1) % shards;
        } while (includes(spared, next) && Long.bitCount(spared) < shards);
        return next;
    }

    private static boolean includes(long shardSet, int shard) {
        return (shardSet & 1L << shard) != 0;
    }
}
