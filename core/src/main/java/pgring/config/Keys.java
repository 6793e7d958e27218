package pgring.config;

import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Every global setting, as a constant named after its key. Durations are nanoseconds, and text that is not set is
 * empty. The declarations live in one interface per topic.
 */
public final class Keys implements ProcessKeys, PoolKeys, TimeoutKeys, AuthKeys, TlsKeys, ForeignKeys {
    static final List<KeyGroup> GROUPS = List.of(
            LISTENING,
            POOLING,
            LIMITS,
            TIMEOUTS,
            REPLICAS,
            AUTHENTICATION,
            TLS,
            ADMIN,
            LOGGING,
            QUERIES,
            PROCESS,
            TCP,
            FOREIGN);

    private static final Map<String, Key<?>> BY_NAME = byName();
    private static final List<Key<?>> ALL = List.copyOf(BY_NAME.values());

    private Keys() {}

    /** In the order of {@code SHOW CONFIG}, which is by name. */
    public static List<Key<?>> all() {
        return ALL;
    }

    /** The key of that name in any letter case. */
    public static @Nullable Key<?> find(String name) {
        return BY_NAME.get(name.toLowerCase(Locale.ROOT));
    }

    static Key<?> require(String name) {
        Key<?> key = find(name);
        if (key == null) {
            throw new ConfigException(Spelling.unknown("key", name, BY_NAME.keySet()));
        }
        return key;
    }

    static Set<String> names() {
        return BY_NAME.keySet();
    }

    private static Map<String, Key<?>> byName() {
        Map<String, Key<?>> byName = new TreeMap<>();
        for (KeyGroup group : GROUPS) {
            for (Key<?> key : group.keys()) {
                if (byName.put(key.name(), key) != null) {
                    throw new IllegalStateException(key + " is declared twice");
                }
            }
        }
        return Collections.unmodifiableMap(byName);
    }
}
