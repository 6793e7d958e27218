package pgring.memory;

import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * All the memory that peers can make grow, on and off the heap, against one limit. Any thread may use it, and it takes no
 * lock. It only counts: whoever is about to grow asks how high the {@link Pressure} is.
 */
public final class MemoryBudget {
    private static final Pressure[] STEPS = Pressure.values();

    private final long limitBytes;
    private final AtomicLongArray byKind = new AtomicLongArray(MemoryKind.values().length);
    private final AtomicLong usedBytes = new AtomicLong();
    private final AtomicLong offHeapBytes = new AtomicLong();
    private final AtomicLong closedClients = new AtomicLong();
    private volatile long kindLimitBytes;

    public MemoryBudget(long limitBytes) {
        this.limitBytes = limitBytes;
        kindLimitBytes = limitBytes;
    }

    /**
     * Five eighths of the heap, which the launcher makes half of what the cgroup allows. The rest of the heap is for the
     * configuration, for answers to operators, and for the collector to work in.
     */
    public static MemoryBudget ofThisProcess() {
        return new MemoryBudget(Runtime.getRuntime().maxMemory() / 8 * 5);
    }

    /** Counts memory that was taken, or with a negative number given back. */
    public void add(MemoryKind kind, long bytes) {
        byKind.addAndGet(kind.index(), bytes);
        usedBytes.addAndGet(bytes);
        if (kind.isOffHeap()) {
            offHeapBytes.addAndGet(bytes);
        }
    }

    public long limitBytes() {
        return limitBytes;
    }

    /** Neither input nor statements may take more than this, or than two fifths of the budget, so that each leaves room. */
    public void limitEachKind(long bytes) {
        kindLimitBytes = Math.min(bytes, limitBytes / 5 * 2);
    }

    public long kindLimitBytes() {
        return kindLimitBytes;
    }

    public long usedBytes() {
        return usedBytes.get();
    }

    public long usedBytes(MemoryKind kind) {
        return byKind.get(kind.index());
    }

    public boolean hasReached(Pressure step) {
        return roomBelow(step) <= 0;
    }

    /**
     * What can be added before that step begins; negative once it has. Memory off the heap comes on top of a heap that may be
     * full of garbage, so by itself it fills the budget at two thirds.
     */
    public long roomBelow(Pressure step) {
        return limitBytes / 8 * step.eighths - Math.max(usedBytes.get(), offHeapBytes.get() / 2 * 3);
    }

    public Pressure pressure() {
        int step = 0;
        while (step + 1 < STEPS.length && hasReached(STEPS[step + 1])) {
            step++;
        }
        return STEPS[step];
    }

    public void onClientClosed() {
        closedClients.incrementAndGet();
    }

    public MemoryUse describe() {
        Map<MemoryKind, Long> kinds = new EnumMap<>(MemoryKind.class);
        for (MemoryKind kind : MemoryKind.values()) {
            // What one shard has given back may be published before another's taking of it.
            kinds.put(kind, Math.max(0, usedBytes(kind)));
        }
        return new MemoryUse(limitBytes, kinds, pressure(), closedClients.get());
    }
}
