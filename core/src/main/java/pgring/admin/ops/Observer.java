package pgring.admin.ops;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import pgring.config.Config;
import pgring.control.ConnectionState;
import pgring.control.Console;
import pgring.control.Control;
import pgring.control.ControlException;
import pgring.control.ControlException.Kind;
import pgring.control.Lifecycle;
import pgring.control.PoolId;
import pgring.control.PoolInfo;
import pgring.control.Snapshot;
import pgring.io.Clock;
import pgring.metrics.PoolCounters;

/** Reads the pooler, and remembers what averages need. Any thread that may block can use it. */
public final class Observer {
    /** PgBouncer shows its console as a pool, and tools expect to find it. */
    public static final PoolId CONSOLE_POOL = new PoolId(Console.DATABASE, Console.DATABASE);

    private final Lifecycle lifecycle;
    private final long startedNs = Clock.SYSTEM.nowNs();
    private final PoolCounters consoleCounters = new PoolCounters();
    private final FailureWatch failures = new FailureWatch(HostProbe::listens);
    private volatile @Nullable Control control;
    private Baseline older = new Baseline(startedNs, Map.of(), List.of());
    private Baseline newer = older;

    public Observer(Lifecycle lifecycle) {
        this.lifecycle = lifecycle;
    }

    public void attach(Control running) {
        control = running;
    }

    public Control control() {
        Control running = control;
        if (running == null) {
            throw new ControlException(Kind.UNAVAILABLE, "pooler is starting up");
        }
        return running;
    }

    public Lifecycle lifecycle() {
        return lifecycle;
    }

    public Config config() {
        return lifecycle.config();
    }

    public long uptimeSeconds() {
        return TimeUnit.NANOSECONDS.toSeconds(Clock.SYSTEM.nowNs() - startedNs);
    }

    /** Counts a console command as a query of the console's pool. */
    public synchronized void onConsoleCommand() {
        consoleCounters.onQuery(0);
        consoleCounters.onTransaction(0);
    }

    /** A fresh snapshot, which has the console's pool even when nobody is connected to it. */
    public Snapshot snapshot() {
        Snapshot taken = control().snapshot();
        Map<PoolId, PoolInfo> pools = new TreeMap<>();
        taken.pools().forEach(pool -> pools.put(pool.id(), hasRecovered(pool) ? pool.withoutFailure() : pool));
        PoolInfo seen = pools.get(CONSOLE_POOL);
        pools.put(CONSOLE_POOL, consolePool(seen == null ? Map.of() : seen.connections()));
        return taken.withPools(List.copyOf(pools.values()));
    }

    /** The start of the previous stats_period: averages cover that period and the current one, as PgBouncer's do. */
    public synchronized Baseline baseline() {
        return older;
    }

    /** Starts a new stats_period, and returns the start of the one that has ended. */
    synchronized Baseline startPeriod(Snapshot now) {
        older = newer;
        newer = Baseline.of(now).sharingWith(older);
        return older;
    }

    /** One thread calls it about once a second. */
    void reviewFailures() {
        failures.review(control().failures(), config(), Clock.SYSTEM.nowNs());
    }

    private boolean hasRecovered(PoolInfo pool) {
        return pool.failure() != null && pool.count(ConnectionState.CLIENT_WAITING) == 0 && failures.isOver(pool.id());
    }

    private synchronized PoolInfo consolePool(Map<ConnectionState, Integer> connections) {
        return PoolInfo.ofConsole(CONSOLE_POOL, connections, consoleCounters.snapshot());
    }
}
