package pgring.pool;

import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;
import pgring.config.DatabaseConfig;
import pgring.config.Endpoint;
import pgring.config.TargetSessionAttrs;

/** What probes know about one database's hosts. One shard's monitor writes it, and every shard reads it. */
public final class Topology {
    /** How a replica stands. */
    public enum Health {
        UNKNOWN,
        HEALTHY,
        LAGGING,
        DOWN,
        /** It is not a standby of this primary: promoted, of another cluster, or left behind by a failover. */
        DETACHED
    }

    /**
     * The last word on one replica.
     *
     * @param currentAsOfNs it has replayed every commit that the primary had acknowledged by then
     * @param lagNs how far behind it is, or -1 if that is not known
     * @param prompt whether it catches up fast enough for a read to wait for it
     */
    public record Reading(Health health, long currentAsOfNs, long lagNs, boolean prompt) {
        public static final Reading NONE = new Reading(Health.UNKNOWN, 0, -1);
        public static final Reading DOWN = new Reading(Health.DOWN, 0, -1);

        public Reading(Health health, long currentAsOfNs, long lagNs) {
            this(health, currentAsOfNs, lagNs, false);
        }

        public Reading withPrompt(boolean isPrompt) {
            return new Reading(health, currentAsOfNs, lagNs, isPrompt);
        }

        /** Whether it may serve a read that must see all that had committed by then. */
        public boolean qualifies(long asOfNs) {
            return health == Health.HEALTHY && currentAsOfNs >= asOfNs;
        }
    }

    private final DatabaseConfig database;
    private final AtomicReferenceArray<Reading> readings;
    private final AtomicBoolean monitored = new AtomicBoolean();
    private final ProbeNews news = new ProbeNews();
    private volatile @Nullable Endpoint primary;
    private volatile boolean primaryInDoubt;
    private volatile boolean primaryDown;
    private volatile int primariesSeen;

    Topology(DatabaseConfig database) {
        this.database = database;
        primaryInDoubt = followsPromotion(database);
        Reading[] none = new Reading[database.replicas().size()];
        Arrays.fill(none, Reading.NONE);
        readings = new AtomicReferenceArray<>(none);
    }

    static boolean isNeededFor(DatabaseConfig database) {
        return !database.replicas().isEmpty() || followsPromotion(database);
    }

    public static boolean followsPromotion(DatabaseConfig database) {
        return database.hosts().size() > 1 && database.targetSessionAttrs() == TargetSessionAttrs.READ_WRITE;
    }

    public DatabaseConfig database() {
        return database;
    }

    public List<Endpoint> replicas() {
        return database.replicas();
    }

    public Reading reading(int replica) {
        return readings.get(replica);
    }

    public void record(int replica, Reading reading) {
        readings.set(replica, reading);
    }

    /** The host that takes writes, if the database follows promotions and probes have found one. */
    public @Nullable Endpoint primary() {
        return primary;
    }

    public void setPrimary(Endpoint host) {
        primary = host;
    }

    /** Whether a host may have been promoted unseen: probes are not running, or have yet to try every host. */
    public boolean isPrimaryInDoubt() {
        return primaryInDoubt;
    }

    /** Probes have learnt all that they can about who the primary is. */
    public void onHostsSurveyed() {
        primaryInDoubt = false;
    }

    /** Whether probes find no host that could take a write. */
    public boolean isPrimaryDown() {
        return primaryDown;
    }

    public void setPrimaryDown(boolean down) {
        primaryDown = down;
    }

    /** How many different servers among its hosts and replicas answer as a primary. More than one is a split brain. */
    public int primariesSeen() {
        return primariesSeen;
    }

    public void setPrimariesSeen(int count) {
        primariesSeen = count;
    }

    public ProbeNews news() {
        return news;
    }

    /** Returns true to the one caller who must start the monitor. */
    public boolean claimMonitor() {
        return !monitored.get() && monitored.compareAndSet(false, true);
    }

    public void onMonitorStopped() {
        primaryInDoubt = followsPromotion(database);
        primary = null;
        primaryDown = false;
        primariesSeen = 0;
        for (int i = 0; i < readings.length(); i++) {
            readings.set(i, Reading.NONE);
        }
        monitored.set(false);
    }
}
