package pgring.shard;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Predicate;
import pgring.context.Described;
import pgring.control.ConnectionInfo;
import pgring.control.Disconnect;
import pgring.control.PoolInfo;
import pgring.control.RouteInfo;
import pgring.control.ShardInfo;
import pgring.pool.PoolKey;
import pgring.session.Client;

/** What one shard holds. It is taken on that shard, and can then be read anywhere. */
public record Census(
        ShardInfo shard,
        List<PoolInfo> pools,
        List<RouteInfo> routes,
        Map<PoolKey, Integer> activeOnReplicas,
        int loginClients) {

    /** Begins one. On a shard with more than a few hundred pools or clients, it ends in a later turn. */
    public static CompletableFuture<Census> begin(Shard shard) {
        CompletableFuture<Census> census = new CompletableFuture<>();
        shard.start(CensusTaker.job(shard, census::complete));
        return census;
    }

    /** Takes one in a single piece, for a shard that is standing still. */
    public static Census of(Shard shard) {
        CompletableFuture<Census> census = new CompletableFuture<>();
        Job job = CensusTaker.job(shard, census::complete);
        while (!census.isDone()) {
            job.advance();
        }
        return census.resultNow();
    }

    public static List<Disconnect> disconnects(Shard shard) {
        return shard.context.disconnects.all();
    }

    /** The shard's connections that pass a test. Like a census, it may end in a later turn. */
    public static CompletableFuture<List<ConnectionInfo>> connections(Shard shard, Predicate<Described> wanted) {
        List<ConnectionInfo> found = new ArrayList<>();
        Consumer<Described> describe = connection -> {
            if (connection.state() != null && wanted.test(connection)) {
                found.add(connection.describe());
            }
        };
        CompletableFuture<List<ConnectionInfo>> all = new CompletableFuture<>();
        shard.start(new Job()
                .then(() -> shard.context.watched().stream()
                        .filter(watched -> watched instanceof Described && !(watched instanceof Client))
                        .map(Described.class::cast)
                        .forEach(describe))
                .each(shard.sessions::clients, shard.ifStillHere(describe::accept))
                .then(() -> all.complete(found)));
        return all;
    }
}
