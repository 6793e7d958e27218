package pgring.pool;

import org.jspecify.annotations.Nullable;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.Keys;
import pgring.config.PoolMode;
import pgring.config.PoolSettings;
import pgring.config.ReadYourWrites;
import pgring.config.SessionIsolation;
import pgring.state.SessionRules;

/**
 * What one configuration says about one pool.
 *
 * @param target stands for where servers connect to; those opened under another are outdated
 * @param removed whether the configuration no longer has the database
 * @param topology what probes know about its hosts, if it has replicas or follows a promotion
 */
public record PoolSpec(
        Config config,
        DatabaseConfig database,
        PoolSettings settings,
        SessionRules rules,
        Object target,
        boolean removed,
        @Nullable Topology topology) {

    static SessionRules rulesFor(Config config, PoolSettings settings) {
        return new SessionRules(
                settings.poolMode() != PoolMode.SESSION,
                config.get(Keys.MAX_PREPARED_STATEMENTS),
                settings.sessionIsolation() == SessionIsolation.STRICT,
                settings.neverPin(),
                settings.neverReset(),
                config.get(Keys.MAX_CLIENT_STATEMENTS),
                config.get(Keys.MAX_CLIENT_STATEMENT_BYTES),
                config.get(Keys.MAX_CLIENT_SETTINGS),
                config.get(Keys.MAX_PACKET_SIZE));
    }

    /** The settings of a client whose own user is not the pool's. */
    public PoolSettings settingsOfClient(String user) {
        return config.hasUser(user) ? config.poolSettings(database, user) : settings;
    }

    public boolean hasReplicas() {
        return topology != null && !topology.replicas().isEmpty();
    }

    /** Whether each write is noted for the reads of all the pool's clients. */
    boolean notesPoolsWrites() {
        return hasReplicas() && rules.sharesServers() && settings.readYourWrites() == ReadYourWrites.POOL;
    }

    PoolSpec retargeted() {
        return new PoolSpec(config, database, settings, rules, new Object(), removed, topology);
    }
}
