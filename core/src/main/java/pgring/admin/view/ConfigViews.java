package pgring.admin.view;

import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.Key;
import pgring.config.Keys;
import pgring.config.PeerConfig;
import pgring.config.UserConfig;
import pgring.control.Console;
import pgring.control.PoolInfo;
import pgring.control.Scope;
import pgring.control.Snapshot;

/** Views of the configuration, with how much of each limit is in use. */
final class ConfigViews {
    private record DatabaseRow(Config config, Snapshot now, String name, List<PoolInfo> pools) {
        /** Null for the console, and for a database that a reload removed while it still has connections. */
        @Nullable
        DatabaseConfig entry() {
            return config.database(name);
        }

        <T> T get(Key<T> key) {
            DatabaseConfig entry = entry();
            return entry == null ? config.get(key) : config.get(key, entry);
        }

        <T> T field(Function<DatabaseConfig, T> field, T otherwise) {
            DatabaseConfig entry = entry();
            return entry == null ? otherwise : field.apply(entry);
        }

        @Nullable
        Object optional(Function<DatabaseConfig, @Nullable Object> field, @Nullable Object forConsole) {
            DatabaseConfig entry = entry();
            if (entry != null) {
                return field.apply(entry);
            }
            return name.equals(Console.DATABASE) ? forConsole : null;
        }
    }

    private record UserRow(Config config, UserConfig user, int servers, int clients) {}

    private record KeyRow(Config config, Key<?> key) {}

    private ConfigViews() {}

    static View<?> config() {
        return new View<KeyRow>(observer -> {
                    Config config = observer.config();
                    return Keys.all().stream()
                            .sorted(Comparator.comparing(Key::name))
                            .map(key -> new KeyRow(config, key))
                            .toList();
                })
                .text("key", row -> row.key.name())
                .text("value", row -> row.config.text(row.key))
                .text("default", row -> row.key.defaultText())
                .text("changeable", row -> row.key.reloadable() ? "yes" : "no");
    }

    static View<?> databases() {
        return new View<DatabaseRow>(observer -> databaseRows(observer.config(), observer.snapshot()))
                .text("name", DatabaseRow::name)
                .text("host", row -> row.optional(DatabaseConfig::host, null))
                .int4("port", row -> row.field(DatabaseConfig::port, row.config.get(Keys.LISTEN_PORT)))
                .text("database", row -> row.field(DatabaseConfig::dbname, row.name))
                .text("force_user", row -> row.optional(DatabaseConfig::forcedUser, Console.DATABASE))
                .int4("pool_size", row -> row.get(Keys.DEFAULT_POOL_SIZE))
                .int4("min_pool_size", row -> row.get(Keys.MIN_POOL_SIZE))
                .int4("reserve_pool_size", row -> row.get(Keys.RESERVE_POOL_SIZE))
                .int4("server_lifetime", row -> TimeUnit.NANOSECONDS.toSeconds(row.get(Keys.SERVER_LIFETIME)))
                .text("pool_mode", row -> row.optional(entry -> entry.override(Keys.POOL_MODE), "statement"))
                .text("load_balance_hosts", row -> loadBalanceHosts(row.entry()))
                .int4("max_connections", row -> row.get(Keys.MAX_DB_CONNECTIONS))
                .int4("current_connections", row -> sum(row.pools, PoolInfo::servers))
                .int4("max_client_connections", row -> row.get(Keys.MAX_DB_CLIENT_CONNECTIONS))
                .int4("current_client_connections", row -> sum(row.pools, PoolInfo::clients))
                .flag("paused", row -> row.now.pauses().contains(Scope.ofDatabase(row.name)))
                .flag("disabled", row -> row.now.disabled().contains(row.name));
    }

    /** The two sizes are text, and empty where the user has none, as in PgBouncer. */
    static View<?> users() {
        return new View<UserRow>(observer -> userRows(observer.config(), observer.snapshot()))
                .text("name", row -> row.user.name())
                .text("pool_size", row -> Objects.toString(row.user.override(Keys.DEFAULT_POOL_SIZE), ""))
                .text("reserve_pool_size", row -> Objects.toString(row.user.override(Keys.RESERVE_POOL_SIZE), ""))
                .text("pool_mode", row -> row.user.override(Keys.POOL_MODE))
                .int4("max_user_connections", row -> row.config.get(Keys.MAX_USER_CONNECTIONS, row.user))
                .int4("current_connections", UserRow::servers)
                .int4("max_user_client_connections", row -> row.config.get(Keys.MAX_USER_CLIENT_CONNECTIONS, row.user))
                .int4("current_client_connections", UserRow::clients);
    }

