package pgring.fuzz.simulation;

import static pgring.fuzz.simulation.Scheduler.MS;
import static pgring.fuzz.simulation.Scheduler.US;

import java.lang.foreign.Arena;
import java.net.InetAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import pgring.conductor.Conductor;
import pgring.conductor.ShardLoads;
import pgring.config.Config;
import pgring.context.Commons;
import pgring.io.Clock;
import pgring.io.Engine;
import pgring.io.Listener;
import pgring.io.Offload;
import pgring.io.support.DrivenEngine;
import pgring.mail.Mailbox;
import pgring.pool.Catalog;
import pgring.pool.ConductorMessage;
import pgring.pool.Pool;
import pgring.shard.Order;
import pgring.shard.Shard;
import pgring.shard.SharedState;
import pgring.tls.TlsContexts;

/** The real shards and conductor, wired as {@code Pooler} wires them, but to simulated threads, sockets and time. */
final class SimulatedPooler implements Clock, Offload, ShardLoads, AutoCloseable {
    /** A transaction of two receives and two sends costs 10 µs, as on a bare relay. */
    private static final long OPERATION_NS = 2500;

    private static final long TURN_NS = US;

    private record Port(SocketAddress address) implements Listener {
        @Override
        public void close() {}

        @Override
        public void release() {}
    }

    private final class Loop {
        final SimulatedDriver driver;
        final Engine engine;
        final Shard shard;
        long waitNs;
        long cpuNs;

        Loop(int index, Postgres postgres) {
            driver = new SimulatedDriver(world, threads, postgres, world.dice(name + "kernel" + index), arena);
            driver.open = open;
            engine = new DrivenEngine<>(driver);
            shard = new Shard(index, shared, engine, world.dice(name + "shard" + index));
            driver.thread = threads.start(this::turn);
        }

        private void turn(Threads.Actor thread) {
            long before = driver.operations;
            try {
                waitNs = shard.turn(waitNs);
                thread.proceed(spend(before));
            } catch (SimulatedDriver.Blocked _) {
                thread.stall(spend(before));
                if (driver.nextDueNs() == Long.MAX_VALUE) {
                    thread.sleep(waitNs);
                } else {
                    thread.await(Math.min(waitNs, driver.nextDueNs() - world.nowNs()));
                }
                waitNs = 0;
            }
        }

        private long spend(long operationsBefore) {
            long spentNs = TURN_NS + (driver.operations - operationsBefore) * OPERATION_NS;
            cpuNs += spentNs;
            return spentNs;
        }
    }

    final Threads threads;
    final SharedState shared;
    final Catalog catalog;
    final Conductor conductor;

    /** What the database's name resolves to, or null if look-ups fail. */
    String address = "192.0.2.1";

    /** The sockets that it has open. */
    final Set<End> open = new LinkedHashSet<>();

    private final String name;
    private final List<Listener> listeners = List.of(new Port(null));

    /** The process that accepts in its place. */
    private SimulatedPooler successor;

    private final World world;
    private final Dice dice;
    private final Arena arena = Arena.ofConfined();
    private final List<Loop> loops = new ArrayList<>();

    SimulatedPooler(World world, Postgres postgres, Config config) {
        this(world, postgres, config, world.scenario.shards, "");
        loops.forEach(loop -> loop.shard.acceptFrom(listeners));
    }

    /** With a name it is a process that will take over, and so neither accepts nor opens servers yet. */
    SimulatedPooler(World world, Postgres postgres, Config config, int shards, String name) {
        this.name = name;
        this.world = world;
        dice = world.dice("pooler");
        threads = new Threads(world);
        Commons commons = new Commons(config, TlsContexts.load(config, null), shards, this, this);
        shared = new SharedState(commons, this::lookUp, null);
        catalog = shared.catalog();
        for (int index = 0; index < shards; index++) {
            loops.add(new Loop(index, postgres));
        }
        if (!name.isEmpty()) {
            catalog.post().conductor().post(new ConductorMessage.Freeze(null));
        }
        conductor = new Conductor(catalog, this, world.dice("conductor"), this);
        Threads.Actor thread = threads.start(this::conduct);
        catalog.post().conductor().wakeWith(() -> {
            thread.wake();
            threads.preempt();
        });
        catalog.post().conductor().post(new ConductorMessage.ReviewAll());
    }

    List<Shard> shards() {
        return loops.stream().map(loop -> loop.shard).toList();
    }

    /** Returns the caller's end of a new connection. */
    End connect() {
        End end = End.pair(world);
        world.scheduler.after(
                world.scenario.latencyNs,
                () -> current().loops.getFirst().driver.onIncoming(end.other));
        return end;
    }

    /** The process that accepts now. */
    SimulatedPooler current() {
        return successor == null ? this : successor.current();
    }

    void stopAccepting() {
        tellAll(shard -> shard.acceptFrom(List.of()));
    }

    void acceptInPlaceOf(SimulatedPooler other) {
        successor = null;
        other.successor = this;
        other.loops.getFirst().driver.leaveBacklogTo(loops.getFirst().driver);
        tellAll(shard -> shard.acceptFrom(listeners));
    }

    void kill() {
        threads.stop();
        open.forEach(End::close);
        open.clear();
    }

    void reload(Config config) {
        shared.configure(config, shared.commons().tls());
        review();
    }

    void review() {
        catalog.post().conductor().post(new ConductorMessage.ReviewAll());
        tellAll(Shard::review);
    }

    void tellAll(Consumer<Shard> work) {
        for (int index = 0; index < loops.size(); index++) {
            Order<Boolean> order = new Order<>(
                    shard -> {
                        work.accept(shard);
                        return true;
                    },
                    new CompletableFuture<>());
            catalog.post().shard(index).post(order);
        }
    }

    @Override
    public long nowNs() {
        threads.preempt();
        return world.nowNs();
    }

    @Override
    public long epochMs() {
        return world.scheduler.epochMs();
    }

    @Override
    public void run(Kind kind, Runnable work) {
        world.scheduler.after(dice.about(world.suffers(Fault.DNS) ? 30 * MS : 100 * US), work);
    }

    @Override
    public long cpuNs(int shard) {
        Loop loop = loops.get(shard);
        if (world.suffers(Fault.LOAD_SWINGS) && !dice.oneIn(4)) {
            loop.cpuNs += 450 * MS;
        }
        return loop.cpuNs;
    }

    @Override
    public Pool busiestPool(int shard) {
        return loops.get(shard).shard.busyPool();
    }

    /** Frees the engines' native memory, which after a failure may be in any state. */
    @Override
    public void close() {
        world.storming = false;
        for (Loop loop : loops) {
            loop.driver.abandon();
            loop.engine.close();
        }
        arena.close();
    }

    private void conduct(Threads.Actor thread) {
        Mailbox<ConductorMessage> mailbox = catalog.post().conductor();
        mailbox.onAwake();
        long waitNs = conductor.doWork();
        if (mailbox.trySleep()) {
            thread.sleep(waitNs);
        } else {
            thread.proceed(TURN_NS);
        }
    }

    private List<InetAddress> lookUp(String name) throws UnknownHostException {
        if (address == null) {
            throw new UnknownHostException(name);
        }
        return List.of(InetAddress.ofLiteral(address));
    }
}
