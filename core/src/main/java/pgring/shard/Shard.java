package pgring.shard;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import pgring.context.Completion;
import pgring.context.ShardContext;
import pgring.context.Watched;
import pgring.control.Scope;
import pgring.io.Engine;
import pgring.io.Listener;
import pgring.io.Socket;
import pgring.listen.Channels;
import pgring.listen.ListenMessage;
import pgring.login.Logins;
import pgring.mail.Mailbox;
import pgring.mail.ShardMessage;
import pgring.pool.Permit;
import pgring.pool.Pool;
import pgring.pool.PoolKey;
import pgring.pool.PoolMessage;
import pgring.pool.Route;
import pgring.pool.ShardPool;
import pgring.server.ServerConnection;
import pgring.server.Servers;
import pgring.session.Client;
import pgring.session.SessionMessage;
import pgring.session.Sessions;
import pgring.wire.PgError;

/** One event loop with its engine, connections and share of each pool. Only {@link #busyPool} is for other threads. */
public final class Shard {
    private static final long TICK_NS = 100_000_000;

    /** So that a flood of messages, as in a storm of logins, does not keep the sockets waiting. */
    private static final int MESSAGES_PER_TURN = 64;

    /** So many logins take under a millisecond. */
    private static final int EVENTS_PER_SHORT_TURN = 32;

    final ShardContext context;
    final Engine engine;
    final Sessions sessions;
    final MemoryGuard memory;

    private final Servers servers;
    private final Channels channels;
    private final Logins logins;
    private final AcceptBalancer balancer;
    private final Mailbox<ShardMessage> mailbox;
    private final ArrayDeque<Job> jobs = new ArrayDeque<>();
    private long nextTickNs;
    private volatile @Nullable Pool busyPool;

    public Shard(int index, SharedState shared, Engine engine, RandomGenerator random) {
        this.engine = engine;
        context = new ShardContext(index, shared.commons(), engine, random);
        memory = new MemoryGuard(context, engine.memory());
        servers = new Servers(context, shared.resolver(), shared.secrets());
        channels = new Channels(servers);
        sessions = new Sessions(servers, channels, shared.registry(), shared.console());
        logins = new Logins(servers, sessions, shared.logins());
        balancer = new AcceptBalancer(context, engine, logins);
        mailbox = shared.catalog().post().shard(index);
        mailbox.wakeWith(engine::wakeUp);
    }

    /** Sends what is queued, waits at most so long for something to happen, and deals with it. Returns the next wait. */
    public long turn(long waitNs) {
        engine.await(waitNs > 0 && mailbox.trySleep() ? waitNs : 0);
        mailbox.onAwake();
        long startNs = context.readClock();
        if (shouldGiveWay()) {
            engine.dispatch(EVENTS_PER_SHORT_TURN);
        } else {
            engine.dispatch();
        }
        ShardMessage message;
        for (int left = MESSAGES_PER_TURN; left > 0 && (message = mailbox.poll()) != null; left--) {
            handle(message);
        }
        balancer.review();
        boolean moreLogins = logins.beginSome();
        if (startNs >= nextTickNs) {
            nextTickNs = startNs + TICK_NS;
            tick();
        } else {
            context.deadlines.advance();
        }
        if (!jobs.isEmpty() && jobs.getFirst().advance()) {
            jobs.removeFirst();
        }
        context.alarms.ring(startNs);
        long untilReviewNs = context.pools.finishTurn();
        // A batch that ends unused frees its server, and so may leave more waiters to run.
        while (sessions.batches().finishTurn()) {
            untilReviewNs = context.pools.finishTurn();
        }
        context.transport.flush();
        memory.afterTurn();
        context.counters.onTurn(context.commons.clock.nowNs() - startNs);
        long untilTimerNs = Math.min(context.alarms.untilNextNs(startNs), nextTickNs - startNs);
        return moreLogins || context.deadlines.hasWork() || !jobs.isEmpty() ? 0 : Math.min(untilReviewNs, untilTimerNs);
    }

    /** Whether it takes short turns, and its thread should yield between them to whatever shares its core. */
    public boolean shouldGiveWay() {
        return balancer.isSparingOthers();
    }

