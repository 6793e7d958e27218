package pgring.admin;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import pgring.config.Config;
import pgring.config.ConfigException;
import pgring.control.CertificateExpiry;
import pgring.control.ConnectionInfo;
import pgring.control.ConnectionState;
import pgring.control.Control;
import pgring.control.ControlException;
import pgring.control.ControlException.Kind;
import pgring.control.Disconnect;
import pgring.control.Holding;
import pgring.control.HostInfo;
import pgring.control.Lifecycle;
import pgring.control.PoolId;
import pgring.control.PoolInfo;
import pgring.control.QueryInfo;
import pgring.control.ReloadInfo;
import pgring.control.ReplicaInfo;
import pgring.control.RouteInfo;
import pgring.control.RoutineInfo;
import pgring.control.Scope;
import pgring.control.ShardInfo;
import pgring.control.Snapshot;
import pgring.control.StatementInfo;
import pgring.io.Clock;
import pgring.io.EngineGauges;
import pgring.memory.MemoryBudget;
import pgring.memory.MemoryKind;
import pgring.memory.MemoryUse;
import pgring.metrics.PinReason;
import pgring.metrics.PoolCounters;
import pgring.metrics.ReplicaDecision;
import pgring.metrics.ShardCounters;
import pgring.metrics.ShedLimit;
import pgring.wire.PgError;

/** A pooler whose state a test sets, and which notes the commands that it is given. */
public final class FakePooler implements Control, Lifecycle {
    public static final PoolId APP = new PoolId("app", "alice");

    public final List<String> commands = new CopyOnWriteArrayList<>();
    public final Set<Scope> pauses = ConcurrentHashMap.newKeySet();
    public final Set<String> disabled = ConcurrentHashMap.newKeySet();
    public volatile List<PoolInfo> pools = List.of();
    public volatile List<ConnectionInfo> connections = List.of();
    public volatile List<RouteInfo> routes = List.of();
    public volatile List<ReplicaInfo> replicas = List.of();
    public volatile List<StatementInfo> statements = List.of();
    public volatile List<ConnectionInfo> holders = List.of();
    public volatile ReloadInfo lastReload = ReloadInfo.NONE;
    public long elapsedNs;
    public volatile boolean draining;
    public volatile boolean stuck;
    private final long startNs = Clock.SYSTEM.nowNs();
    private volatile Config config;

    /** The lines go into [pgbouncer], and may open other sections. */
    public FakePooler(String... lines) {
        config = Config.parse("""
                [databases]
                app = host=127.0.0.1 port=1 dbname=real pool_size=7 pool_mode=transaction
                [users]
                alice = pool_size=3 max_user_connections=9
                [pgbouncer]
                auth_type = trust
                admin_users = admin
                stats_users = watcher
                """ + String.join("\n", lines), "\"admin\" \"\"\n");
    }

    public static PoolInfo pool(PoolId id, Map<ConnectionState, Integer> connections, PoolCounters counters) {
        return new PoolInfo(id, "transaction", 2, connections, 0, Map.of(), 0, 0, null, counters.snapshot(), false);
    }

    public static ConnectionInfo connection(long id, ConnectionState state, String application) {
        return connection(id, state, application, null);
    }

    public static ConnectionInfo connection(long id, ConnectionState state, String application, Holding holding) {
        SocketAddress remote = new InetSocketAddress(InetAddress.getLoopbackAddress(), 40_000);
        SocketAddress local = UnixDomainSocketAddress.of("/run/socket");
        return new ConnectionInfo(
                id,
                0,
                state,
                "app",
                "alice",
                application,
                "none",
                remote,
                local,
                0,
                0,
                1_500_000_000,
                0,
                false,
                0,
                0,
                "",
                0,
                Set.of(),
                0,
                holding);
    }

