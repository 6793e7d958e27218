package pgring.pool;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.PriorityQueue;
import org.junit.jupiter.api.Test;
import pgring.config.Config;
import pgring.memory.MemoryBudget;
import pgring.memory.Meter;
import pgring.wire.PgError;

/** Clients write in a loop through one shard's pool, in simulated time. */
class StreaksTest {
    private static final long MICROSECOND = 1000;
    private static final long SECOND = 1_000_000_000;
    private static final long WRITE_NS = 40 * MICROSECOND;
    private static final long SCRUB_NS = 30 * MICROSECOND;
    private static final long REOPENING_NS = 4000 * MICROSECOND;

    @Test
    void fewWritesAreScrubbedWherePostgresIsShortOfCpu() {
        World world = new World(25, 64, 0, 200 * MICROSECOND).run(10 * SECOND);

        assertThat(world.scrubs).isLessThan(world.writes / 8);
        assertThat(world.writes).isGreaterThan(10 * SECOND / WRITE_NS * 9 / 10);
    }

    @Test
    void aLullBetweenBurstsDoesNotEndStreaks() {
        World world = new World(25, 64, 0, 200 * MICROSECOND);
        for (int burst = 0; burst < 30; burst++) {
            world.run(SECOND + 37_000 * MICROSECOND * burst).stopped = true;
            world.run(SECOND).stopped = false;
            world.clients.forEach(World.Client::ask);
        }

        assertThat(world.scrubs).isLessThan(world.writes / 8);
    }

    @Test
    void aStreakKeepsNobodyWaitingMuchBeyondTheLimit() {
        World world = new World(25, 64, 0, 200 * MICROSECOND).run(10 * SECOND);

        assertThat(world.longestWaitNs).isBetween(Streaks.USUAL_WAIT_NS / 2, Streaks.MAX_WAIT_NS * 9 / 8);
    }

    @Test
    void everyClientGetsAboutTheSameShare() {
        var writes = new World(25, 64, 0, 200 * MICROSECOND)
                .run(5 * SECOND).clients.stream()
                        .mapToLong(client -> client.writes)
                        .summaryStatistics();

        assertThat(writes.getMin()).isGreaterThan(writes.getMax() * 9 / 10);
    }

    @Test
    void aPoolThatIsShortOfServersLosesOnlyItsTrials() {
        long distanceNs = 1000 * MICROSECOND;
        World world = new World(5, 20, distanceNs, 500 * MICROSECOND).run(30 * SECOND);

        long withoutStreaks = 5 * 30 * SECOND / (distanceNs + WRITE_NS + SCRUB_NS);
        assertThat(world.writes).isGreaterThan(withoutStreaks * 98 / 100);
        assertThat(world.scrubs).isGreaterThan(world.writes * 95 / 100);
    }

    @Test
    void clientsThatPauseLongerThanTheyWriteGetNoTrial() {
        World world = new World(2, 40, 0, 1000 * MICROSECOND).run(5 * SECOND);

        assertThat(world.longestWaitNs).isLessThan(3000 * MICROSECOND);
    }

    @Test
    void serversThatWereSetAsideGoToOthersOnceTheirClientsStayAway() {
        World world = new World(25, 64, 0, 200 * MICROSECOND).run(SECOND);
        world.stopped = true;
        world.run(2 * Streaks.MAX_PAUSE_NS + 64 * (WRITE_NS + SCRUB_NS));

        assertThat(world.pool.waiters()).isZero();
        assertThat(world.run(2 * Streaks.MAX_PAUSE_NS).pool.pool().idleServers())
                .isEqualTo(25);
    }

    @Test
    void withServersToSpareEachClientGetsItsOwn() {
        World world = new World(25, 20, 0, 200 * MICROSECOND).run(SECOND);

        assertThat(world.writes).isGreaterThan(10_000);
        assertThat(world.scrubs).isZero();
    }

    @Test
    void clientsOfSeveralKindsSeldomHaveAServerReopened() {
        World world = new World(25, 32, 0, 2000 * MICROSECOND);
        world.kinds = 8;
        long settledAfter = world.run(SECOND).reopenings;

        assertThat(world.run(10 * SECOND).reopenings - settledAfter).isLessThan(200);
        assertThat(world.clients).allMatch(client -> client.writes > 2000);
    }

