package pgring.routines;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import pgring.log.Log;
import pgring.sql.Reach;
import pgring.wire.PgError;

/** What one pool knows of its database's routines, and how old that is. Any thread may use it. */
public final class Knowledge {
    /** A change that was not made through pgring is known after this long. */
    private static final long MAX_AGE_NS = 1_000_000_000;

    /** From this age one borrower looks again, so that in a busy pool no other has to. */
    private static final long RENEWAL_AGE_NS = 750_000_000;

    /**
     * One reading of the catalog.
     *
     * @param evidence rows that differ once the reading is out of date; null if it failed
     * @param startNs when it began, and {@code definitions} how many had passed through pgring by then
     */
    record Reading(Reach reach, @Nullable Set<List<@Nullable String>> evidence, long startNs, long definitions) {}

    private static final Reading NEVER = new Reading(Reach.UNKNOWN, null, Long.MIN_VALUE, -1);

    private final Object pool;
    private final AtomicLong definitions;
    private final AtomicReference<Reading> latest = new AtomicReference<>(NEVER);
    private final AtomicBoolean renewing = new AtomicBoolean();

    /** The pool is only named in the log. The counter is the process's, since any pool may be another way into the same database. */
    public Knowledge(Object pool, AtomicLong definitions) {
        this.pool = pool;
        this.definitions = definitions;
    }

    public Reach reach() {
        return reading().reach();
    }

    /** Whether the caller must read the catalog before it serves a client. */
    public boolean claimReading(long nowNs) {
        Reading known = reading();
        if (known.definitions() != definitions.get() || nowNs - known.startNs() >= MAX_AGE_NS) {
            return true;
        }
        return nowNs - known.startNs() >= RENEWAL_AGE_NS && !renewing.get() && renewing.compareAndSet(false, true);
    }

    /** A transaction that may have made or changed a routine, trigger or view has ended. */
    public void onDefinition() {
        definitions.incrementAndGet();
    }

    /** Logs the first failure of a series. */
    void warnOf(PgError error) {
        Reading last = reading();
        if (last.evidence() != null || last.definitions() < 0) {
            Log.warn(pool + ": cannot read the catalog, so the session is read back after every transaction: "
                    + error.message());
        }
    }

    Reading reading() {
        return requireNonNull(latest.get());
    }

    long definitions() {
        return definitions.get();
    }

    /** An equal result keeps its identity, so that what was judged under it stays valid. */
    void publish(Reading found) {
        latest.updateAndGet(known -> {
            boolean older = found.definitions() == known.definitions()
                    ? found.startNs() < known.startNs()
                    : found.definitions() < known.definitions();
            boolean same = found.reach().byName().equals(known.reach().byName());
            return older
                    ? known
                    : same ? new Reading(known.reach(), found.evidence(), found.startNs(), found.definitions()) : found;
        });
        renewing.set(false);
    }
}
