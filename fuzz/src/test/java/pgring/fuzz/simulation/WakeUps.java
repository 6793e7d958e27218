package pgring.fuzz.simulation;

import java.util.List;
import pgring.config.Keys;
import pgring.config.PoolSettings;
import pgring.fuzz.simulation.Violation.Check;
import pgring.pool.Mailboxes;
import pgring.pool.Pool;
import pgring.pool.Route;

/**
 * Checks, whenever every thread sleeps, that none of them has anything to do. It looks before the next tick can put things
 * right, so a lost wake-up fails the run instead of costing a client 100 ms.
 */
final class WakeUps {
    private final World world;
    private final SimulatedPooler pooler;
    private final List<Seat> seats;
    private final int shards;
    private boolean checked;

    WakeUps(World world, SimulatedPooler pooler, List<Seat> seats) {
        this.world = world;
        this.pooler = pooler;
        this.seats = seats;
        shards = world.scenario.shards;
    }

    void afterStep() {
        boolean asleep = pooler.threads.areAsleep();
        if (asleep && !checked) {
            checkMailboxes();
            pooler.catalog.pools().stream().filter(pool -> !pool.isPaused()).forEach(this::checkPool);
        }
        checked = asleep;
        if (asleep && !world.scheduler.hasWork()) {
            checkClients();
        }
    }

    private void checkMailboxes() {
        Mailboxes post = pooler.catalog.post();
        require(post.conductor().isEmpty(), "the conductor sleeps on a message");
        for (int shard = 0; shard < shards; shard++) {
            require(post.shard(shard).isEmpty(), "a shard sleeps on a message");
        }
    }

    private void checkPool(Pool pool) {
        int waiters = 0;
        int inbound = 0;
        for (int shard = 0; shard < shards; shard++) {
            waiters += pool.share(shard).waiters();
            inbound += pool.share(shard).inbound();
        }
        PoolSettings settings = pool.spec().settings();
        boolean mayOpen = pool.standing().permits() < settings.poolSize() && !waitsForTime(pool);
        if (waiters > 0 && (pool.idleServers() > 0 || (mayOpen && inbound == 0))) {
            String what = pool.idleServers() > 0 ? "beside an idle server" : "although a server may be opened";
            throw new Violation(Check.LOST_WAKE_UP, "a client of " + pool.key() + " waits " + what + shares(pool));
        }
        int gated = -waiters;
        for (Route route : pool.routes()) {
            int inFlight = 0;
            int waiting = 0;
            for (int shard = 0; shard < shards; shard++) {
                inFlight += route.on(shard).inFlight();
                waiting += route.on(shard).waiting();
            }
            int limit = settings.maxRouteInFlight();
            gated += limit == 0 ? waiting : Math.min(waiting, Math.max(0, limit - inFlight));
        }
        require(gated <= 0, "a client waits for its route although a slot is free");
    }

    /** Nothing at all is under way, so whoever still waits is waiting for a tick. */
    private void checkClients() {
        for (Seat seat : seats) {
            if (seat.isConnected()
                    && seat.client.isWaiting()
                    && pooler.catalog.pools().stream().noneMatch(this::waitsForTime)) {
                throw new Violation(Check.LOST_WAKE_UP, seat.client + " waits while nothing is under way", seat.client);
            }
        }
    }

    /** A backoff after a failed login, and the sharing of a cap between pools, go by the clock. */
    private boolean waitsForTime(Pool pool) {
        int permits = pooler.conductor.permitsInUse();
        int ofDatabase = pooler.catalog.config().get(Keys.MAX_DB_CONNECTIONS);
        int ofUser = pooler.catalog.config().get(Keys.MAX_USER_CONNECTIONS);
        int ofHost = pooler.catalog.config().get(Keys.MAX_HOST_CONNECTIONS);
        return pool.standing().failure() != null
                || (ofHost > 0 && permits >= ofHost)
                || (ofDatabase > 0 && permits >= ofDatabase)
                || (ofUser > 0 && permits >= ofUser);
    }

    private String shares(Pool pool) {
        StringBuilder text = new StringBuilder();
        for (int shard = 0; shard < shards; shard++) {
            var share = pool.share(shard);
            if (share.waiters() + share.servers() + share.inbound() > 0) {
                text.append("\n  shard %d: %d waiting, %d servers of which %d idle, %d on their way"
                        .formatted(shard, share.waiters(), share.servers(), share.idle(), share.inbound()));
            }
        }
        return text.toString();
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new Violation(Check.LOST_WAKE_UP, otherwise);
        }
    }
}
