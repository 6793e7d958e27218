package pgring.memory;

/** One shard's way to the budget. It gathers small changes, so that forwarding writes nothing that shards share. */
public final class Meter {
    private static final int MAX_UNPUBLISHED_BYTES = 32 * 1024;
    private static final MemoryKind[] KINDS = MemoryKind.values();

    public final MemoryBudget budget;
    private final long[] unpublished = new long[KINDS.length];

    public Meter(MemoryBudget budget) {
        this.budget = budget;
    }

    public void add(MemoryKind kind, long bytes) {
        unpublished[kind.index()] += bytes;
        if (Math.abs(unpublished[kind.index()]) >= MAX_UNPUBLISHED_BYTES) {
            publish(kind);
        }
    }

    public void publish() {
        for (MemoryKind kind : KINDS) {
            publish(kind);
        }
    }

    private void publish(MemoryKind kind) {
        if (unpublished[kind.index()] != 0) {
            budget.add(kind, unpublished[kind.index()]);
            unpublished[kind.index()] = 0;
        }
    }
}
