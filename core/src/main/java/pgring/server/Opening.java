package pgring.server;

import static java.util.Objects.requireNonNull;

import java.net.SocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;
import pgring.config.Endpoint;
import pgring.config.Keys;
import pgring.config.LoadBalanceHosts;
import pgring.config.TargetSessionAttrs;
import pgring.context.ConnectionName;
import pgring.context.ShardContext;
import pgring.context.Watched;
import pgring.control.ConnectionInfo;
import pgring.control.ConnectionState;
import pgring.io.AddressText;
import pgring.log.Log;
import pgring.pool.ConductorMessage;
import pgring.pool.Permit;
import pgring.pool.Pool;
import pgring.pool.PoolSpec;
import pgring.relay.ServerSession;
import pgring.startup.CancelKey;
import pgring.startup.StartupPacket;
import pgring.tls.TlsContext;
import pgring.tls.TlsContexts;
import pgring.transport.Link;
import pgring.wire.Frames;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** Uses a permit: tries a database's hosts and their addresses in turn, until one yields a server that is ready. */
final class Opening implements Dial.Outcome, Handshake.Outcome, Watched, ServerState {
    /** Exactly one of these is called. */
    interface Outcome {
        void onOpened(ServerConnection server);

        /** The permit is given back right after. A FATAL error is one that waiting will not cure. */
        void onFailed(PgError error);

        /** A host is up, but has no connection or memory to spare. */
        default void onHostFull() {}
    }

    /** Says nothing about the health of the server. */
    static final PgError OBSOLETE = PgError.error(SqlState.CONNECTION_FAILURE, "the pool was paused or reconfigured");

    private final Chain.Node<Watched> watchNode = new Chain.Node<>(this);
    private final Servers servers;
    private final ShardContext context;
    private final Permit permit;
    private final Pool pool;
    private final PoolSpec spec;
    private final Map<String, String> extraParameters;
    private final Credentials credentials;
    private final Outcome outcome;
    private final @Nullable Endpoint onlyHost;
    private final boolean mustTakeWrites;
    private final ArrayDeque<Endpoint> hosts;
    private final ArrayDeque<SocketAddress> addresses = new ArrayDeque<>();
    private final long id;

    private Endpoint host;
    private @Nullable SocketAddress address;
    private @Nullable SocketAddress retriedForTls;
    private @Nullable Link link;
    private int attempts;
    private long attemptNs;
    private @Nullable ServerProfile profile;
    private @Nullable ServerProfile replaced;
    private int minorVersion = StartupPacket.NEWEST_MINOR;
    private PgError failure = PgError.error(SqlState.CONNECTION_FAILURE, "no host to connect to");

    /** With a host, it connects to that one only and takes it as it is. */
    Opening(
            Servers servers,
            Permit permit,
            @Nullable Endpoint onlyHost,
            Map<String, String> extraParameters,
            Credentials credentials,
            Outcome outcome) {
        this.servers = servers;
        this.permit = permit;
        this.onlyHost = onlyHost;
        this.extraParameters = extraParameters;
        this.credentials = credentials;
        this.outcome = outcome;
        context = servers.context;
        pool = permit.pool();
        spec = pool.spec();
        id = context.commons.nextId();
        Endpoint fixed = onlyHost != null ? onlyHost : pool.replica();
        mustTakeWrites = fixed == null && spec.database().targetSessionAttrs() == TargetSessionAttrs.READ_WRITE;
        hosts = new ArrayDeque<>(fixed != null ? List.of(fixed) : hostsInOrder(pool, spec));
        host = hosts.getFirst();
    }

    void start() {
        if (onlyHost == null && !permit.hosts().containsAll(hosts)) {
            // The hosts have changed since the permit was counted against them.
            giveUp(OBSOLETE);
            return;
        }
        context.watch(this);
        tryNext();
    }

    /** For a pooled server, whose extra parameters are a client's. */
    void startInPlaceOf(ServerProfile earlier) {
        replaced = extraParameters.isEmpty() ? null : earlier;
        start();
    }

    @Override
    public void onLinked(Link linked) {
        Map<String, String> parameters = new LinkedHashMap<>();
        parameters.put("user", pool.key().user());
        parameters.put("database", spec.database().dbname());
        parameters.putAll(spec.database().startupParameters());
        parameters.replaceAll((_, value) -> Parameters.raw(value));
        parameters.putAll(extraParameters);
        if (context.config().get(Keys.LOG_CONNECTIONS)) {
            name().info("new connection to server (from "
                    + AddressText.of(linked.socket().localAddress()) + ")");
            if (linked.tls() != null) {
                name().info("SSL established: " + linked.tlsDescription());
            }
        }
        new Handshake(context, linked, pool.key().user(), credentials, this).start(minorVersion, parameters);
    }