    /** A pool that lately asked much of this shard, if any did. Any thread may ask. */
    public @Nullable Pool busyPool() {
        return busyPool;
    }

    public int index() {
        return context.index;
    }

    public ShardContext context() {
        return context;
    }

    public Sessions sessions() {
        return sessions;
    }

    public Channels channels() {
        return channels;
    }

    /** Listeners aside. */
    public int openSockets() {
        return engine.gauges().sockets();
    }

    /** How many of its connections and jobs have a deadline. */
    public int timers() {
        return context.watched().size();
    }

    /** From now on, whenever this shard is the one that accepts, it does so from these listeners only. */
    public void acceptFrom(List<Listener> wanted) {
        balancer.acceptFrom(wanted);
    }

    /** Acts on a change of configuration, pauses or the state of the process at once rather than at the next tick. */
    public void review() {
        start(new Job()
                .each(sessions::clients, ifStillHere(Client::review))
                .then(context.deadlines::beginPass)
                .each(context.pools::all, ShardPool::onReconfigured));
    }

    /** Jobs run one after another, in the order in which they were started. */
    void start(Job job) {
        if (!jobs.isEmpty() || !job.advance()) {
            jobs.add(job);
        }
    }

    /** For jobs, since a client may leave between two slices. */
    Consumer<Client> ifStillHere(Consumer<Client> action) {
        return client -> {
            if (sessions.has(client)) {
                action.accept(client);
            }
        };
    }

    /** Closes the clients and servers of the pools in the scope. */
    public void kill(Scope scope, PgError error) {
        for (Client client : sessions.clients()) {
            Pool pool = client.pool();
            if (pool != null && scope.covers(pool.key().database(), pool.key().user())) {
                client.fail(error);
            }
        }
        for (Watched watched : context.watched()) {
            if (watched instanceof ServerConnection server
                    && server.state() != null
                    && scope.covers(
                            server.pool().key().database(), server.pool().key().user())) {
                server.kill(error);
            }
        }
    }

    /** Closes the servers that no client's leaving frees, such as those of probes. */
    public void killDedicatedServers(PgError error) {
        for (Watched watched : context.watched()) {
            if (watched instanceof ServerConnection server && server.state() != null && server.isDedicated()) {
                server.kill(error);
            }
        }
    }

    /** Returns whether the client was here. */
    public boolean withClient(long id, Consumer<Client> action) {
        Optional<Client> found =
                sessions.clients().stream().filter(client -> client.id() == id).findFirst();
        found.ifPresent(action);
        return found.isPresent();
    }

    private void tick() {
        busyPool = sessions.takeBusyPool();
        balancer.setServing(sessions.takeRelayed());
        logins.onTick();
        sessions.batches().onTick();
        context.deadlines.beginPass();
        context.pools.onTick();
        memory.onTick();
    }

    private void handle(ShardMessage message) {
        switch (message) {
            case Completion(Runnable rest) -> rest.run();
            case Logins.Accepted(Socket socket) -> logins.onAccepted(socket);
            case AcceptBalancer.TakeOver _ -> balancer.startAccepting();
            case Servers.Arrival arrival -> servers.onArrival(arrival);
            case SessionMessage about -> sessions.handle(about);
            case ListenMessage about -> channels.handle(about);
            case PoolMessage about -> handle(about);
            case Order<?> order -> order.carryOut(this);
            default -> throw new IllegalStateException("unknown message " + message.getClass());
        }
    }

    private void handle(PoolMessage message) {
        switch (message) {
            case PoolMessage.Open(Permit permit) -> servers.open(permit);
            case PoolMessage.Dedicated answer -> answer.applicant().onPermit(answer.permit());
            case PoolMessage.Review(Pool pool) -> context.pools.onReview(pool);
            case PoolMessage.Evict order -> context.pools.onEvict(order);
            case PoolMessage.FailWaiters order -> context.pools.onFailWaiters(order);
            case PoolMessage.RouteSlot(Route route) -> route.on(context.index).onSlot();
            case PoolMessage.Rest(Pool pool) -> context.pools.onRest(pool);
            case PoolMessage.Forget(PoolKey key) -> context.pools.onForget(key);
        }
    }
}
