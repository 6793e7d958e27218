package pgring.admin.view;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryUsage;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import pgring.admin.ops.Observer;
import pgring.control.HostInfo;
import pgring.control.Scope;
import pgring.control.ShardInfo;
import pgring.memory.MemoryUse;

/** Views of the process as a whole. */
public final class ProcessViews {
    private static final int KIB = 1024;

    private record MemoryRow(String name, long usedBytes, long totalBytes) {}

    private record BudgetRow(String kind, long usedBytes, MemoryUse whole) {}

    private ProcessViews() {}

    static View<?> version() {
        return new View<String>(observer -> List.of(observer.lifecycle().version())).text("version", row -> row);
    }

    static View<?> state() {
        return keysAndValues(observer -> {
            boolean paused = observer.control().pauses().contains(Scope.ALL);
            return List.of(
                    Map.entry("active", paused ? "no" : "yes"),
                    Map.entry("paused", paused ? "yes" : "no"),
                    Map.entry("suspended", "no"));
        });
    }

    static View<?> runtime() {
        return keysAndValues(observer -> {
            Map<String, String> facts = new LinkedHashMap<>(observer.lifecycle().runtime());
            facts.putIfAbsent("java", Runtime.version().toString());
            facts.putIfAbsent("pid", Long.toString(ProcessHandle.current().pid()));
            facts.putIfAbsent("uptime_seconds", Long.toString(observer.uptimeSeconds()));
            facts.putIfAbsent("draining", observer.lifecycle().draining() ? "yes" : "no");
            return List.copyOf(facts.entrySet());
        });
    }

    public static View<ShardInfo> shards() {
        return new View<ShardInfo>(observer -> observer.snapshot().shards())
                .int4("shard", ShardInfo::index)
                .int4("clients", ShardInfo::clients)
                .int4("servers", ShardInfo::servers)
                .int8("turns", shard -> shard.stats().turns())
                .float8("busy_seconds", shard -> shard.stats().busyNs() / 1e9)
                .int8("accepted", shard -> shard.stats().accepted())
                .int8("client_hand_overs", shard -> shard.stats().clientHandOvers())
                .int8("server_hand_overs", shard -> shard.stats().serverHandOvers())
                .int4("buffers", shard -> shard.engine().buffers())
                .int4("buffers_in_use", shard -> shard.engine().buffersInUse())
                .int8("buffer_shortages", shard -> shard.engine().bufferShortages())
                .int8("spill_bytes", shard -> shard.engine().spillBytes())
                .int8("batches", shard -> shard.stats().batches())
                .int8("batched_reads", shard -> shard.stats().batchedReads())
                .int8("resent_reads", shard -> shard.stats().resentReads());
    }

    /** PgBouncer's columns count slots of some size. Here a slot is a kibibyte. */
    static View<?> mem() {
        return new View<MemoryRow>(ProcessViews::memoryRows)
                .text("name", MemoryRow::name)
                .int4("size", _ -> KIB)
                .int4("used", row -> row.usedBytes / KIB)
                .int4("free", row -> (row.totalBytes - row.usedBytes) / KIB)
                .int4("memtotal", MemoryRow::totalBytes);
    }

    static View<?> memory() {
        return new View<BudgetRow>(observer -> budgetRows(observer.control().memory()))
                .text("kind", BudgetRow::kind)
                .int8("used_bytes", BudgetRow::usedBytes)
                .int8("budget_bytes", row -> row.whole.limitBytes())
                .text("pressure", row -> View.keyword(row.whole.pressure()));
    }

    static View<?> dnsHosts() {
        return new View<HostInfo>(observer -> observer.snapshot().hosts())
                .text("hostname", HostInfo::name)
                .int8("ttl", host -> Math.max(0, TimeUnit.NANOSECONDS.toSeconds(host.ttlNs())))
                .text("addrs", host -> String.join(",", host.addresses()));
    }

    /** Always empty, as it is in a PgBouncer without dns_zone_check_period. */
    static View<?> dnsZones() {
        return new View<String>(_ -> List.of())
                .text("zonename", row -> row)
                .int8("serial", _ -> 0)
                .int4("count", _ -> 0);
    }

    private static List<BudgetRow> budgetRows(MemoryUse use) {
        List<BudgetRow> rows = new ArrayList<>();
        use.byKind().forEach((kind, bytes) -> rows.add(new BudgetRow(View.keyword(kind), bytes, use)));
        rows.add(new BudgetRow("total", use.usedBytes(), use));
        return rows;
    }

    private static List<MemoryRow> memoryRows(Observer observer) {
        List<MemoryRow> rows = new ArrayList<>();
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            MemoryUsage usage = pool.getUsage();
            rows.add(new MemoryRow(pool.getName(), usage.getUsed(), usage.getCommitted()));
        }
        long spill = observer.snapshot().shards().stream()
                .mapToLong(shard -> shard.engine().spillBytes())
                .sum();
        rows.add(new MemoryRow("spill", spill, spill));
        return rows;
    }

    private static View<?> keysAndValues(Function<Observer, List<Map.Entry<String, String>>> source) {
        return new View<>(source).text("key", Map.Entry::getKey).text("value", Map.Entry::getValue);
    }
}
