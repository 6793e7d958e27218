package pgring.conductor;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.SplittableRandom;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgring.collect.Chain;
import pgring.config.Config;
import pgring.io.Clock;
import pgring.mail.Mailbox;
import pgring.mail.ShardMessage;
import pgring.memory.MemoryBudget;
import pgring.memory.Meter;
import pgring.pool.Admission;
import pgring.pool.Catalog;
import pgring.pool.ConductorMessage;
import pgring.pool.Mailboxes;
import pgring.pool.Permit;
import pgring.pool.Pool;
import pgring.pool.PoolMessage;
import pgring.pool.PooledServer;
import pgring.pool.Route;
import pgring.pool.ShardPool;
import pgring.pool.ShardPools;
import pgring.pool.Share;
import pgring.pool.Ticket;
import pgring.pool.Waiter;
import pgring.wire.PgError;

/**
 * Mailboxes, lending, route slots and permits between real threads. There is no tick, and a client keeps its server until
 * as many others have one as the limits allow, so any lost wake-up leaves a round unfinished for good.
 */
class RealThreadsTest implements ShardLoads {
    private static final int SHARDS = 4;
    private static final int CLIENTS = 5;
    private static final int ROUNDS = Integer.getInteger("pgring.rounds", 300);

    private record Job(Runnable work) implements ShardMessage {}

    private final Mailboxes post = new Mailboxes(SHARDS);
    private final List<ShardPools> shards = new ArrayList<>();
    private final List<Thread> threads = new ArrayList<>();
    private final Queue<Throwable> failures = new ConcurrentLinkedQueue<>();
    private final Queue<Borrower> holders = new ConcurrentLinkedQueue<>();
    private final Semaphore assigned = new Semaphore(0);
    private final AtomicInteger open = new AtomicInteger();
    private volatile boolean running = true;
    private Pool pool;
    private Route route;
    private int poolSize;

    @ParameterizedTest
    @CsvSource({"1, 0", "3, 0", "3, 2"})
    void everyWaiterIsServedWithinTheLimits(int size, int maxInFlight) throws InterruptedException {
        poolSize = size;
        Config config = Config.parse(
                "[databases]\napp = host=192.0.2.1\n[pgbouncer]\ndefault_pool_size = %d\nmax_route_in_flight = %d"
                        .formatted(size, maxInFlight),
                "");
        Catalog catalog = new Catalog(config, post, MemoryBudget.ofThisProcess());
        pool = catalog.retain(config.database("app"), "user");
        route = pool.joinRoute("app");
        start(post.conductor(), new Conductor(catalog, Clock.SYSTEM, new SplittableRandom(1), this)::doWork);
        for (int shard = 0; shard < SHARDS; shard++) {
            ShardPools pools = new ShardPools(shard, new Meter(catalog.memory()));
            shards.add(pools);
            int index = shard;
            start(post.shard(shard), () -> turn(index, pools));
        }
        try {
            SplittableRandom random = new SplittableRandom(1);
            for (int round = 0; round < ROUNDS; round++) {
                round(random, maxInFlight == 0 ? size : maxInFlight);
            }
        } finally {
            running = false;
            for (Thread thread : threads) {
                LockSupport.unpark(thread);
                thread.join();
            }
            assertThat(failures).isEmpty();
        }
    }

    @Override
    public long cpuNs(int shard) {
        return 0;
    }

    @Override
    public Pool busiestPool(int shard) {
        return null;
    }

    private void round(SplittableRandom random, int atOnce) throws InterruptedException {
        for (int client = 0; client < CLIENTS; client++) {
            Borrower borrower = new Borrower(random.nextInt(SHARDS));
            on(borrower.shard, () -> {
                if (local(borrower.shard).request(borrower.ticket, route.on(borrower.shard)) == Admission.GRANTED) {
                    borrower.onAssigned(borrower.ticket.takeServer());
                }
            });
        }
        for (int left = CLIENTS; left > 0; left--) {
            int due = Math.min(left, atOnce);
            assertThat(assigned.tryAcquire(due, 30, SECONDS))
                    .withFailMessage(this::state)
                    .isTrue();
            assertThat(holders).hasSize(due);
            assigned.release(due - 1);
            Borrower done = holders.remove();
            boolean closes = random.nextInt(4) == 0;
            on(done.shard, () -> done.giveBack(closes));
        }
    }