    @Override
    public void onDialFailed(String cause) {
        TlsContext tls = context.commons.tls().forServers(spec.database());
        if (tls != null
                && tls.fallsBackFor(host.host())
                && !requireNonNull(address).equals(retriedForTls)) {
            retriedForTls = address;
            tryAgain();
        } else {
            failAttempt("connect failed", cause);
        }
    }

    @Override
    public void onRefused(PgError error) {
        if (minorVersion > 0 && error.message().contains("protocol") && error.isFatal()) {
            // A proxy in between may not know how to negotiate the version down.
            minorVersion = 0;
            tryAgain();
        } else if (error.isFatal() && !isPassing(error)) {
            name().warn("server login failed: FATAL " + error.message());
            name().logClose(context, error.message(), attemptNs);
            failure = error;
            if (error.sqlState().startsWith("28")) {
                credentials.replace(inThisAttempt(renewed -> {
                    if (renewed) {
                        tryAgain();
                    } else {
                        tryNext();
                    }
                }));
            } else {
                tryNext();
            }
        } else {
            if (error.sqlState().startsWith("53")) {
                outcome.onHostFull();
            }
            failAttempt("login failed", error.message());
        }
    }

    @Override
    public void onLoggedIn(@Nullable CancelKey key, Parameters reported, boolean byPassword) {
        if (mustTakeWrites
                && ("on".equals(reported.get("in_hot_standby"))
                        || "on".equals(reported.get("default_transaction_read_only")))) {
            requireNonNull(link).send(Frames.of('X', new byte[0]));
            failAttempt("wrong kind of server", "it is read-only, and target_session_attrs is read-write");
            return;
        }
        watchNode.unlink();
        if (permit.hosts().size() > 1 && permit.hosts().contains(host)) {
            context.tellConductor(new ConductorMessage.Reached(permit, host));
        }
        if (pool.replica() == null
                && spec.database().loadBalanceHosts() == LoadBalanceHosts.DISABLE
                && !permit.isDedicated()) {
            pool.hostCursor().set(spec.database().hosts().indexOf(host));
        }
        // To its clients pgring is one server, whichever host answers a read.
        Parameters told = pool.replica() != null && reported.get("in_hot_standby") != null
                ? reported.with("in_hot_standby", "off")
                : reported;
        requireNonNull(profile).onLoggedIn(AddressText.of(requireNonNull(address)), byPassword);
        Backend backend = new Backend(id, requireNonNull(link), spec.database(), host, address, key, told, profile);
        ServerConnection server = new ServerConnection(servers, permit, spec.target(), backend);
        if (permit.isDedicated()) {
            outcome.onOpened(server);
            return;
        }
        Consumer<@Nullable PgError> onRead = lost -> {
            if (lost == null) {
                runConnectQuery(server);
            } else {
                outcome.onFailed(PgError.error(
                        SqlState.CONNECTION_FAILURE, "cannot connect to server " + host + ": " + lost.message()));
            }
        };
        if (replaced == null) {
            profile.read(server, onRead);
        } else {
            server.session().settings().onStartedWith(Parameters.of(extraParameters));
            profile.confirm(server, replaced, onRead);
        }
    }

    private void runConnectQuery(ServerConnection server) {
        String connectQuery = spec.database().connectQuery();
        if (connectQuery == null) {
            outcome.onOpened(server);
            return;
        }
        ServerSession.Outcome then = error -> {
            if (error != null) {
                outcome.onFailed(
                        PgError.error(SqlState.CONNECTION_FAILURE, "connect_query failed: " + error.message()));
                server.retire("connect_query failed: " + error.message());
            } else {
                outcome.onOpened(server);
            }
        };
        server.profile().restoreDefaults(server, error -> {
            if (error != null) {
                then.accept(error);
            } else {
                InternalQuery.run(server, done -> server.session().initialise(connectQuery, done), then);
            }
        });
    }

    @Override
    public Chain.Node<Watched> watchNode() {
        return watchNode;
    }

