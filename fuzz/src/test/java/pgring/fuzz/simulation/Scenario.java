package pgring.fuzz.simulation;

import static java.util.stream.Collectors.joining;
import static pgring.fuzz.simulation.Scheduler.US;

import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import pgring.config.Config;

/** Everything that decides a run. The same scenario always runs the same way. */
final class Scenario {
    final long seed;
    final Map<String, String> settings = new TreeMap<>();
    final EnumSet<Fault> faults = EnumSet.noneOf(Fault.class);
    final EnumSet<Habit> habits = EnumSet.noneOf(Habit.class);
    int shards = 1;
    int clients = 1;
    int databases = 1;
    int users = 1;
    int applications = 1;

    /** The first so many clients are of an application of their own. */
    int bystanders;

    /** How many transactions each client tries during the storm. */
    int rounds = 10;

    /** Whether the memory budget is at times so full that caches are dropped and reads limited. */
    boolean shortOfMemory;

    long thinkNs;
    long queryNs = 100 * US;
    long latencyNs = 25 * US;

    /** A backend's start and authentication. */
    long loginNs = 2000 * US;

    Scenario(long seed) {
        this.seed = seed;
        set("pool_mode", "transaction");
    }

    /** Each seed turns on its own subset of the features, as some faults hide others. */
    static Scenario random(long seed) {
        Dice dice = new Dice(seed, "scenario");
        Scenario made = new Scenario(seed);
        made.shards = dice.oneIn(8) ? dice.oneOf(16, 63, 64, dice.nextInt(9, 65)) : dice.nextInt(1, 9);
        made.clients = dice.nextInt(2, made.shards > 8 ? 80 : 24);
        made.databases = dice.oneOf(1, 1, 2);
        made.users = dice.oneOf(1, 1, 2, 3);
        made.applications = dice.nextInt(1, 4);
        made.rounds = dice.nextInt(4, 20);
        made.thinkNs = dice.oneOf(0, 300, 3_000, 30_000, 200_000) * US;
        made.queryNs = dice.oneOf(20, 200, 5_000) * US;
        made.latencyNs = dice.oneOf(2, 25, 400) * US;
        int faultOdds = dice.oneOf(1, 2, 3, 6, 1000);
        EnumSet.allOf(Fault.class).stream().filter(_ -> dice.oneIn(faultOdds)).forEach(made.faults::add);
        EnumSet.allOf(Habit.class).stream().filter(_ -> dice.oneIn(2)).forEach(made.habits::add);
        made.set("pool_mode", dice.oneIn(4) ? dice.among(List.of("session", "statement")) : "transaction");
        made.set("shard_placement", dice.oneIn(3) ? "adaptive" : "spread");
        made.set("max_prepared_statements", dice.oneOf(1, 2, 200));
        made.settings.putAll(randomLimits(dice));
        for (String option : List.of(
                "server_round_robin=1",
                "server_reset_query_always=1",
                "server_check_delay=0",
                "session_isolation=strict",
                "server_lifetime=0.3",
                "max_parallel_server_logins=1")) {
            if (dice.oneIn(8)) {
                made.set(option.substring(0, option.indexOf('=')), option.substring(option.indexOf('=') + 1));
            }
        }
        Dice batching = new Dice(seed, "batching");
        made.set("force_batching", batching.oneIn(4) ? 0 : 1)
                .set("cache_unnamed_statements", batching.oneIn(4) ? 1 : 0);
        made.shortOfMemory = new Dice(seed, "budget").oneIn(3);
        Dice hosts = new Dice(seed, "hosts");
        if (hosts.oneIn(4)) {
            made.set("max_host_connections", hosts.nextInt(1, 7));
        }
        return made;
    }

    /** The settings that a reload changes. */
    static Map<String, String> randomLimits(Dice dice) {
        Map<String, String> limits = new TreeMap<>();
        int size = dice.oneOf(1, 1, 2, 3, 5, 8, 20);
        limits.put("default_pool_size", Integer.toString(size));
        limits.put("min_pool_size", Integer.toString(dice.oneIn(6) ? dice.nextInt(size + 1) : 0));
        for (String limit : List.of(
                "reserve_pool_size",
                "max_db_connections",
                "max_user_connections",
                "max_route_in_flight",
                "max_route_waiters",
                "max_pool_waiters")) {
            limits.put(limit, Integer.toString(dice.oneIn(5) ? dice.nextInt(1, 5) : 0));
        }
        return limits;
    }

    Scenario set(String key, Object value) {
        settings.put(key, value.toString());
        return this;
    }

    Scenario sized(int shardCount, int clientCount, int poolSize) {
        shards = shardCount;
        clients = clientCount;
        return set("default_pool_size", poolSize);
    }

    Scenario with(Fault... more) {
        faults.addAll(List.of(more));
        return this;
    }

    Scenario with(Habit... more) {
        habits.addAll(List.of(more));
        return this;
    }

    boolean isIn(String poolMode) {
        return poolMode.equals(settings.get("pool_mode"));
    }

    Scenario copy() {
        Scenario copy = new Scenario(seed);
        copy.settings.putAll(settings);
        copy.faults.addAll(faults);
        copy.habits.addAll(habits);
        copy.shards = shards;
        copy.clients = clients;
        copy.databases = databases;
        copy.users = users;
        copy.applications = applications;
        copy.bystanders = bystanders;
        copy.rounds = rounds;
        copy.shortOfMemory = shortOfMemory;
        copy.thinkNs = thinkNs;
        copy.queryNs = queryNs;
        copy.latencyNs = latencyNs;
        copy.loginNs = loginNs;
        return copy;
    }

    /** Housekeeping is quick, so that a run soon shows whether everything is given back. */
    Config config(Map<String, String> changes) {
        Map<String, String> all = new TreeMap<>(Map.of(
                "auth_type", "trust",
                "auth_user", "user0",
                "auth_query", OwnSql.AUTH_QUERY,
                "max_client_conn", "100000",
                "reserve_pool_timeout", "0.05",
                "server_login_retry", "0.2",
                "server_idle_timeout", "3",
                "autodb_idle_timeout", "0.5",
                "dns_max_ttl", "0.2",
                "dns_nxdomain_ttl", "0.2"));
        all.putAll(settings);
        all.putAll(changes);
        String secondHost = all.containsKey("max_host_connections") ? "postgres.test" : "192.0.2.1";
        String ini = "[databases]\ndb0 = host=postgres.test\ndb1 = host=" + secondHost + "\n[pgbouncer]\n"
                + all.entrySet().stream().map(Object::toString).collect(joining("\n"));
        String known = "\"user0\" \"x\"\n\"user2\" \"x\"\n";
        return Config.parse(ini, habits.contains(Habit.AUTH_QUERY) ? known : known + "\"user1\" \"x\"\n");
    }

    @Override
    public String toString() {
        return "%d shards, %d clients of %d databases, %d users and %d applications, %d rounds%s%nfaults %s%nhabits %s%n%s"
                .formatted(
                        shards,
                        clients,
                        databases,
                        users,
                        applications,
                        rounds,
                        shortOfMemory ? ", short of memory" : "",
                        faults,
                        habits,
                        settings);
    }
}
