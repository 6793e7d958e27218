package pgring.login;

import org.jspecify.annotations.Nullable;
import pgring.config.Keys;
import pgring.config.PeerConfig;
import pgring.context.ShardContext;
import pgring.pool.NamedCounts;
import pgring.session.ClientRegistry;
import pgring.startup.CancelKey;

/** Takes a cancel request to its client, here or on a peer. The requester's socket stays open until that is done. */
final class CancelRequest {
    private CancelRequest() {}

    static void pass(Caller caller, CancelKey key) {
        ShardContext context = caller.context;
        caller.cancelling = true;
        context.counters.onCancelRequest();
        int ownId = context.config().get(Keys.PEER_ID);
        if (ownId == 0 || ClientRegistry.peerOf(key) == ownId) {
            caller.logins.sessions.cancel(key, () -> context.complete(caller::closeQuietly));
        } else {
            passToPeer(caller, key, context.config().peer(ClientRegistry.peerOf(key)));
        }
    }

    private static void passToPeer(Caller caller, CancelKey key, @Nullable PeerConfig peer) {
        NamedCounts underWay = caller.logins.ledger.peerCancels;
        String id = Integer.toString(ClientRegistry.peerOf(key));
        if (peer == null) {
            caller.close("could not find peer to forward request to");
        } else if (!underWay.tryAdd(id, peer.poolSize())) {
            caller.close("too many cancel requests are on their way to peer " + id);
        } else {
            caller.logins.servers.cancelThrough(peer.endpoint(), key, _ -> {
                underWay.remove(id);
                caller.closeQuietly();
            });
        }
    }
}
