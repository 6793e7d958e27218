package pgring.shard;

import java.util.concurrent.atomic.AtomicLong;
import pgring.config.Keys;
import pgring.config.ShardPlacement;
import pgring.context.ShardContext;
import pgring.io.Acceptor;
import pgring.io.Socket;
import pgring.log.Log;
import pgring.login.Logins;

/**
 * Decides which shard logs an accepted connection in. Waking another costs as much as a login, so in calm times this one
 * does. A storm is dealt out in turn, sparing the shards that are serving queries.
 */
final class Doorman implements Acceptor {
    private static final long COMPLAINT_PERIOD_NS = 5_000_000_000L;

    private final ShardContext context;
    private final Logins logins;
    private final AtomicLong servingShards;
    private int next;
    private long nextComplaintNs;

    Doorman(ShardContext context, Logins logins) {
        servingShards = context.commons.servingShards;
        this.context = context;
        this.logins = logins;
    }

    @Override
    public void onAccepted(Socket socket) {
        boolean storm = logins.expectOne();
        boolean spread = context.config().get(Keys.SHARD_PLACEMENT) == ShardPlacement.SPREAD;
        int shard = spread ? nextExcept(0) : storm ? nextExcept(servingShards.get()) : context.index;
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

    private int nextExcept(long spared) {
        int shards = context.commons.catalog.post().shardCount();
        do {
            next = (next + 1) % shards;
        } while ((spared & 1L << next) != 0 && Long.bitCount(spared) < shards);
        return next;
    }
}
