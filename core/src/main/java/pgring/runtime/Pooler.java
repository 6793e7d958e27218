package pgring.runtime;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.security.Security;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import pgring.auth.ShardRandom;
import pgring.conductor.Conductor;
import pgring.config.Config;
import pgring.context.Commons;
import pgring.context.Completion;
import pgring.control.Console;
import pgring.control.ControlException;
import pgring.control.Scope;
import pgring.io.Clock;
import pgring.io.Engine;
import pgring.io.EngineProvider;
import pgring.io.Listener;
import pgring.io.Offload;
import pgring.mail.Mailbox;
import pgring.pool.ConductorMessage;
import pgring.pool.Mailboxes;
import pgring.server.Resolver;
import pgring.shard.Order;
import pgring.shard.Shard;
import pgring.shard.SharedState;
import pgring.tls.TlsContexts;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** Runs the shards and the conductor on their threads. Any thread that may block can use it. */
public final class Pooler implements AutoCloseable {
    public static final String SHARD_THREAD_PREFIX = "pgring-shard-";

    private static final long ANSWER_SECONDS = 10;
    private static final PgError SHUTTING_DOWN = PgError.fatal(SqlState.ADMIN_SHUTDOWN, "server shutting down");

    final SharedState shared;

    private final List<Thread> threads = new ArrayList<>();
    private final List<Shard> shards = new ArrayList<>();
    private volatile boolean running = true;
    private volatile boolean shardEnded;

    private Pooler(SharedState shared) {
        this.shared = shared;
    }

    public static Pooler start(
            Config config, TlsContexts tls, EngineProvider engines, int shardCount, Offload offload, Console console)
            throws IOException {
        return start(config, tls, engines, shardCount, offload, console, false);
    }

    /** With {@code frozen} it opens no server until it has counted those of the process that it replaces. */
    public static Pooler start(
            Config config,
            TlsContexts tls,
            EngineProvider engines,
            int shardCount,
            Offload offload,
            Console console,
            boolean frozen)
            throws IOException {
        // The resolver keeps answers for dns_max_ttl, and the JVM must not keep them longer.
        Security.setProperty("networkaddress.cache.ttl", "0");
        Security.setProperty("networkaddress.cache.negative.ttl", "0");
        Commons commons = new Commons(config, tls, shardCount, Clock.SYSTEM, offload);
        Pooler pooler = new Pooler(new SharedState(commons, Resolver.Lookup.SYSTEM, console));
        List<CompletableFuture<Shard>> started = new ArrayList<>();
        for (int index = 0; index < shardCount; index++) {
            started.add(pooler.startShard(index, engines));
        }
        try {
            started.forEach(shard -> pooler.shards.add(shard.join()));
        } catch (CompletionException e) {
            pooler.stopThreads();
            throw new IOException(requireNonNull(e.getCause()).getMessage(), e);
        }
        if (frozen) {
            commons.catalog.post().conductor().post(new ConductorMessage.Freeze(null));
        }
        pooler.startConductor();
        return pooler;
    }

    /** From now on it accepts from these listeners only. Once a shard has died, all that is left is to close. */
    public void accept(List<Listener> listeners) {
        if (shardEnded) {
            return;
        }
        tellAll(shard -> shard.acceptFrom(listeners));
        // The engine lets go of a listener in its next turn.
        tellAll(_ -> {});
    }

    public SharedState shared() {
        return shared;
    }

    /** The sockets that its engines hold, listeners aside. */
    public int openSockets() {
        return askAll(Shard::openSockets).stream().mapToInt(Integer::intValue).sum();
    }

    public void stopAccepting() {
        accept(List.of());
    }

    public void apply(Config config, TlsContexts tls) {
        shared.configure(config, tls);
        review();
    }

    /** From now on only the console admits clients. */
    public void beginShutdown() {
        shared.registry().beginShutdown();
    }

    /** Closes each client as soon as it is between transactions. */
    public void closeClientsWhenIdle() {
        shared.registry().beginLastCall();
        review();
    }

    @Override
    public void close() {
        try {
            if (!shardEnded) {
                tellAll(shard -> shard.kill(Scope.ALL, SHUTTING_DOWN));
            }
        } finally {
            stopThreads();
        }
    }

    /** Makes the conductor and every shard look at what has changed. */
    void review() {
        shared.catalog().post().conductor().post(new ConductorMessage.ReviewAll());
        tellAll(Shard::review);
    }

    void tellAll(Consumer<Shard> work) {
        askAll(shard -> {
            work.accept(shard);
            return true;
        });
    }

    <T> List<T> askAll(Function<Shard, T> work) {
        CompletableFuture<List<T>> answers = new CompletableFuture<>();
        Order.askAll(shared.catalog().post(), work, answers::complete);
        return await(answers);
    }

    /** For work that a shard spreads over several turns. */
    <T> List<T> askAllAndAwait(Function<Shard, CompletableFuture<T>> work) {
        return askAll(work).stream().map(Pooler::await).toList();
    }

    private static <T> T await(CompletableFuture<T> answer) {
        try {
            return answer.get(ANSWER_SECONDS, SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new ControlException(ControlException.Kind.CANCELED, "interrupted");
        } catch (ExecutionException | TimeoutException e) {
            throw new ControlException(ControlException.Kind.UNAVAILABLE, "a shard does not answer");
        }
    }

    private CompletableFuture<Shard> startShard(int index, EngineProvider engines) {
        CompletableFuture<Shard> started = new CompletableFuture<>();
        threads.add(Thread.ofPlatform()
                .name(SHARD_THREAD_PREFIX + index)
                .daemon()
                .start(() -> runShard(index, engines, started)));
        return started;
    }

    // Nothing depends on the yield; it shortens the waits of what shares the core.
    @SuppressWarnings("ThreadPriorityCheck")
    private void runShard(int index, EngineProvider engines, CompletableFuture<Shard> started) {
        try (Engine engine = engines.open()) {
            Shard shard = new Shard(index, shared, engine, new ShardRandom());
            started.complete(shard);
            for (long waitNs = 0; running; ) {
                waitNs = shard.turn(waitNs);
                if (shard.shouldGiveWay()) {
                    Thread.yield();
                }
            }
        } catch (IOException e) {
            started.completeExceptionally(e);
        } finally {
            shardEnded = true;
            started.completeExceptionally(new IOException("shard " + index + " could not start"));
        }
    }

    private void startConductor() {
        Mailbox<ConductorMessage> mailbox = shared.catalog().post().conductor();
        Conductor conductor =
                new Conductor(shared.catalog(), Clock.SYSTEM, new SplittableRandom(), new ThreadLoads(shards, threads));
        Thread thread = Thread.ofPlatform().name("pgring-conductor").daemon().unstarted(() -> {
            while (running) {
                long waitNs = conductor.doWork();
                if (mailbox.trySleep()) {
                    LockSupport.parkNanos(waitNs);
                }
                mailbox.onAwake();
            }
        });
        mailbox.wakeWith(() -> LockSupport.unpark(thread));
        mailbox.post(new ConductorMessage.ReviewAll());
        threads.add(thread);
        thread.start();
    }

    private void stopThreads() {
        running = false;
        Mailboxes post = shared.catalog().post();
        post.conductor().post(new ConductorMessage.ReviewAll());
        IntStream.range(0, post.shardCount()).forEach(index -> post.shard(index).post(new Completion(() -> {})));
        try {
            for (Thread thread : threads) {
                thread.join(Duration.ofSeconds(ANSWER_SECONDS));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
