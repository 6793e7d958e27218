package pgring.shard;

import pgring.context.ShardContext;
import pgring.io.Acceptor;
import pgring.io.Socket;
import pgring.log.Log;
import pgring.login.Logins;

/** Deals accepted connections out to all shards in turn. Accepting is cheap, so one shard keeps up with a storm. */
final class Doorman implements Acceptor {
    private static final long COMPLAINT_PERIOD_NS = 5_000_000_000L;

    private final ShardContext context;
    private final Logins logins;
    private int next;
    private long nextComplaintNs;

    Doorman(ShardContext context, Logins logins) {
        this.context = context;
        this.logins = logins;
    }

    @Override
    public void onAccepted(Socket socket) {
        next = (next + 1) % context.commons.catalog.post().shardCount();
        if (next == context.index) {
            logins.onAccepted(socket);
        } else {
            context.post(next, new Logins.Accepted(socket));
        }
    }

    @Override
    public void onAcceptFailed(String failure) {
        if (context.nowNs() >= nextComplaintNs) {
            nextComplaintNs = context.nowNs() + COMPLAINT_PERIOD_NS;
            Log.error("accept() failed: " + failure);
        }
    }
}
