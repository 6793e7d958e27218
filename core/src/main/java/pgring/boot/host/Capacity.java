package pgring.boot.host;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.Keys;
import pgring.config.PoolSettings;
import pgring.config.UserConfig;

/**
 * Upper estimates of what a configuration can use at once. Every user may have a pool in every database, so users and
 * databases that size their pools alike are counted together, and never pair by pair.
 */
public final class Capacity {
    /** The JVM's own files, the log, listeners, and connections that carry cancel requests. */
    private static final int SPARE_DESCRIPTORS = 64;

    /** What an entry itself says about the size of its pools. */
    private record Sizing(
            @Nullable Integer size,
            @Nullable Integer reserve,
            @Nullable Integer cap) {}

    /** So many users are sized like this one. */
    private record Group(UserConfig example, long users) {}

    private final Config config;
    private final Map<Sizing, Group> userGroups = new HashMap<>();
    private final Map<Sizing, Long> serversOfAllUsers = new HashMap<>();

    public Capacity(Config config) {
        this.config = config;
        List<UserConfig> listed = config.users();
        listed.forEach(user -> count(user, 1));
        // The others have no entry in [users], where no name is empty. With nobody named, one pool is assumed.
        count(config.user(""), Math.max(1, config.userCount()) - listed.size());
    }

    /** The most connections that this entry opens to one host, counting the users that the files name. */
    public long servers(DatabaseConfig database) {
        String forced = database.forcedUser();
        Sizing sizing =
                new Sizing(database.override(Keys.DEFAULT_POOL_SIZE), database.override(Keys.RESERVE_POOL_SIZE), null);
        long total = forced != null
                ? serversOfPool(database, forced)
                : serversOfAllUsers.computeIfAbsent(
                        sizing,
                        _ -> userGroups.values().stream()
                                .mapToLong(group -> group.users * serversOfPool(database, group.example.name()))
                                .sum());
        return capped(total, config.get(Keys.MAX_DB_CONNECTIONS, database));
    }

    /** Every entry of [databases]. The fallback stands for one database, though clients may ask for any number. */
    public static List<DatabaseConfig> entries(Config config) {
        List<DatabaseConfig> entries = new ArrayList<>(config.databases());
        Optional.ofNullable(config.fallbackDatabase()).ifPresent(entries::add);
        return entries;
    }

    /** A pool grows only for a waiting client, so servers are counted up to the number of clients. */
    public static long descriptors(Config config) {
        Capacity capacity = new Capacity(config);
        long clients = config.get(Keys.MAX_CLIENT_CONN);
        long servers = 0;
        for (DatabaseConfig database : entries(config)) {
            if (servers < clients) {
                servers += capacity.servers(database) * (1 + database.replicas().size());
            }
        }
        return clients + Math.min(servers, clients) + SPARE_DESCRIPTORS;
    }

    private void count(UserConfig user, long users) {
        Sizing sizing = new Sizing(
                user.override(Keys.DEFAULT_POOL_SIZE),
                user.override(Keys.RESERVE_POOL_SIZE),
                user.override(Keys.MAX_USER_CONNECTIONS));
        userGroups.merge(sizing, new Group(user, users), (known, _) -> new Group(known.example, known.users + users));
    }

    private long serversOfPool(DatabaseConfig database, String user) {
        PoolSettings pool = config.poolSettings(database, user);
        return capped((long) pool.poolSize() + pool.reservePoolSize(), pool.maxUserConnections());
    }

    private static long capped(long value, int limit) {
        return limit > 0 ? Math.min(value, limit) : value;
    }
}
