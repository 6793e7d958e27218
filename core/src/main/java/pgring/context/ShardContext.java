package pgring.context;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import pgring.config.Config;
import pgring.io.Engine;
import pgring.io.Offload;
import pgring.mail.ShardMessage;
import pgring.memory.Meter;
import pgring.metrics.ShardCounters;
import pgring.pool.ConductorMessage;
import pgring.pool.ShardPools;
import pgring.queries.QueryRecorder;
import pgring.statements.ParseClock;
import pgring.statements.Workspace;
import pgring.transport.Transport;

/** One shard, as its connections see it. It belongs to that shard's thread. */
public final class ShardContext {
    public final int index;
    public final Commons commons;
    public final Meter meter;
    public final Transport transport;
    public final ShardPools pools;
    public final RandomGenerator random;
    public final Workspace workspace;
    public final QueryRecorder queries;
    public final Disconnects disconnects = new Disconnects();
    public final ShardCounters counters = new ShardCounters();
    public final Alarms alarms = new Alarms();
    public final Deadlines deadlines = new Deadlines();

    private long nowNs;

    public ShardContext(int index, Commons commons, Engine engine, RandomGenerator random) {
        this.index = index;
        this.commons = commons;
        this.random = random;
        meter = new Meter(commons.memory);
        workspace = new Workspace(commons.statements, () -> ParseClock.of(nowNs(), commons.catalog.definitions()));
        queries = new QueryRecorder(commons.catalog.config(), commons.clock, commons.tracedCalls);
        if (commons.tracedCalls != null) {
            workspace.readTraces();
        }
        pools = new ShardPools(index, meter);
        transport = new Transport(engine, meter, this::handshake, workspace.writer::clear);
        readClock();
    }

    /** When this turn of the loop began. */
    public long nowNs() {
        return nowNs;
    }

    public long readClock() {
        nowNs = commons.clock.nowNs();
        pools.setTime(nowNs);
        queries.setTime(nowNs);
        queries.configure(config());
        return nowNs;
    }

    /** Whether a limit is set, and has passed since then. */
    public boolean hasPassed(long sinceNs, long limitNs) {
        return limitNs > 0 && nowNs - sinceNs >= limitNs;
    }

    public long epochMsOf(long timeNs) {
        return commons.clock.epochMs() - NANOSECONDS.toMillis(nowNs - timeNs);
    }

    public Config config() {
        return commons.catalog.config();
    }

    public void post(int shard, ShardMessage message) {
        commons.catalog.post().shard(shard).post(message);
    }

    public void tellConductor(ConductorMessage message) {
        commons.catalog.post().conductor().post(message);
    }

    /** Any thread may call it. */
    public void complete(Runnable rest) {
        post(index, new Completion(rest));
    }

    /** Does the work on another thread, and hands its result back on this one. */
    public <T> void offload(Offload.Kind kind, Supplier<T> work, Consumer<T> then) {
        commons.offload.run(kind, () -> {
            T result = work.get();
            complete(() -> then.accept(result));
        });
    }

    /** Ticks it until its node is unlinked. */
    public void watch(Watched subject) {
        deadlines.watch(subject);
    }

    public List<Watched> watched() {
        return deadlines.all();
    }

    private void handshake(Runnable work, Runnable then) {
        commons.offload.run(Offload.Kind.TLS_HANDSHAKE, () -> {
            work.run();
            complete(then);
        });
    }
}