    @Override
    public void onTick() {
        if (context.hasPassed(attemptNs, context.config().get(Keys.SERVER_CONNECT_TIMEOUT))) {
            failAttempt(
                    "connect timeout",
                    address == null ? "the DNS lookup or the password's source timed out" : "server_connect_timeout");
        } else if (outdated() != null || pool.isPaused() || (mustTakeWrites && Retirement.isDeposed(pool, host))) {
            if (link != null) {
                link.close();
                name().logClose(context, OBSOLETE.message(), attemptNs);
            }
            giveUp(OBSOLETE);
        }
    }

    @Override
    public Pool pool() {
        return pool;
    }

    @Override
    public boolean isDedicated() {
        return permit.isDedicated();
    }

    @Override
    public @Nullable String outdated() {
        return pool.spec().target().equals(spec.target()) ? null : "database configuration changed";
    }

    @Override
    public ConnectionState state() {
        return ConnectionState.SERVER_LOGIN;
    }

    @Override
    public ConnectionInfo describe() {
        long startedMs = context.epochMsOf(attemptNs);
        return new ConnectionInfo(
                id,
                context.index,
                ConnectionState.SERVER_LOGIN,
                pool.key().database(),
                pool.key().user(),
                "",
                "none",
                address,
                null,
                startedMs,
                startedMs,
                0,
                0,
                false,
                0,
                0,
                "",
                0,
                Set.of(),
                0,
                null);
    }

    /** Ignores an answer that comes after the attempt has timed out. */
    private <T extends @Nullable Object> Consumer<T> inThisAttempt(Consumer<T> step) {
        int attempt = attempts;
        return answer -> {
            if (watchNode.isLinked() && attempts == attempt) {
                step.accept(answer);
            }
        };
    }

    private void tryAgain() {
        addresses.addFirst(requireNonNull(address));
        tryNext();
    }

    private void tryNext() {
        attempts++;
        attemptNs = context.nowNs();
        profile = new ServerProfile(pool, context.commons.clock.nowNs());
        link = null;
        address = addresses.poll();
        TlsContexts tls = context.commons.tls();
        if (address != null && !tls.covers(spec.database())) {
            giveUp(PgError.error(SqlState.CONNECTION_FAILURE, "a reload has removed the database's TLS settings"));
        } else if (address != null) {
            link = Dial.start(context, address, host.host(), tls.forServers(spec.database()), this);
        } else if (hosts.isEmpty()) {
            giveUp(failure);
        } else {
            host = hosts.removeFirst();
            servers.resolver.resolve(context, host, inThisAttempt(this::onResolved));
        }
    }

    private void onResolved(List<SocketAddress> found) {
        if (found.isEmpty()) {
            failAttempt("server DNS lookup failed", "server DNS lookup failed");
        } else {
            credentials.prepare(host, this.<@Nullable String>inThisAttempt(cause -> {
                if (cause == null) {
                    addresses.addAll(found);
                    tryNext();
                } else {
                    failAttempt("no password", cause);
                }
            }));
        }
    }

    private void failAttempt(String reason, String cause) {
        if (link != null) {
            link.close();
        }
        failure = PgError.error(SqlState.CONNECTION_FAILURE, "cannot connect to server " + host + ": " + cause);
        if (address == null) {
            Log.warn(pool.key() + ": " + failure.message());
        } else {
            name().warn(failure.message());
            name().logClose(context, reason, attemptNs);
        }
        tryNext();
    }

    private void giveUp(PgError error) {
        watchNode.unlink();
        outcome.onFailed(error);
        permit.giveBack();
    }

    private ConnectionName name() {
        return new ConnectionName('S', id, pool.key().database(), pool.key().user(), requireNonNull(address));
    }

    /** Starting up, shutting down, or out of connections or memory. */
    private static boolean isPassing(PgError error) {
        return error.sqlState().startsWith("57") || error.sqlState().startsWith("53");
    }

    private static List<Endpoint> hostsInOrder(Pool pool, PoolSpec spec) {
        Endpoint primary = spec.topology() == null ? null : spec.topology().primary();
        if (primary != null) {
            return List.of(primary);
        }
        List<Endpoint> hosts = new ArrayList<>(spec.database().hosts());
        boolean inTurn = spec.database().loadBalanceHosts() == LoadBalanceHosts.ROUND_ROBIN;
        Collections.rotate(
                hosts,
                -(inTurn
                        ? pool.hostCursor().getAndIncrement()
                        : pool.hostCursor().get()));
        return hosts;
    }
}
