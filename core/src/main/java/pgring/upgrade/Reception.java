package pgring.upgrade;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.config.DatabaseConfig;
import pgring.config.Endpoint;
import pgring.handover.Fields;
import pgring.handover.Kind;
import pgring.handover.Parcel;
import pgring.pool.Catalog;
import pgring.pool.ConductorMessage;
import pgring.pool.Permit;
import pgring.pool.Pool;
import pgring.pool.PoolKey;
import pgring.shard.SharedState;
import pgring.transport.Dormancy;

/** Deals connections that have been handed over to the shards. The old process uses it for those that it takes back. */
final class Reception {
    private final SharedState shared;
    private final Catalog catalog;
    private final Shards shards;
    private int seat;

    Reception(SharedState shared, Shards shards) {
        this.shared = shared;
        this.shards = shards;
        catalog = shared.catalog();
    }

    /** The pool that a record names, which the caller releases, or null if this configuration lacks it. */
    @Nullable
    Pool retain(Fields name) {
        PoolKey key = PoolKey.of(name);
        DatabaseConfig database = catalog.config().database(key.database());
        if (database == null) {
            return null;
        }
        Pool primary = catalog.retain(database, key.user());
        if (key.replica().isEmpty()) {
            return primary;
        }
        Pool replica = primary.replicaPools(primary.spec()).stream()
                .filter(pool -> pool.key().equals(key))
                .findAny()
                .orElse(null);
        if (replica != null) {
            replica.retainAgain();
        }
        primary.release();
        return replica;
    }

    /** Counts a server of the other process, whatever the caps say, against every host that it may be on. */
    Permit assumeForeign(Pool pool, boolean dedicated) {
        DatabaseConfig database = pool.spec().database();
        List<Endpoint> hosts = dedicated
                ? Stream.concat(database.hosts().stream(), database.replicas().stream())
                        .toList()
                : pool.hosts();
        return assume(new Permit(pool, dedicated, hosts.stream().distinct().toList()), false);
    }

    /** Counts a server that has been handed over. */
    Permit assume(Pool pool, Fields server, boolean revocable) {
        Endpoint host = new Endpoint(server.text("host"), server.integer("port"));
        return assume(new Permit(pool, server.flag("dedicated"), List.of(host)), revocable);
    }

    private Permit assume(Permit permit, boolean revocable) {
        shards.tellConductor(new ConductorMessage.Assume(permit, revocable));
        return permit;
    }

    /** Returns the shard that gets it. Only a client that has logged in can have a dormancy. */
    int admit(Parcel parcel, @Nullable Dormancy dormancy) {
        Fields record = parcel.record();
        seat = (seat + 1) & Integer.MAX_VALUE;
        if (Kind.of(record) == Kind.LOGIN) {
            shared.secrets()
                    .adopt(
                            record.nested("secrets"),
                            catalog.config(),
                            shared.commons().clock.nowNs());
            shards.tell(seat % shards.count(), shard -> shard.sessions().resumeLogin(parcel));
            return seat % shards.count();
        }
        Pool pool = poolOf(record);
        Permit permit = pool == null || !record.has("server") ? null : assume(pool, record.nested("server"), false);
        int index = pool == null ? 0 : shardFor(pool, record, dormancy != null);
        shards.tell(index, shard -> shard.sessions().resume(parcel, pool, permit, dormancy));
        return index;
    }

    private int shardFor(Pool pool, Fields client, boolean dormant) {
        if (client.flag("listens")) {
            // It is caught up with what it has missed, which its pool's home keeps.
            return pool.home();
        }
        int busy = pool.shardFor(seat);
        int others = shards.count() - 1;
        // Thousands of idle clients stay out of the busy ones' way. Each moves once it has something to ask.
        return dormant && others > 0 && !client.has("server") ? (busy + 1 + seat % others) % shards.count() : busy;
    }

    /** A client that keeps its server stays in that server's pool, even if the database now forces another user. */
    private @Nullable Pool poolOf(Fields client) {
        if (client.has("server") || client.flag("listens")) {
            return retain(client.nested("pool"));
        }
        DatabaseConfig database = client.has("pool") ? catalog.config().database(client.text("database")) : null;
        return database == null ? null : catalog.retain(database, database.serverUser(client.text("user")));
    }
}
