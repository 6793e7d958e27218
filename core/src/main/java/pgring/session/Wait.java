package pgring.session;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import pgring.config.Keys;
import pgring.config.PoolSettings;
import pgring.context.ShardContext;
import pgring.metrics.PoolCounters;
import pgring.metrics.ReplicaDecision;
import pgring.metrics.ShedLimit;
import pgring.pool.Pool;
import pgring.pool.PoolSpec;
import pgring.pool.PooledServer;
import pgring.pool.ShardPool;
import pgring.pool.Ticket;
import pgring.pool.Topology;
import pgring.pool.Waiter;
import pgring.protocol.BatchPreview;
import pgring.protocol.ServerlessAnswers;
import pgring.replica.Monitor;
import pgring.replica.ReplicaChooser;
import pgring.server.ServerConnection;
import pgring.sql.Effect;
import pgring.wire.Frame;
import pgring.wire.Frames;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** One client's requests for a server: which pool it asks, how long it waits there, and what it is told if in vain. */
final class Wait implements Waiter {
    static final PgError CANCELED = PgError.error(SqlState.QUERY_CANCELED, "canceling statement due to user request");

    private static final PgError NO_REPLICA =
            PgError.error(SqlState.CANNOT_CONNECT_NOW, "no replica qualifies for this read (replica_fallback)");
    private static final PgError POOL_FULL = PgError.error(
            SqlState.TOO_MANY_CONNECTIONS, "too many clients are waiting for this pool (max_pool_waiters)");
    private static final PgError ROUTE_FULL = PgError.error(
            SqlState.TOO_MANY_CONNECTIONS, "too many clients of this application are waiting (max_route_waiters)");
    private static final byte[] QUEUED =
            Frames.notice(PgError.notice("No server connection available in postgres backend, client being queued"));

    private final PooledClient client;
    private final Ticket ticket = new Ticket(this);

    /** Null unless the database has replicas. */
    @Nullable
    ReplicaChooser router;

    /** The error that the request at hand gets in place of a server. */
    private @Nullable PgError refusal;

    /**
     * The bytes that were already pipelined behind a request that was refused. They share its fate, since it may have
     * been the BEGIN that they count on.
     */
    private int doomedBytes;

    private @Nullable PgError doom;
    private boolean probed;
    private boolean askedBefore;
    private boolean exhausted;
    private boolean forReplica;
    private boolean notified;

    Wait(PooledClient client) {
        this.client = client;
    }

    boolean isQueued() {
        return ticket.isWaiting();
    }

    /** Whether it waits for a server, or for a replica to qualify. */
    boolean isOn() {
        return ticket.isWaiting() || forReplica;
    }

    boolean isForReplica() {
        return forReplica;
    }

    /** Asks for a server to say what a client with these startup parameters should be told. */
    void askForWelcome(boolean canDoWithout) {
        client.home.request(ticket, null);
        if (canDoWithout) {
            ticket.giveUpWhenExhausted();
        }
    }

    /** Deals with a frame of a client that has no server. Returns whether it was taken; if not, a loan may have begun. */
    boolean onFrame(Frame frame) {
        if (refusal == null) {
            exhausted &= frame.type() == 'P' || frame.type() == 'C';
            switch (client.sessions.answers.answer(client.session, frame, exhausted, client.link)) {
                case TAKEN -> {
                    doomedBytes = Math.max(0, doomedBytes - frame.length());
                    return true;
                }
                case NEEDS_MORE_BYTES -> {
                    return false;
                }
                case NEEDS_SERVER -> {
                    if (doomedBytes == 0) {
                        return ask(frame) && onFrame(frame);
                    }
                }
            }
        }
        answerWithRefusal(frame);
        return true;
    }

    /** Fails the request that is waiting, which then never runs. */
    void refuse(PgError error) {
        ticket.finish();
        refusal = error;
        forReplica = false;
        client.link.resume();
    }

    /** Leaves the queue, or gives up the route's claim on a server. */
    void finish() {
        ticket.finish();
    }

    /** The client has gone, but its server may work on for a while. */
    void leave() {
        ticket.finishOnceServerIsBack();
    }

    /** A reload may have added replicas in the midst of a transaction, whose commit must be noted. */
    void review() {
        if (askedBefore && router == null && isRouted(client.pool().spec())) {
            startRouting();
        }
    }

    /** A listener that hears of a commit expects to see it. */
    void onNotification() {
        if (router != null) {
            router.mustSee(client.sessions.context.commons.clock.nowNs());
        }
    }

    void endRequest() {
        notified = false;
        forReplica = false;
        if (router != null) {
            router.onRequestEnded();
        }
    }

    void onTick() {
        if (forReplica && !isOverdue()) {
            client.link.resume();
        }
    }

    @Override
    public boolean prefers(PooledServer server) {
        return ((ServerConnection) server).exchange().settings().suit(client.session);
    }

    @Override
    public void onAssigned(PooledServer server) {
        ServerConnection assigned = (ServerConnection) server;
        if (probed && assigned.isDeposed()) {
            // Its own tick may be 100 ms away, and the new primary has taken writes meanwhile.
            assigned.retire(requireNonNull(assigned.outdated()));
            ticket.finish();
            client.link.resume();
        } else {
            client.onServer(assigned);
        }
    }

    @Override
    public void onExhausted() {
        if (client.isWelcomed()) {
            exhausted = true;
            client.link.resume();
        } else {
            client.welcome(requireNonNull(client.pool().welcomes().guess(client.session.settings())));
        }
    }

