package pgring.admin.prometheus;

import io.prometheus.metrics.model.snapshots.Labels;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryUsage;

/** Memory and collections, under the names that JVM dashboards know. */
final class JvmMetrics {
    private JvmMetrics() {}

    static void write(Families out) {
        memory(out, "heap", ManagementFactory.getMemoryMXBean().getHeapMemoryUsage());
        memory(out, "nonheap", ManagementFactory.getMemoryMXBean().getNonHeapMemoryUsage());
        for (BufferPoolMXBean pool : ManagementFactory.getPlatformMXBeans(BufferPoolMXBean.class)) {
            Labels labels = Labels.of("pool", pool.getName());
            out.gauge(
                    "jvm_buffer_pool_used_bytes", "Memory of buffers outside the heap.", labels, pool.getMemoryUsed());
        }
        for (GarbageCollectorMXBean collector : ManagementFactory.getGarbageCollectorMXBeans()) {
            Labels labels = Labels.of("gc", collector.getName());
            out.counter("jvm_gc_collections", "Garbage collections.", labels, collector.getCollectionCount());
            out.counter(
                    "jvm_gc_collection_seconds",
                    "Time spent collecting garbage; with the serial collector, all of it is pauses.",
                    labels,
                    collector.getCollectionTime() / 1e3);
        }
        ProcessHandle.current()
                .info()
                .totalCpuDuration()
                .ifPresent(cpu -> out.counter("process_cpu_seconds", "CPU time.", Labels.EMPTY, cpu.toMillis() / 1e3));
    }

    private static void memory(Families out, String area, MemoryUsage usage) {
        Labels labels = Labels.of("area", area);
        out.gauge("jvm_memory_used_bytes", "Memory in use.", labels, usage.getUsed());
        out.gauge("jvm_memory_committed_bytes", "Memory taken from the system.", labels, usage.getCommitted());
        if (usage.getMax() >= 0) {
            out.gauge("jvm_memory_max_bytes", "The most memory that may be taken.", labels, usage.getMax());
        }
    }
}
