package pgring.fuzz.simulation;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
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

    /** The databases and users whose cap a reload has lowered until shared connections for LISTEN filled it. */
    private final Set<String> crowded = new HashSet<>();

    Caps(List<Backend> backends) {
        this.backends = backends;
    }

    void onConfig(Config config) {
        configs.add(config);
        noteCrowding();
    }

    void forgetEarlierConfigs() {
        configs.subList(0, configs.size() - 1).clear();
        crowded.clear();
    }

    boolean listenersMustGiveWay(String database, String user) {
        return crowded.contains(database) || crowded.contains(user);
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
        // A scenario that caps hosts has only one.
        check(Check.CAP, "max_host_connections", config -> config.get(Keys.MAX_HOST_CONNECTIONS), Backend::holdsPermit);
        if (fresh.isListener()) {
            noteCrowding();
        } else {
            check(
                    Check.CAP,
                    "the pool's size and reserve",
                    config -> config.get(Keys.DEFAULT_POOL_SIZE) + config.get(Keys.RESERVE_POOL_SIZE),
                    sameDatabase.and(sameUser).and(Backend::isPooled));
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

    private void noteCrowding() {
        // The first configuration has lowered nothing.
        if (configs.size() > 1) {
            noteCrowding(configs.getLast().get(Keys.MAX_DB_CONNECTIONS), backend -> backend.database);
            noteCrowding(configs.getLast().get(Keys.MAX_USER_CONNECTIONS), backend -> backend.user);
        }
    }

    private void noteCrowding(int cap, Function<Backend, String> accountOf) {
        List<String> accounts =
                backends.stream().filter(Backend::isListener).map(accountOf).toList();
        accounts.stream()
                .filter(account -> cap > 0 && Collections.frequency(accounts, account) >= cap)
                .forEach(crowded::add);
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
