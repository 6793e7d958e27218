package pgring.runtime;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import pgring.config.Endpoint;
import pgring.context.Described;
import pgring.context.Disconnects;
import pgring.control.ConnectionInfo;
import pgring.control.ConnectionState;
import pgring.control.Control;
import pgring.control.Disconnect;
import pgring.control.PoolId;
import pgring.control.PoolInfo;
import pgring.control.QueryInfo;
import pgring.control.ReplicaInfo;
import pgring.control.RouteInfo;
import pgring.control.RoutineInfo;
import pgring.control.Scope;
import pgring.control.Snapshot;
import pgring.control.StatementInfo;
import pgring.memory.MemoryUse;
import pgring.pool.Pool;
import pgring.pool.Topology;
import pgring.routines.Handling;
import pgring.session.Client;
import pgring.shard.Census;
import pgring.shard.QueryCensus;
import pgring.shard.SharedState;
import pgring.shard.StatementCensus;
import pgring.sql.Reach;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** What the console and the HTTP API see of a pooler, and do to it. */
public final class PoolerControl implements Control {
    private static final int MAX_ROUTINES = 50_000;

    private static final PgError KILLED =
            PgError.fatal(SqlState.ADMIN_SHUTDOWN, "terminating connection due to administrator command");

    private final Pooler pooler;
    private final SharedState shared;

    public PoolerControl(Pooler pooler) {
        this.pooler = pooler;
        shared = pooler.shared;
    }

    @Override
    public Snapshot snapshot() {
        List<Census> censuses = pooler.askAllAndAwait(Census::begin);
        long nowNs = shared.commons().clock.nowNs();
        Map<PoolId, PoolInfo> pools = new TreeMap<>();
        Map<List<Object>, RouteInfo> routes = new LinkedHashMap<>();
        for (Census census : censuses) {
            census.pools().forEach(pool -> pools.merge(pool.id(), pool, PoolInfo::plus));
            census.routes()
                    .forEach(route ->
                            routes.merge(List.of(route.pool(), route.application()), route, PoolerControl::sum));
        }
        return new Snapshot(
                nowNs,
                List.copyOf(pools.values()),
                censuses.stream().map(Census::shard).toList(),
                List.copyOf(routes.values()),
                replicas(censuses),
                shared.resolver().hosts(nowNs),
                censuses.stream().mapToInt(Census::loginClients).sum(),
                shared.registry().clientsByUser(),
                shared.logins().peerCancels(),
                pauses(),
                shared.registry().disabled());
    }

    @Override
    public List<ConnectionInfo> connections() {
        return connections(_ -> true)
                .sorted(Comparator.comparingLong(ConnectionInfo::id))
                .toList();
    }

    @Override
    public List<ConnectionInfo> holders(long minActiveNs, int limit) {
        return connections(connection -> connection.state() == ConnectionState.CLIENT_ACTIVE)
                .filter(client -> !client.pins().isEmpty() || client.activeNs() >= minActiveNs)
                .sorted(Comparator.comparingLong(ConnectionInfo::activeNs).reversed())
                .limit(limit)
                .toList();
    }

    @Override
    public List<StatementInfo> statements() {
        StatementCensus census = new StatementCensus();
        List<StatementInfo> found;
        do {
            found = pooler.askAll(census::nextSlice).stream()
                    .flatMap(List::stream)
                    .toList();
            found.forEach(census::add);
        } while (!found.isEmpty());
        return census.rows();
    }

    @Override
    public List<QueryInfo> queries() {
        Map<QueryInfo.Key, QueryInfo> rows = new HashMap<>();
        pooler.askAllAndAwait(QueryCensus::begin)
                .forEach(ofShard -> ofShard.forEach(row -> rows.merge(row.key(), row, QueryInfo::plus)));
        return List.copyOf(rows.values());
    }

    @Override
    public List<Disconnect> disconnects() {
        Map<Disconnect.Kind, Disconnect> rows = new HashMap<>();
        pooler.askAll(Census::disconnects)
                .forEach(ofShard -> ofShard.forEach(row -> rows.merge(row.kind(), row, Disconnect::plus)));
        return rows.values().stream()
                .sorted(Comparator.comparingLong(Disconnect::epochMs).reversed())
                .limit(Disconnects.MAX_KEPT)
                .toList();
    }

