package pgring.fuzz.simulation;

import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import pgring.io.EngineGauges;
import pgring.memory.MemoryKind;
import pgring.pool.Pool;
import pgring.pool.Route;
import pgring.shard.Census;
import pgring.shard.Shard;

/** Lists what the pooler still holds, by name. */
final class Leaks {
    private final Map<String, Long> held = new TreeMap<>();

    private Leaks() {}

    /** Nothing, once all clients are idle and no server is being opened, reset or closed. */
    static Map<String, Long> atRest(SimulatedPooler pooler, Postgres postgres) {
        Leaks leaks = new Leaks();
        leaks.count("permits without a backend", pooler.conductor.permitsInUse() - postgres.backends.size());
        for (MemoryKind kind : List.of(MemoryKind.INPUT, MemoryKind.OUTPUT)) {
            leaks.countBudget(pooler, kind);
        }
        for (Pool pool : pooler.catalog.pools()) {
            leaks.count("servers that are not idle", pool.liveServers() - pool.idleServers());
            leaks.count("places in queues", pool.limitedWaiters());
            for (Route route : pool.routes()) {
                leaks.count("route slots and places", route.claims());
            }
            for (int shard = 0; shard < pool.post().shardCount(); shard++) {
                leaks.count("waiters", pool.share(shard).waiters());
                leaks.count("expected servers", Math.abs(pool.share(shard).inbound()));
            }
        }
        for (Shard shard : pooler.shards()) {
            EngineGauges engine = Census.of(shard).shard().engine();
            leaks.count("receive buffers", engine.buffersInUse());
            leaks.count("spilled bytes", engine.spillBytes());
        }
        return leaks.held;
    }

    /** Nothing, once all clients have left and the idle timeouts have passed. */
    static Map<String, Long> atEnd(SimulatedPooler pooler, Postgres postgres) {
        Leaks leaks = new Leaks();
        leaks.held.putAll(atRest(pooler, postgres));
        leaks.count("backends", postgres.backends.size());
        EnumSet.complementOf(EnumSet.of(MemoryKind.INPUT, MemoryKind.OUTPUT, MemoryKind.CACHES))
                .forEach(kind -> leaks.countBudget(pooler, kind));
        leaks.count("pools", pooler.catalog.pools().size());
        leaks.count(
                "users with clients", pooler.shared.registry().clientsByUser().size());
        for (Shard shard : pooler.shards()) {
            Census census = Census.of(shard);
            leaks.count("sockets", census.shard().engine().sockets());
            leaks.count("clients", census.shard().clients());
            leaks.count("timers", shard.timers());
            // The census always lists the console.
            leaks.count("shards' parts of pools", census.pools().size() - 1);
        }
        return leaks.held;
    }

    private void countBudget(SimulatedPooler pooler, MemoryKind kind) {
        count("bytes of " + kind, pooler.shared.commons().memory.usedBytes(kind));
    }

    private void count(String what, long number) {
        if (number != 0) {
            held.merge(what, number, Long::sum);
        }
    }
}