    @Test
    void clientsThatAllDifferAreAllServedInTurn() {
        World world = new World(5, 20, 0, 200 * MICROSECOND);
        world.kinds = 20;
        world.run(10 * SECOND);

        assertThat(world.longestWaitNs).isLessThan(SECOND / 5);
        assertThat(world.clients).allMatch(client -> client.writes > 100);
    }

    /** PostgreSQL has one core, and may be some way off. */
    private static final class World {
        record Event(long dueNs, long serial, Runnable action) {}

        final PriorityQueue<Event> events =
                new PriorityQueue<>(Comparator.comparingLong(Event::dueNs).thenComparingLong(Event::serial));
        final ShardPools shard = new ShardPools(0, new Meter(MemoryBudget.ofThisProcess()));
        final List<Client> clients = new ArrayList<>();
        final ShardPool pool;
        final ShardRoute route;
        final long distanceNs;
        final long pauseNs;
        long nowNs = SECOND;
        long reviewNs = Long.MAX_VALUE;
        long coreFreeNs;
        long serial;
        long writes;
        long scrubs;
        long longestWaitNs;
        long reopenings;
        int kinds = 1;
        boolean stopped;

        World(int servers, int clients, long distanceNs, long pauseNs) {
            this.distanceNs = distanceNs;
            this.pauseNs = pauseNs;
            Config config = Config.parse("[databases]\napp = host=192.0.2.1 pool_size=" + servers, "");
            Catalog catalog = new Catalog(config, new Mailboxes(1), MemoryBudget.ofThisProcess());
            shard.setTime(nowNs);
            pool = shard.of(catalog.retain(config.database("app"), "user"));
            route = pool.pool().joinRoute("").on(0);
            for (int i = 0; i < servers; i++) {
                pool.expectBack();
                pool.pool().onServerLive();
                pool.add(new StubServer());
            }
            for (int i = 0; i < clients; i++) {
                this.clients.add(new Client());
                at(nowNs, this.clients.getLast()::ask);
            }
        }

        /** The pool is looked at only when something happens, or when it has asked for that. */
        World run(long lengthNs) {
            long endNs = nowNs + lengthNs;
            while (nowNs < endNs) {
                nowNs = Math.min(
                        Math.min(endNs, reviewNs),
                        events.isEmpty() ? endNs : events.element().dueNs());
                shard.setTime(nowNs);
                while (!events.isEmpty() && events.element().dueNs() <= nowNs) {
                    events.remove().action().run();
                }
                reviewNs = nowNs + Math.min(SECOND, shard.finishTurn());
            }
            return this;
        }

        void at(long dueNs, Runnable action) {
            events.add(new Event(dueNs, serial++, action));
        }

        private final class Client implements Waiter {
            final Ticket ticket = new Ticket(this);
            final int number = clients.size();
            long askedNs;
            long writes;

            void ask() {
                askedNs = nowNs;
                if (!stopped && pool.request(ticket, route) == Admission.GRANTED) {
                    onAssigned(ticket.takeServer());
                }
            }

            @Override
            public void onAssigned(PooledServer assigned) {
                StubServer server = (StubServer) assigned;
                long sinceNs = nowNs;
                longestWaitNs = Math.max(longestWaitNs, nowNs - askedNs);
                scrubs += needsScrubOf(server) ? 1 : 0;
                coreFreeNs = Math.max(coreFreeNs, nowNs) + WRITE_NS + (needsScrubOf(server) ? SCRUB_NS : 0);
                if (!canUse(server)) {
                    reopenings++;
                    coreFreeNs += REOPENING_NS;
                    server.kind = number % kinds;
                }
                server.writer = this;
                at(coreFreeNs + distanceNs, () -> {
                    writes++;
                    World.this.writes++;
                    server.idleSinceNs = nowNs;
                    pool.onWritten(ticket, server, pauseNs, nowNs - sinceNs);
                    ticket.finish();
                    pool.release(server);
                    at(nowNs + pauseNs, this::ask);
                });
            }

            @Override
            public boolean canUse(PooledServer server) {
                return ((StubServer) server).kind == number % kinds;
            }

            @Override
            public boolean prefers(PooledServer server) {
                return true;
            }

            @Override
            public boolean needsScrubOf(PooledServer server) {
                return ((StubServer) server).writer != null && !wroteLastOn(server);
            }

            @Override
            public boolean wroteLastOn(PooledServer server) {
                return equals(((StubServer) server).writer);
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