    @Override
    public Map<PoolId, PgError> failures() {
        Map<PoolId, PgError> failures = new HashMap<>();
        for (Pool pool : shared.catalog().pools()) {
            PgError failure = pool.standing().failure();
            if (failure != null && pool.replica() == null) {
                failures.put(new PoolId(pool.key().database(), pool.key().user()), failure);
            }
        }
        return failures;
    }

    @Override
    public List<RoutineInfo> routines() {
        Map<Reach, List<Handling>> described = new HashMap<>();
        return shared.catalog().pools().stream()
                .filter(pool -> pool.replica() == null && pool.knowledge().hasBeenRead())
                .sorted(Comparator.comparing(Pool::key))
                .flatMap(pool -> described.computeIfAbsent(pool.knowledge().reach(), Handling::of).stream()
                        .map(each -> new RoutineInfo(
                                new PoolId(pool.key().database(), pool.key().user()),
                                each.name(),
                                each.when(),
                                each.settings(),
                                each.action())))
                .limit(MAX_ROUTINES)
                .toList();
    }

    @Override
    public Map<String, Integer> primaries() {
        Map<String, Integer> counts = new HashMap<>();
        shared.catalog().topologies().forEach(each -> counts.put(each.database().name(), each.primariesSeen()));
        return counts;
    }

    @Override
    public MemoryUse memory() {
        return shared.commons().memory.describe();
    }

    @Override
    public Set<Scope> pauses() {
        return shared.catalog().pauses();
    }

    @Override
    public boolean pause(Scope scope) {
        return setPaused(scope, true);
    }

    @Override
    public boolean resume(Scope scope) {
        return setPaused(scope, false);
    }

    @Override
    public void setDisabled(String database, boolean disabled) {
        shared.registry().setDisabled(database, disabled);
    }

    @Override
    public void reconnect(Scope scope) {
        shared.catalog().pools().stream()
                .filter(pool -> scope.covers(pool.key().database(), pool.key().user()))
                .forEach(Pool::retarget);
        pooler.review();
    }

    @Override
    public void kill(Scope scope) {
        pooler.tellAll(shard -> shard.kill(scope, KILLED));
    }

    @Override
    public boolean killClient(long id) {
        return pooler.askAll(shard -> shard.withClient(id, client -> client.fail(KILLED)))
                .contains(true);
    }

    @Override
    public boolean cancelClient(long id) {
        return pooler.askAll(shard -> shard.withClient(id, Client::cancel)).contains(true);
    }

    private boolean setPaused(Scope scope, boolean paused) {
        boolean changed = shared.catalog().setPaused(scope, paused);
        pooler.review();
        return changed;
    }

    private Stream<ConnectionInfo> connections(Predicate<Described> wanted) {
        return pooler.askAllAndAwait(shard -> Census.connections(shard, wanted)).stream()
                .flatMap(List::stream);
    }

    private List<ReplicaInfo> replicas(List<Census> censuses) {
        Map<List<String>, Integer> activeOnHosts = new HashMap<>();
        for (Census census : censuses) {
            census.activeOnReplicas()
                    .forEach((key, count) ->
                            activeOnHosts.merge(List.of(key.database(), key.replica()), count, Integer::sum));
        }
        List<ReplicaInfo> replicas = new ArrayList<>();
        for (Topology topology : shared.catalog().topologies()) {
            String database = topology.database().name();
            for (int i = 0; i < topology.replicas().size(); i++) {
                Endpoint host = topology.replicas().get(i);
                Topology.Reading reading = topology.reading(i);
                int active = activeOnHosts.getOrDefault(List.of(database, host.toString()), 0);
                replicas.add(new ReplicaInfo(
                        database,
                        host.host(),
                        host.port(),
                        reading.health().name().toLowerCase(Locale.ROOT),
                        reading.lagNs(),
                        active));
            }
        }
        return replicas;
    }

    private static RouteInfo sum(RouteInfo one, RouteInfo other) {
        return new RouteInfo(
                one.pool(),
                one.application(),
                one.inFlight() + other.inFlight(),
                one.waiting() + other.waiting(),
                Math.max(one.maxWaitNs(), other.maxWaitNs()),
                Math.max(one.shed(), other.shed()));
    }
}
