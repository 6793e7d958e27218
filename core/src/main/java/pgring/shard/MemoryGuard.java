package pgring.shard;

import static java.util.stream.Collectors.joining;

import java.util.Locale;
import pgring.context.ShardContext;
import pgring.io.EngineMemory;
import pgring.log.Log;
import pgring.memory.Charge;
import pgring.memory.MemoryBudget;
import pgring.memory.MemoryKind;
import pgring.memory.MemoryUse;
import pgring.memory.Pressure;

/** Counts one shard's buffers after each turn, and takes the steps that the budget's {@link Pressure} asks for. */
final class MemoryGuard {
    /** What is left of each kind of spare buffer, so that ordinary traffic goes on without allocating. */
    private static final int KEPT_SPARE_BYTES = 512 * 1024;

    private static final long TRIM_PERIOD_NS = 10_000_000_000L;

    /** Beginning to limit reads touches every socket, so the limit is not lifted at once. */
    private static final long READ_LIMIT_LASTS_NS = 1_000_000_000L;

    private static final long WARNING_PERIOD_NS = 60_000_000_000L;

    private final ShardContext context;
    private final EngineMemory engine;
    private final MemoryBudget budget;
    private final Charge spares = new Charge(MemoryKind.CACHES);
    private long readsLimitedUntilNs = Long.MIN_VALUE;
    private long nextTrimNs;
    private long nextWarningNs = Long.MIN_VALUE;

    MemoryGuard(ShardContext context, EngineMemory engine) {
        this.context = context;
        this.engine = engine;
        budget = context.commons.memory;
    }

    void afterTurn() {
        context.transport.endTurn();
        countSpares();
        if (budget.hasReached(Pressure.DROPPING_CACHES)) {
            dropCaches();
            if (budget.hasReached(Pressure.LIMITING_READS)) {
                readsLimitedUntilNs = context.nowNs() + READ_LIMIT_LASTS_NS;
                engine.limitReads(true);
            }
            if (budget.hasReached(Pressure.CLOSING_CLIENTS)) {
                MemoryRelief.beginIfDue(context);
            }
        }
    }

    void onTick() {
        long nowNs = context.nowNs();
        if (nowNs >= nextTrimNs) {
            nextTrimNs = nowNs + TRIM_PERIOD_NS;
            dropCaches();
        }
        context.meter.publish();
        engine.limitReads(nowNs < readsLimitedUntilNs);
        if (context.index == 0 && nowNs >= nextWarningNs && budget.hasReached(Pressure.LIMITING_READS)) {
            nextWarningNs = nowNs + WARNING_PERIOD_NS;
            Log.warn("memory is short: " + summaryOf(budget.describe()));
        }
    }

    /** Frees all that can go without closing a client, and brings the budget up to date. */
    void freeUnowned() {
        engine.dropUnreadOutput();
        dropCaches();
        context.transport.endTurn();
        context.meter.publish();
    }

    private void dropCaches() {
        engine.keepSpare(KEPT_SPARE_BYTES);
        context.transport.keepSpare(KEPT_SPARE_BYTES);
        context.workspace.keepSpare(KEPT_SPARE_BYTES);
        context.commons.statements.trimCache();
        countSpares();
    }

    private void countSpares() {
        spares.update(
                context.meter, engine.spareBytes() + context.transport.spareBytes() + context.workspace.spareBytes());
    }

    private static String summaryOf(MemoryUse use) {
        String kinds = use.byKind().entrySet().stream()
                .filter(kind -> kind.getValue() >> 20 > 0)
                .map(kind -> kind.getKey().name().toLowerCase(Locale.ROOT) + " " + (kind.getValue() >> 20))
                .collect(joining(", "));
        return (use.usedBytes() >> 20) + " of " + (use.limitBytes() >> 20) + " MB (" + kinds + ")";
    }
}
