package pgring.conductor;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;
import pgring.collect.Chain;
import pgring.config.Config;
import pgring.io.Clock;
import pgring.mail.ShardMessage;
import pgring.memory.MemoryBudget;
import pgring.memory.Meter;
import pgring.pool.Catalog;
import pgring.pool.ConductorMessage;
import pgring.pool.Mailboxes;
import pgring.pool.Permit;
import pgring.pool.Pool;
import pgring.pool.PoolMessage;
import pgring.pool.PooledServer;
import pgring.pool.ShardPool;
import pgring.pool.ShardPools;
import pgring.pool.Ticket;
import pgring.pool.Waiter;
import pgring.wire.PgError;

/** Many users under one max_db_connections each want a server once. Work is counted in looks at a pool, not in time. */
class GrowthTest {
    private static final long TICK_NS = 100_000_000;

    @Test
    void usersAreServedInTheOrderInWhichTheyCame() {
        Crowd crowd = new Crowd(2000, 40);
        crowd.serveAll();

        assertThat(crowd.served).hasSize(2000).isSorted();
        assertThat(crowd.mostOpen).isEqualTo(40);
    }

    @Test
    void aFreedPermitCostsTheSameHoweverManyPoolsWait() {
        assertThat(new Crowd(2000, 40).costOfFreeingOne()).isEqualTo(new Crowd(200, 40).costOfFreeingOne());
    }

    @Test
    void aTickIsLinearInThePoolsThatWait() {
        assertThat(new Crowd(2000, 40).costOfTick()).isLessThan(12 * new Crowd(200, 40).costOfTick());
    }

    @Test
    void aTickIsLinearWhenTheCapGrowsWithThePools() {
        assertThat(new Crowd(4000, 2000).costOfTick()).isLessThan(12 * new Crowd(400, 200).costOfTick());
    }

    /** A conductor and one shard on the test's thread. Logins and queries take no time. */
    private static final class Crowd implements Clock, ShardLoads {
        final Mailboxes post = new Mailboxes(1);
        final ShardPools shard = new ShardPools(0, new Meter(MemoryBudget.ofThisProcess()));
        final List<Integer> served = new ArrayList<>();
        final List<Runnable> running = new ArrayList<>();
        final List<Server> open = new ArrayList<>();
        final Conductor conductor;
        final int users;
        long nowNs = 1000 * TICK_NS;
        int mostOpen;

        Crowd(int users, int cap) {
            this.users = users;
            Config config = Config.parse("[databases]\napp = host=192.0.2.1 max_db_connections=" + cap, "");
            Catalog catalog = new Catalog(config, post, MemoryBudget.ofThisProcess());
            conductor = new Conductor(catalog, this, new SplittableRandom(1), this);
            for (int number = 0; number < users; number++) {
                shard.setTime(++nowNs);
                ShardPool pool = shard.of(catalog.retain(config.database("app"), "u" + number));
                pool.request(new User(number, pool).ticket);
            }
            settle();
        }

        void serveAll() {
            for (int ticks = 0; served.size() < users && ticks < users; ticks++) {
                costOfTick();
            }
        }

        long costOfTick() {
            long before = conductor.poolsVisited();
            nowNs += TICK_NS;
            shard.setTime(nowNs);
            shard.onTick();
            while (shard.finishTurn() == 0) {
                settle();
            }
            settle();
            return conductor.poolsVisited() - before;
        }

        long costOfFreeingOne() {
            int servedBefore = served.size();
            long before = conductor.poolsVisited();
            open.getFirst().retire("closed by the test");
            settle();
            assertThat(served).hasSizeGreaterThan(servedBefore);
            return conductor.poolsVisited() - before;
        }

        private void settle() {
            while (!post.conductor().isEmpty() || !post.shard(0).isEmpty()) {
                conductor.doWork();
                for (ShardMessage next = post.shard(0).poll();
                        next != null;
                        next = post.shard(0).poll()) {
                    handle(next);
                }
                shard.finishTurn();
                List<Runnable> ending = List.copyOf(running);
                running.clear();
                ending.forEach(Runnable::run);
            }
        }

        private void handle(ShardMessage message) {
            switch (message) {
                case PoolMessage.Review(Pool pool) -> shard.onReview(pool);
                case PoolMessage.Evict order -> shard.onEvict(order);
                case PoolMessage.Open(Permit permit) -> {
                    open.add(new Server(permit));
                    mostOpen = Math.max(mostOpen, open.size());
                    post.conductor().post(new ConductorMessage.LoginEnded(permit, null));
                    permit.pool().onServerLive();
                    shard.of(permit.pool()).add(open.getLast());
                }
                default -> throw new IllegalStateException(message.toString());
            }
        }

        @Override
        public long nowNs() {
            return nowNs;
        }

        @Override
        public long epochMs() {
            return 0;
        }

        @Override
        public long cpuNs(int index) {
            return 0;
        }

        @Override
        public Pool busiestPool(int index) {
            return null;
        }

        private final class Server implements PooledServer {
            final Chain.Node<PooledServer> idleNode = new Chain.Node<>(this);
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
                return !open.contains(this);
            }

            @Override
            public void lendTo(int index) {
                throw new IllegalStateException("there is one shard");
            }

            @Override
            public void retire(String reason) {
                open.remove(this);
                permit.pool().onServerClosing();
                shard.of(permit.pool()).remove(this);
                permit.giveBack();
            }
        }

        private final class User implements Waiter {
            final Ticket ticket = new Ticket(this);
            final int number;
            final ShardPool pool;

            User(int number, ShardPool pool) {
                this.number = number;
                this.pool = pool;
            }

            @Override
            public boolean prefers(PooledServer server) {
                return true;
            }

            @Override
            public void onAssigned(PooledServer server) {
                served.add(number);
                running.add(() -> {
                    ticket.finish();
                    pool.release(server);
                });
            }

            @Override
            public void onExhausted() {
                throw new IllegalStateException("it waits for as long as it takes");
            }

            @Override
            public void onNoServer(PgError error) {
                throw new IllegalStateException(error.message());
            }

            @Override
            public void onStillWaiting(long waitedNs) {}
        }
    }
}
