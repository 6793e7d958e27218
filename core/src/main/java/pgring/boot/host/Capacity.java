package pgring.boot.host;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.Keys;
import pgring.config.PoolSettings;

/** Upper estimates of what a configuration can use at once. */
public final class Capacity {
    /** The JVM's own files, the log, listeners, and connections that carry cancel requests. */
    private static final int SPARE_DESCRIPTORS = 64;

    private Capacity() {}

    /** The most connections that this entry opens to one host, counting the users that the files name. */
    public static long servers(Config config, DatabaseConfig database) {
        Set<String> users = new HashSet<>();
        config.userNames().forEach(user -> users.add(database.serverUser(user)));
        if (users.isEmpty()) {
            users.add(database.serverUser(""));
        }
        long total = 0;
        for (String user : users) {
            PoolSettings pool = config.poolSettings(database, user);
            total += capped((long) pool.poolSize() + pool.reservePoolSize(), pool.maxUserConnections());
        }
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
        long clients = config.get(Keys.MAX_CLIENT_CONN);
        long servers = entries(config).stream()
                .mapToLong(database ->
                        servers(config, database) * (1 + database.replicas().size()))
                .sum();
        return clients + Math.min(servers, clients) + SPARE_DESCRIPTORS;
    }

    private static long capped(long value, int limit) {
        return limit > 0 ? Math.min(value, limit) : value;
    }
}