    /** Gives every view and metric something to show. */
    public FakePooler busy() {
        PoolCounters counters = new PoolCounters();
        counters.onAssignment();
        counters.onWait(4_000_000);
        counters.onQuery(2_000_000);
        counters.onTransaction(3_000_000);
        counters.onReceived(123_450_006);
        counters.onError("40001");
        counters.onPin(PinReason.TEMP_OBJECT);
        counters.onShed(ShedLimit.MAX_ROUTE_WAITERS);
        counters.onReplicaDecision(ReplicaDecision.PRIMARY_READ_YOUR_WRITES);
        Map<ConnectionState, Integer> states = Map.of(
                ConnectionState.CLIENT_IDLE, 4,
                ConnectionState.CLIENT_ACTIVE, 2,
                ConnectionState.CLIENT_WAITING, 3,
                ConnectionState.SERVER_ACTIVE, 2);
        Map<PinReason, Integer> pinned = Map.of(PinReason.TEMP_OBJECT, 1);
        pools = List.of(new PoolInfo(
                APP, "transaction", 2, states, 1, pinned, 2_500_000_000L, 0, null, counters.snapshot(), false));
        connections = List.of(
                connection(1, ConnectionState.CLIENT_WAITING, "web"),
                connection(2, ConnectionState.SERVER_ACTIVE, "web"),
                connection(3, ConnectionState.CLIENT_LOGIN, ""));
        routes = List.of(new RouteInfo(APP, "web", 2, 3, 2_500_000_000L, 1));
        replicas = List.of(
                new ReplicaInfo("app", "r1", 5432, ReplicaInfo.HEALTHY, 7_000_000, 1),
                new ReplicaInfo("app", "r2", 5432, "down", -1, 0));
        statements = List.of(new StatementInfo(APP, "SELECT $1", 5, 2));
        return this;
    }

    public void setServers(int count) {
        pools = List.of(pool(APP, Map.of(ConnectionState.SERVER_ACTIVE, count), new PoolCounters()));
    }

    @Override
    public Snapshot snapshot() {
        if (stuck) {
            throw new ControlException(Kind.UNAVAILABLE, "shard 0 did not answer");
        }
        ShardInfo shard = new ShardInfo(0, 9, 2, new ShardCounters().snapshot(), new EngineGauges(11, 64, 1, 0, 0));
        return new Snapshot(
                startNs + elapsedNs,
                pools,
                List.of(shard),
                routes,
                replicas,
                List.of(new HostInfo("r1", 9_000_000_000L, List.of("127.0.0.1", "::1"))),
                1,
                Map.of("alice", 9),
                Map.of(),
                pauses(),
                Set.copyOf(disabled));
    }

    @Override
    public List<ConnectionInfo> connections() {
        return connections;
    }

    @Override
    public List<ConnectionInfo> holders(long minActiveNs, int limit) {
        return holders;
    }

    @Override
    public MemoryUse memory() {
        MemoryBudget budget = new MemoryBudget(8000);
        budget.add(MemoryKind.INPUT, 3000);
        budget.add(MemoryKind.CLIENTS, 1500);
        return budget.describe();
    }

    @Override
    public Map<PoolId, PgError> failures() {
        return Map.of();
    }

    @Override
    public List<RoutineInfo> routines() {
        return List.of();
    }

    @Override
    public Map<String, Integer> primaries() {
        return Map.of("app", 1);
    }

    @Override
    public ReloadInfo lastReload() {
        return lastReload;
    }

    @Override
    public List<CertificateExpiry> certificates() {
        return List.of(new CertificateExpiry("client_tls_cert_file", "CN=pgring", Instant.ofEpochSecond(86_400)));
    }

    @Override
    public List<StatementInfo> statements() {
        return statements;
    }

    @Override
    public List<QueryInfo> queries() {
        return List.of();
    }

    @Override
    public List<Disconnect> disconnects() {
        return List.of();
    }

    @Override
    public Set<Scope> pauses() {
        return Set.copyOf(pauses);
    }

    @Override
    public boolean pause(Scope scope) {
        return pauses.add(scope);
    }

    @Override
    public boolean resume(Scope scope) {
        return pauses.remove(scope);
    }

    @Override
    public void setDisabled(String database, boolean off) {
        if (off) {
            disabled.add(database);
        } else {
            disabled.remove(database);
        }
    }

    @Override
    public void reconnect(Scope scope) {
        commands.add("reconnect " + scope.database());
    }

    @Override
    public void kill(Scope scope) {
        commands.add("kill " + scope.database());
    }

    @Override
    public boolean cancelClient(long id) {
        return id == 1 && commands.add("cancel client 1");
    }

    @Override
    public boolean killClient(long id) {
        return id == 1 && commands.add("kill client 1");
    }

    @Override
    public Config config() {
        return config;
    }

    @Override
    public String version() {
        return "pgring 9.9";
    }

    @Override
    public Map<String, String> runtime() {
        return Map.of("engine", "fake");
    }

    @Override
    public void reload() {
        commands.add("reload");
    }

    @Override
    public Optional<String> set(String key, String value) {
        try {
            config = config.with(key, value);
            return Optional.empty();
        } catch (ConfigException e) {
            throw new ControlException(Kind.BAD_CONFIG, e.getMessage());
        }
    }

    @Override
    public void shutdown(ShutdownMode mode) {
        draining = true;
        commands.add("shutdown " + mode);
    }

    @Override
    public boolean draining() {
        return draining;
    }
}
