package pgring.fuzz.simulation;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import pgring.config.Config;
import pgring.config.Keys;
import pgring.fuzz.simulation.Violation.Check;

/** Checks the pooler's limits where they matter: by counting backends at the server. */
final class Caps {
    private final List<Backend> backends;

    /** What was granted under one of these may still be in use, so the most generous of them counts. */
    private final List<Config> configs = new ArrayList<>();

    Caps(List<Backend> backends) {
        this.backends = backends;
    }

    void onConfig(Config config) {
        configs.add(config);
    }

    void forgetEarlierConfigs() {
        configs.subList(0, configs.size() - 1).clear();
    }

    boolean hasShed() {
        return configs.stream()
                .anyMatch(config -> config.get(Keys.MAX_POOL_WAITERS) > 0 || config.get(Keys.MAX_ROUTE_WAITERS) > 0);
    }

    void onLogin(Backend fresh) {
        Predicate<Backend> sameDatabase = other -> other.holdsPermit() && other.database.equals(fresh.database);
        Predicate<Backend> sameUser = other -> other.holdsPermit() && other.user.equals(fresh.user);
        check(Check.CAP, "max_db_connections", config -> config.get(Keys.MAX_DB_CONNECTIONS), sameDatabase);
        check(Check.CAP, "max_user_connections", config -> config.get(Keys.MAX_USER_CONNECTIONS), sameUser);
        if (!fresh.isListener()) {
            check(
                    Check.CAP,
                    "the pool's size and reserve",
                    config -> config.get(Keys.DEFAULT_POOL_SIZE) + config.get(Keys.RESERVE_POOL_SIZE),
                    sameDatabase.and(sameUser).and(other -> !other.isListener()));
        }
    }

    void onTransaction(Backend busy) {
        check(
                Check.ROUTE_LIMIT,
                "max_route_in_flight",
                config -> config.get(Keys.MAX_ROUTE_IN_FLIGHT),
                other -> other.database.equals(busy.database)
                        && other.user.equals(busy.user)
                        && other.holdsPermit()
                        && other.session.isServing(busy.session.route));
    }

    private void check(Check check, String name, ToIntFunction<Config> limitOf, Predicate<Backend> counts) {
        int limit = 0;
        for (Config config : configs) {
            if (limitOf.applyAsInt(config) == 0) {
                return;
            }
            limit = Math.max(limit, limitOf.applyAsInt(config));
        }
        List<Backend> counted = backends.stream().filter(counts).toList();
        if (counted.size() > limit) {
            throw new Violation(check, counted + " exceed " + name + " of " + limit, counted.toArray());
        }
    }
}