    @Override
    public void onNoServer(PgError error) {
        if (router != null && router.replica() != null) {
            router.suspectReplica();
            client.link.resume();
        } else if (error.isFatal() || !client.isWelcomed()) {
            client.fail(error);
        } else {
            client.name.logError(client.sessions.context, error);
            refuse(error);
        }
    }

    @Override
    public void onStillWaiting(long waitedNs) {
        if (!isOverdue() && router != null && router.regrets(client.pool().spec())) {
            ticket.finish();
            client.link.resume();
        }
    }

    private void answerWithRefusal(Frame frame) {
        PgError error = requireNonNull(refusal != null ? refusal : doom);
        boolean shed = !error.equals(CANCELED) && !error.equals(NO_REPLICA);
        if (refusal != null && (shed || mayBeginTransaction(frame))) {
            doom = error;
            doomedBytes = frame.inputEnd() - frame.offset();
        }
        count(error);
        doomedBytes = Math.max(0, doomedBytes - frame.length());
        client.home.counters().onError(error.sqlState());
        client.sessions.answers.refuse(client.session, frame, error, client.link);
        refusal = null;
        endRequest();
    }

    private boolean mayBeginTransaction(Frame frame) {
        BatchPreview preview = client.sessions.preview;
        return !preview.read(client.session, frame)
                || (preview.effects() & (Effect.NOT_PLAIN_READ | Effect.BEGIN_READ_ONLY)) != 0;
    }

    private void count(PgError error) {
        PoolCounters counters = client.home.counters();
        if (error.equals(NO_REPLICA)) {
            counters.onReplicaDecision(ReplicaDecision.REJECTED_NO_REPLICA);
        } else if (!error.equals(CANCELED)) {
            counters.onShed(
                    error.equals(POOL_FULL)
                            ? ShedLimit.MAX_POOL_WAITERS
                            : error.equals(ROUTE_FULL) ? ShedLimit.MAX_ROUTE_WAITERS : ShedLimit.SERVER_DOWN);
            client.route.onShed();
        }
    }

    /** Returns true if the frame can be answered without a server after all. */
    private boolean ask(Frame frame) {
        Pool pool = client.pool();
        PoolSpec spec = pool.spec();
        client.session.follow(spec.rules());
        client.onRequest();
        probed = spec.topology() != null;
        ShardPool asked = !probed && router == null ? client.home : route(frame, spec);
        askedBefore = true;
        if (asked == null) {
            return refusal != null;
        }
        boolean bareParse = ServerlessAnswers.isBareParse(client.session, frame);
        if (bareParse && asked.isExhausted()) {
            exhausted = true;
            client.onRequestAnswered();
            return true;
        }
        ShedLimit shed = asked.request(ticket, client.route.on(client.sessions.context.index));
        if (shed != null) {
            refusal = shed == ShedLimit.MAX_POOL_WAITERS ? POOL_FULL : ROUTE_FULL;
        } else if (bareParse) {
            ticket.giveUpWhenExhausted();
        }
        return shed != null;
    }

    /** Returns null if no pool is to be asked now. */
    private @Nullable ShardPool route(Frame frame, PoolSpec spec) {
        Sessions sessions = client.sessions;
        ShardContext context = sessions.context;
        Topology topology = spec.topology();
        boolean again = forReplica;
        forReplica = false;
        if (topology != null) {
            Monitor.ensure(sessions.servers, client.pool(), topology);
        }
        if (!isRouted(spec)) {
            router = null;
            return client.home;
        }
        ReplicaChooser chooser = router != null ? router : startRouting();
        return switch (chooser.choose(context, client.home, client.session, frame, sessions.preview, again)) {
            case PRIMARY -> client.home;
            case REPLICA -> context.pools.of(requireNonNull(chooser.replica()));
            case WAIT -> {
                forReplica = true;
                context.watch(client);
                yield null;
            }
            case REJECT -> {
                refusal = NO_REPLICA;
                yield null;
            }
        };
    }

    private boolean isRouted(PoolSpec spec) {
        return spec.hasReplicas() && client.session.rules().sharesServers();
    }

    private ReplicaChooser startRouting() {
        ReplicaChooser started = new ReplicaChooser((int) client.id());
        if (askedBefore) {
            // A reload has added the replicas, and nobody noted what the client wrote before.
            started.onWrite(client.pool(), client.sessions.context.commons.clock.nowNs());
        }
        router = started;
        return started;
    }

    /** Closes the client if it has waited too long, and tells it once that it is waiting. */
    private boolean isOverdue() {
        ShardContext context = client.sessions.context;
        PoolSettings settings = client.settings();
        if (!client.isWelcomed()
                && context.hasPassed(client.bornNs, context.config().get(Keys.CLIENT_LOGIN_TIMEOUT))) {
            client.fail(PgError.fatal(SqlState.QUERY_CANCELED, "client_login_timeout (server down)"));
        } else if (context.hasPassed(client.requestNs, settings.queryWaitTimeoutNs())) {
            client.fail(PgError.fatal(SqlState.QUERY_CANCELED, "query_wait_timeout"));
        } else if (context.hasPassed(client.requestNs, settings.queryTimeoutNs())) {
            client.fail(PgError.fatal(SqlState.QUERY_CANCELED, "query_timeout"));
        } else if (!notified
                && context.hasPassed(client.requestNs, context.config().get(Keys.QUERY_WAIT_NOTIFY))) {
            notified = true;
            client.link.send(QUEUED);
        }
        return client.isClosed();
    }
}