    static View<?> peers() {
        return new View<PeerConfig>(observer -> observer.config().peers())
                .int4("peer_id", PeerConfig::id)
                .text("host", peer -> peer.endpoint().host())
                .int4("port", peer -> peer.endpoint().port())
                .int4("pool_size", PeerConfig::poolSize);
    }

    /** Each request that is being passed to a peer has its own connection at once, so none waits. */
    static View<?> peerPools() {
        return new View<Map.Entry<Integer, Integer>>(observer -> {
                    Map<Integer, Integer> cancels = observer.snapshot().peerCancels();
                    return observer.config().peers().stream()
                            .map(peer -> Map.entry(peer.id(), cancels.getOrDefault(peer.id(), 0)))
                            .toList();
                })
                .int4("peer_id", Map.Entry::getKey)
                .int4("cl_active_cancel_req", Map.Entry::getValue)
                .int4("cl_waiting_cancel_req", _ -> 0)
                .int4("sv_active_cancel", Map.Entry::getValue)
                .int4("sv_login", _ -> 0);
    }

    static View<?> lists() {
        return new View<Map.Entry<String, Integer>>(observer -> listRows(observer.config(), observer.snapshot()))
                .text("list", Map.Entry::getKey)
                .int4("items", Map.Entry::getValue);
    }

    static @Nullable String loadBalanceHosts(@Nullable DatabaseConfig database) {
        return database == null || database.hosts().size() < 2
                ? null
                : database.loadBalanceHosts().keyword();
    }

    /** A database made from {@code *} is listed while it has a pool, or is paused or disabled. */
    private static List<DatabaseRow> databaseRows(Config config, Snapshot now) {
        Map<String, List<PoolInfo>> pools = now.pools().stream()
                .collect(Collectors.groupingBy(pool -> pool.id().database()));
        Set<String> names = new TreeSet<>(pools.keySet());
        config.databases().forEach(database -> names.add(database.name()));
        now.pauses().stream().map(Scope::database).filter(Objects::nonNull).forEach(names::add);
        names.addAll(now.disabled());
        return names.stream()
                .map(name -> new DatabaseRow(config, now, name, pools.getOrDefault(name, List.of())))
                .toList();
    }

    private static List<UserRow> userRows(Config config, Snapshot now) {
        Map<String, Integer> servers = new HashMap<>();
        now.pools().forEach(pool -> servers.merge(pool.id().user(), pool.servers(), Integer::sum));
        Set<String> names = new TreeSet<>(servers.keySet());
        names.addAll(config.userNames());
        names.addAll(now.clientsByUser().keySet());
        return names.stream()
                .map(name -> new UserRow(
                        config,
                        config.user(name),
                        servers.getOrDefault(name, 0),
                        now.clientsByUser().getOrDefault(name, 0)))
                .toList();
    }

    /** The lists that are always empty here are PgBouncer's caches of unused structures, and its DNS queues. */
    private static List<Map.Entry<String, Integer>> listRows(Config config, Snapshot now) {
        return List.of(
                Map.entry("databases", databaseRows(config, now).size()),
                Map.entry("users", userRows(config, now).size()),
                Map.entry("peers", config.peers().size()),
                Map.entry("pools", now.pools().size()),
                Map.entry("peer_pools", config.peers().size()),
                Map.entry("free_clients", 0),
                Map.entry("used_clients", sum(now.pools(), PoolInfo::clients) + now.loginClients()),
                Map.entry("login_clients", now.loginClients()),
                Map.entry("free_servers", 0),
                Map.entry("used_servers", sum(now.pools(), PoolInfo::servers)),
                Map.entry("dns_names", now.hosts().size()),
                Map.entry("dns_zones", 0),
                Map.entry("dns_queries", 0),
                Map.entry("dns_pending", 0));
    }

    private static int sum(List<PoolInfo> pools, ToIntFunction<PoolInfo> count) {
        return pools.stream().mapToInt(count).sum();
    }
}
