package pgring.server;

import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;
import pgring.auth.Secret;
import pgring.config.Config;
import pgring.pool.Pool;
import pgring.pool.PoolSpec;

/** One {@link Secret} for each password of the configuration, so that what is derived from it lasts. Lock-free. */
public final class Secrets {
    private record Parsed(String text, Secret secret) {}

    private final ConcurrentSkipListMap<String, Parsed> ofUsers = new ConcurrentSkipListMap<>();
    private final ConcurrentSkipListMap<String, Parsed> ofForcedUsers = new ConcurrentSkipListMap<>();

    /** Null if the userlist lacks the user. */
    public @Nullable Secret ofUser(Config config, String user) {
        String text = config.secret(user);
        return text == null ? null : parsed(ofUsers, user, text);
    }

    /** What a pool's servers log in with. */
    @Nullable
    Secret ofPool(Pool pool) {
        PoolSpec spec = pool.spec();
        String user = pool.key().user();
        String password = spec.database().password();
        if (password != null && user.equals(spec.database().forcedUser())) {
            return parsed(ofForcedUsers, user, password);
        }
        Secret listed = ofUser(spec.config(), user);
        return listed == null ? pool.learnedSecret() : listed;
    }

    /** Forgets the users that a reload has removed. */
    public void retainUsersOf(Config config) {
        ofUsers.keySet().removeIf(user -> config.secret(user) == null);
        ofForcedUsers.clear();
    }

    private static Secret parsed(ConcurrentSkipListMap<String, Parsed> known, String user, String text) {
        return known.compute(
                        user,
                        (_, old) -> old != null && old.text().equals(text) ? old : new Parsed(text, Secret.parse(text)))
                .secret();
    }
}
