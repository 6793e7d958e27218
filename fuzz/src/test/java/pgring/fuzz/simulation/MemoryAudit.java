package pgring.fuzz.simulation;

import static pgring.fuzz.simulation.Reachable.field;
import static pgring.fuzz.simulation.Scheduler.MS;

import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.agrona.DirectBuffer;
import pgring.fuzz.simulation.Violation.Check;
import pgring.memory.Charge;
import pgring.memory.MemoryBudget;
import pgring.memory.MemoryKind;
import pgring.memory.Meter;
import pgring.pool.Mailboxes;
import pgring.sql.SqlScanner;

/** Compares the memory budget with what a walk over the pooler's objects finds, and at times fills it with ballast. */
final class MemoryAudit {
    private static final int CHECKS_IN_STORM = 4;
    private static final MemoryKind BALLAST = MemoryKind.CLIENTS;

    // What each of these is meant to be counted with.
    private static final int POOL_BYTES = 1400;
    private static final int LEDGER_BYTES = 550;
    private static final int TEXT_BYTES = 200;
    private static final int NAME_BYTES = 96;
    private static final int NOTIFICATION_BYTES = 160;

    private final World world;
    private final SimulatedPooler pooler;
    private final MemoryBudget budget;
    private final Dice dice;
    private long ballastBytes;
    private boolean due;

    MemoryAudit(World world, SimulatedPooler pooler) {
        this.world = world;
        this.pooler = pooler;
        budget = pooler.shared.commons().memory;
        dice = world.dice("memory");
    }

    void begin() {
        // Storms last from milliseconds to seconds.
        IntStream.range(0, CHECKS_IN_STORM)
                .forEach(i -> world.scheduler.timer(dice.about((5 * MS) << (2 * i)), () -> due = true));
        if (world.scenario.shortOfMemory) {
            swing();
        }
    }

    void endShortage() {
        setBallast(0);
    }

    void afterStep() {
        if (due) {
            check();
        }
    }

    /** Checks now, or as soon as no connection is hidden in a mailbox. */
    void check() {
        if (world.upgrades) {
            // The walk would cross from one process into the other.
            return;
        }
        Mailboxes post = pooler.catalog.post();
        due = IntStream.range(0, post.shardCount())
                .anyMatch(shard -> !post.shard(shard).isEmpty());
        if (due) {
            return;
        }
        Reachable objects = new Reachable(pooler.shared, pooler.shards());
        Map<MemoryKind, Long> counted = counted(objects);
        Map<MemoryKind, Long> held = held(objects);
        if (!counted.equals(held)) {
            throw new Violation(Check.MISCOUNT, "the budget has " + counted + ", but the pooler holds " + held);
        }
    }

    /** Stays below the steps that refuse, so no error is explained by it. */
    private void swing() {
        if (world.storming) {
            setBallast(budget.limitBytes() / 16 * dice.oneOf(0, 9, 11, 11));
            world.scheduler.timer(dice.about(40 * MS), this::swing);
        }
    }

    private void setBallast(long bytes) {
        budget.add(BALLAST, bytes - ballastBytes);
        ballastBytes = bytes;
    }

    private Map<MemoryKind, Long> counted(Reachable objects) {
        Map<MemoryKind, Long> counted = new EnumMap<>(MemoryKind.class);
        for (MemoryKind kind : MemoryKind.values()) {
            counted.put(kind, budget.usedBytes(kind));
        }
        for (Object meter : objects.of(Meter.class.getName())) {
            long[] unpublished = field(meter, "unpublished");
            int index = 0;
            for (MemoryKind kind : MemoryKind.values()) {
                counted.merge(kind, unpublished[index++], Long::sum);
            }
        }
        counted.merge(BALLAST, -ballastBytes, Long::sum);
        return counted;
    }

    private Map<MemoryKind, Long> held(Reachable objects) {
        Map<MemoryKind, Long> held = new EnumMap<>(MemoryKind.class);
        for (MemoryKind kind : MemoryKind.values()) {
            held.put(kind, 0L);
        }
        for (Object charge : objects.of(Charge.class.getName())) {
            held.merge(field(charge, "kind"), ((Charge) charge).bytes(), Long::sum);
        }
        for (Object inbox : objects.of("pgring.transport.Inbox")) {
            held.merge(MemoryKind.INPUT, capacity(inbox, "block"), Long::sum);
        }
        for (Object notification : objects.of("pgring.listen.ListenMessage$Notification")) {
            if (Reachable.<Number>field(notification, "holders").intValue() > 0) {
                held.merge(MemoryKind.NOTIFICATIONS, capacity(notification, "frame") + NOTIFICATION_BYTES, Long::sum);
            }
        }
        held.merge(MemoryKind.POOLS, (long) POOL_BYTES * pooler.catalog.pools().size(), Long::sum);
        Map<?, ?> ledgers = field(field(pooler.conductor, "ledgers"), "byPool");
        held.merge(MemoryKind.POOLS, (long) LEDGER_BYTES * ledgers.size(), Long::sum);
        held.put(MemoryKind.STATEMENTS, statementBytes(objects));
        Collection<Object> closed = field(pooler.shared.commons().statements, "cached");
        held.merge(MemoryKind.CACHES, textBytes(closed), Long::sum);
        return held;
    }

    private static long statementBytes(Reachable objects) {
        List<Object> uses = new ArrayList<>();
        for (Object client : objects.of("pgring.statements.ClientStatements")) {
            if (!Reachable.<Boolean>field(client, "released")) {
                uses.add(field(field(client, "unnamed"), "shared"));
                for (Object first : Reachable.<Object[]>field(client, "buckets")) {
                    for (Object each = first; each != null; each = field(each, "nextInBucket")) {
                        uses.add(field(each, "statement"));
                    }
                }
            }
        }
        uses.removeIf(Objects::isNull);
        return (long) NAME_BYTES * uses.size() + textBytes(uses);
    }

    private static long textBytes(Collection<Object> statements) {
        return statements.stream()
                .distinct()
                .mapToLong(statement -> Reachable.<byte[]>field(statement, "bytes").length
                        + Math.min(Reachable.<Integer>field(statement, "textBytes"), SqlScanner.MAX_NORMAL_BYTES)
                        + TEXT_BYTES)
                .sum();
    }

    private static long capacity(Object object, String buffer) {
        return Reachable.<DirectBuffer>field(object, buffer).capacity();
    }
}
