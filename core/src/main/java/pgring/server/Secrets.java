package pgring.server;

import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgring.auth.Secret;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.PasswordSource;
import pgring.context.ShardContext;
import pgring.handover.Fields;
import pgring.pool.Pool;
import pgring.pool.PoolKey;
import pgring.pool.PoolSpec;

/**
 * Every secret that the process holds: the configuration's, those that clients' logins have revealed, and those fetched
 * from a source. There is one {@link Secret} for each, so that what is derived from it lasts. Lock-free.
 */
public final class Secrets {
    /** How often secrets without a pool are dropped, and how long a login has to make its pool. */
    private static final long SWEEP_NS = 10_000_000_000L;

    private record Parsed(List<String> texts, List<Secret> secrets) {}

    private record Learned(Secret secret, long sinceNs) {}

    private final ConcurrentSkipListMap<String, Parsed> ofUsers = new ConcurrentSkipListMap<>();
    private final ConcurrentSkipListMap<String, Parsed> ofForcedUsers = new ConcurrentSkipListMap<>();
    private final ConcurrentSkipListMap<PoolKey, Learned> learned = new ConcurrentSkipListMap<>();
    private final ConcurrentSkipListMap<String, CachedPassword> fetched = new ConcurrentSkipListMap<>();
    private long sweptNs;

    /** None if the userlist lacks the user, and two during a rotation. */
    public List<Secret> ofUser(Config config, String user) {
        List<String> texts = config.secrets(user);
        return texts.isEmpty() ? List.of() : parsed(ofUsers, user, texts);
    }

    /** Keeps what a client's login has revealed, for the servers of its pool and of that pool's replicas. */
    public void learn(DatabaseConfig database, String user, Secret secret, long nowNs) {
        learned.merge(
                new PoolKey(database.name(), user, ""),
                new Learned(secret, nowNs),
                (old, fresh) -> secret.kind() == Secret.Kind.PLAINTEXT && secret.equals(old.secret())
                        ? new Learned(old.secret(), nowNs)
                        : fresh);
    }

    /** What these users' logins have revealed. Their clients will not log in to the next process, which needs it too. */
    public Fields toFields(Predicate<String> users) {
        Fields record = new Fields();
        ofUsers.forEach((user, parsed) -> {
            for (Secret secret : parsed.secrets()) {
                if (users.test(user) && secret.hasLearned()) {
                    record.put("listed", new Fields().put("user", user).put("secret", secret.toFields()));
                }
            }
        });
        learned.forEach((pool, revealed) -> {
            if (users.test(pool.user())) {
                record.put(
                        "learned",
                        new Fields()
                                .put("pool", pool.toFields())
                                .put("secret", revealed.secret().toFields()));
            }
        });
        return record;
    }

    public void adopt(Fields record, Config config, long nowNs) {
        for (Fields listed : record.allNested("listed")) {
            ofUser(config, listed.text("user")).forEach(secret -> secret.learnFrom(listed.nested("secret")));
        }
        for (Fields each : record.allNested("learned")) {
            learned.put(
                    PoolKey.of(each.nested("pool")),
                    new Learned(Secret.of(each.nested("secret")).strongest(), nowNs));
        }
    }

    /** Forgets the users that a reload has removed. */
    public void retainUsersOf(Config config) {
        ofUsers.keySet().removeIf(user -> config.secret(user) == null);
        ofForcedUsers.clear();
    }

    /** Renews fetched passwords, and drops what no pool needs. One shard calls it. */
    public void onTick(ShardContext context) {
        if (!fetched.isEmpty()) {
            fetched.values().removeIf(password -> !password.onTick(context));
        }
        // During an upgrade a pool's clients may be yet to come.
        if (!learned.isEmpty() && context.hasPassed(sweptNs, SWEEP_NS) && !context.commons.catalog.isTakingOver()) {
            sweptNs = context.nowNs();
            Set<PoolKey> pools =
                    context.commons.catalog.pools().stream().map(Pool::key).collect(Collectors.toSet());
            learned.entrySet()
                    .removeIf(entry -> !pools.contains(entry.getKey())
                            && context.hasPassed(entry.getValue().sinceNs(), SWEEP_NS));
        }
    }

    /** What one new server of a pool logs in with. */
    Credentials credentialsFor(ShardContext context, Pool pool) {
        String user = pool.key().user();
        PoolSpec spec = pool.spec();
        PasswordSource source = PasswordSource.of(spec.config(), spec.database(), user);
        if (source == null) {
            return new StoredCredentials(this, pool);
        }
        return new FetchedCredentials(
                context,
                host -> fetched.computeIfAbsent(
                                String.join("\0", source.toString(), source.text(), host.toString(), user),
                                _ -> new CachedPassword(source, host, pool))
                        .usedBy(pool));
    }

    /** The stored secrets that a pool's servers try, best first. */
    List<Secret> ofPool(Pool pool) {
        PoolSpec spec = pool.spec();
        String user = pool.key().user();
        String password = spec.database().password();
        if (password != null && user.equals(spec.database().forcedUser())) {
            return parsed(ofForcedUsers, user, List.of(password));
        }
        List<Secret> listed = ofUser(spec.config(), user);
        List<Secret> usable = listed.stream()
                .filter(secret -> !secret.isEmpty() && !secret.strongest().awaitsClientKey())
                .toList();
        if (!usable.isEmpty()) {
            return usable;
        }
        Learned revealed = learned.get(new PoolKey(pool.key().database(), user, ""));
        return revealed == null ? listed : List.of(revealed.secret());
    }

    private static List<Secret> parsed(ConcurrentSkipListMap<String, Parsed> known, String user, List<String> texts) {
        return known.compute(user, (_, old) -> old != null && old.texts().equals(texts) ? old : reparse(old, texts))
                .secrets();
    }

    /** A secret that stays through a rotation keeps its object, and with it the key that a client has revealed. */
    private static Parsed reparse(@Nullable Parsed old, List<String> texts) {
        return new Parsed(
                texts,
                texts.stream()
                        .map(text -> old != null && old.texts().contains(text)
                                ? old.secrets().get(old.texts().indexOf(text))
                                : Secret.parse(text))
                        .toList());
    }
}