    private String state() {
        StringBuilder text = new StringBuilder("a client is left waiting; ");
        text.append(holders.size())
                .append(" have a server, route claims ")
                .append(route.claims())
                .append(", ")
                .append(pool.standing());
        for (int shard = 0; shard < SHARDS; shard++) {
            Share share = pool.share(shard);
            text.append("%nshard %d: %d waiting, %d servers, %d idle, %d on their way"
                    .formatted(shard, share.waiters(), share.servers(), share.idle(), share.inbound()));
        }
        return text.toString();
    }

    private long turn(int shard, ShardPools pools) {
        Mailbox<ShardMessage> mailbox = post.shard(shard);
        pools.setTime(Clock.SYSTEM.nowNs());
        for (ShardMessage message = mailbox.poll(); message != null; message = mailbox.poll()) {
            switch (message) {
                case Job job -> job.work.run();
                case PoolMessage.Review _ -> pools.onReview(pool);
                case PoolMessage.RouteSlot _ -> route.on(shard).onSlot();
                case PoolMessage.Open(Permit permit) -> {
                    assertThat(open.incrementAndGet()).isLessThanOrEqualTo(poolSize);
                    post.conductor().post(new ConductorMessage.LoginEnded(permit, null));
                    pool.onServerLive();
                    local(shard).add(new Server(permit));
                }
                default -> throw new IllegalStateException(message.toString());
            }
        }
        return pools.finishTurn();
    }

    private void start(Mailbox<?> mailbox, LongSupplier turn) {
        Thread thread = Thread.ofPlatform()
                .uncaughtExceptionHandler((_, failure) -> failures.add(failure))
                .unstarted(() -> {
                    while (running) {
                        long waitNs = turn.getAsLong();
                        if (mailbox.trySleep()) {
                            LockSupport.parkNanos(waitNs);
                        }
                        mailbox.onAwake();
                    }
                });
        mailbox.wakeWith(() -> LockSupport.unpark(thread));
        threads.add(thread);
        thread.start();
    }

    private void on(int shard, Runnable work) {
        post.shard(shard).post(new Job(work));
    }

    private ShardPool local(int shard) {
        return shards.get(shard).of(pool);
    }

    private final class Server implements PooledServer {
        final Chain.Node<PooledServer> idleNode = new Chain.Node<>(this);
        final AtomicInteger borrowers = new AtomicInteger();
        final Permit permit;

        Server(Permit permit) {
            this.permit = permit;
        }

        @Override
        public Chain.Node<PooledServer> idleNode() {
            return idleNode;
        }

        @Override
        public long idleSinceNs() {
            return 0;
        }

        @Override
        public void reserve() {}

        @Override
        public void giveBackUnused() {
            throw new IllegalStateException("every waiter takes its server");
        }

        @Override
        public boolean isClosed() {
            return false;
        }

        @Override
        public void lendTo(int shard) {
            on(shard, () -> local(shard).add(this));
        }

        @Override
        public void retire(String reason) {
            throw new IllegalStateException(reason);
        }
    }

    private final class Borrower implements Waiter {
        final Ticket ticket = new Ticket(this);
        final int shard;
        Server server;

        Borrower(int shard) {
            this.shard = shard;
        }

        void giveBack(boolean closes) {
            server.borrowers.decrementAndGet();
            ticket.finish();
            if (closes) {
                pool.onServerClosing();
                local(shard).remove(server);
                open.decrementAndGet();
                server.permit.giveBack();
            } else {
                local(shard).release(server);
            }
        }

        @Override
        public boolean prefers(PooledServer candidate) {
            return false;
        }

        @Override
        public void onAssigned(PooledServer given) {
            server = (Server) given;
            assertThat(server.borrowers.incrementAndGet()).isOne();
            holders.add(this);
            assigned.release();
        }

        @Override
        public void onExhausted() {
            throw new IllegalStateException("it waits even in an exhausted pool");
        }

        @Override
        public void onNoServer(PgError error) {
            throw new IllegalStateException(error.message());
        }

        @Override
        public void onStillWaiting(long waitedNs) {
            throw new IllegalStateException("there is no tick");
        }
    }
}
