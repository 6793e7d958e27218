package pgring.routines;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgring.log.Log;
import pgring.sql.Reach;
import pgring.wire.Parameters;
import pgring.wire.PgError;

/** What the pools of one database know of its routines, and how old that is. Any thread may use it. */
public final class Knowledge {
    /** A change that was not made through pgring is known after this long. */
    private static final long MAX_AGE_NS = 1_000_000_000;

    /** From this age one borrower looks again, so that in a busy pool no other has to. */
    private static final long RENEWAL_AGE_NS = 900_000_000;

    /**
     * One reading of the catalog.
     *
     * @param evidence null if it failed
     * @param startNs when it began, and {@code definitions} how many had passed through pgring by then
     */
    record Reading(
            Reach reach,
            @Nullable Evidence evidence,
            SequenceKinds sequences,
            DeclaredTypes types,
            long startNs,
            long definitions) {}

    /** What sequences the database has. */
    public enum SequenceKinds {
        NONE,
        UNCACHED,
        /** Some have a CACHE, whose unused values DISCARD SEQUENCES throws away. */
        CACHED
    }

    private static final Reading NEVER =
            new Reading(Reach.UNKNOWN, null, SequenceKinds.UNCACHED, DeclaredTypes.NONE, Long.MIN_VALUE, -1);

    /** The {@link Verdict#subjects} that have run, and then been looked up in the catalog. */
    public final Sightings checked = new Sightings();

    /** Those after which a client has called currval or lastval, and those after which one has not. */
    public final Sightings asked = new Sightings();

    public final Sightings unasked = new Sightings();

    private final String database;
    private final AtomicLong definitions;
    private final Supplier<Stateless> stateless;
    private final AtomicReference<Reading> latest = new AtomicReference<>(NEVER);
    private final LateResets lateResets = new LateResets();
    private final AtomicBoolean pathsVary = new AtomicBoolean();
    private volatile boolean renewing;
    private volatile Reach forRouting = Reach.NONE;

    /** The database is only named in the log. The counter is the process's, since any pool may be another way into the same database. */
    public Knowledge(String database, AtomicLong definitions, Supplier<Stateless> stateless) {
        this.database = database;
        this.definitions = definitions;
        this.stateless = stateless;
    }

    public Reach reach() {
        return reading().reach();
    }

    public boolean hasBeenRead() {
        return reading().definitions() >= 0;
    }

    public SequenceKinds sequences() {
        return reading().sequences();
    }

    /** Whether a transaction has changed its search_path or role, and run a routine whose types depend on those. */
    public AtomicBoolean pathsVary() {
        return pathsVary;
    }

    /** Grows when the types that backends keep for their routines' variables can no longer be relied on. */
    public long typeChanges() {
        return reading().types().changes() + (pathsVary.get() ? 1 : 0);
    }

    /** What was last read on the primary or a replica. A request is routed by it, and judged again once it has a server. */
    public Reach forRouting() {
        return forRouting;
    }

    public void routeBy(Reach reach) {
        forRouting = reach;
    }

    /** Whether a request may be judged by it without a look at the catalog. */
    public boolean isFresh(long nowNs) {
        Reading known = reading();
        return known.definitions() == definitions.get() && nowNs - known.startNs() < MAX_AGE_NS;
    }

    /** Whether a borrower should look at the catalog, if only so that others need not. */
    public boolean isDue(long nowNs) {
        return !isFresh(nowNs) || (nowNs - reading().startNs() >= RENEWAL_AGE_NS && !renewing);
    }

    /** Whether the caller must read the catalog before it serves a client. */
    public boolean claimReading(long nowNs) {
        boolean due = isDue(nowNs);
        if (due) {
            renewing = true;
        }
        return due;
    }

    /** A transaction that may have made or changed a routine, trigger or view has ended. */
    public void onDefinition() {
        definitions.incrementAndGet();
    }

    /** A statement has come too late to get a backend that was started with these values. */
    public void onLateReset(Parameters values) {
        lateResets.add(values);
    }

    public void forEachLateReset(Consumer<Parameters> action) {
        lateResets.forEach(action);
    }

    /** Logs the first failure of a series. */
    void warnOf(PgError error) {
        Reading last = reading();
        if (last.evidence() != null || last.definitions() < 0) {
            Log.warn(database + ": cannot read the catalog, so the session is read back after every transaction: "
                    + error.message());
        }
    }

    /** The C libraries whose functions pin because nothing is known of them, in order. */
    public List<String> unknownLibraries() {
        Evidence evidence = reading().evidence();
        return evidence == null ? List.of() : evidence.sources().unknownLibraries();
    }

    /** Logs those that the last reading did not have. */
    void warnOfLibraries(List<String> unknown) {
        unknown.stream()
                .filter(library -> !unknownLibraries().contains(library))
                .forEach(
                        library -> Log.warn(database + ": " + Libraries.doubtAbout(library) + ": " + Libraries.REMEDY));
    }

    Stateless stateless() {
        return stateless.get();
    }

    Reading reading() {
        return requireNonNull(latest.get());
    }

    long definitions() {
        return definitions.get();
    }

    void publish(Reading found) {
        Reading now = latest.updateAndGet(known -> {
            boolean older = found.definitions() == known.definitions()
                    ? found.startNs() < known.startNs()
                    : found.definitions() < known.definitions();
            // One user that may not read the catalog need not cost the others what they know.
            boolean needless = found.evidence() == null
                    && known.evidence() != null
                    && found.definitions() == known.definitions()
                    && found.startNs() - known.startNs() < MAX_AGE_NS;
            return older || needless ? known : found;
        });
        forRouting = now.reach();
        renewing = false;
    }
}
