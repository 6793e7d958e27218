package pgring.boot.check;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.auth.Secret;
import pgring.boot.host.Capacity;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.Endpoint;
import pgring.config.Keys;
import pgring.config.PoolMode;
import pgring.routines.Handling;
import pgring.routines.Knowledge;
import pgring.routines.Libraries;
import pgring.server.TrialLogin;
import pgring.sql.Reach;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** Logs in to every host of every database, and weighs the pools against what each server allows. */
final class DatabaseChecks {
    private static final String CHECK = "database";

    /** Not every user may enter every database, but each refusal also lands in the server's log. */
    private static final int MAX_USERS_TRIED = 3;

    private static final int MAX_ROUTINES_LISTED = 50;

    private static final String USABLE_CONNECTIONS = "select current_setting('max_connections')::int"
            + " - current_setting('superuser_reserved_connections')::int"
            + " - coalesce(current_setting('reserved_connections', true)::int, 0)";

    private final Config config;
    private final Capacity capacity;
    private final TrialLoop loop;
    private final @Nullable String chosenUser;
    private final @Nullable String chosenPassword;

    /** One entry at one host. */
    private static final class Visit {
        final DatabaseConfig database;
        final Endpoint host;
        Report report = new Report();

        /** Negative if no login succeeded. */
        long usableConnections = -1;

        Visit(DatabaseConfig database, Endpoint host) {
            this.database = database;
            this.host = host;
        }

        String place() {
            return database.name() + " at " + host;
        }
    }

    DatabaseChecks(Config config, TrialLoop loop, @Nullable String chosenUser, @Nullable String chosenPassword) {
        this.config = config;
        this.capacity = new Capacity(config);
        this.loop = loop;
        this.chosenUser = chosenUser;
        this.chosenPassword = chosenPassword;
    }

    void run(Report report) {
        List<Visit> visits = new ArrayList<>();
        for (DatabaseConfig database : Capacity.entries(config)) {
            List<String> users = candidates(database);
            Stream.concat(database.hosts().stream(), database.replicas().stream())
                    .distinct()
                    .forEach(host -> visits.add(begin(database, host, users)));
        }
        loop.runAll();
        Map<Endpoint, List<Visit>> byHost = new LinkedHashMap<>();
        for (Visit visit : visits) {
            report.addAll(visit.report);
            byHost.computeIfAbsent(visit.host, _ -> new ArrayList<>()).add(visit);
        }
        byHost.forEach((host, atHost) -> totals(host, atHost, report));
    }

    private Visit begin(DatabaseConfig database, Endpoint host, List<String> users) {
        Visit visit = new Visit(database, host);
        if (users.isEmpty()) {
            visit.report.warning(
                    CHECK,
                    visit.place() + ": no user is known to log in as",
                    "run the check with --login USER and PGPASSWORD");
        } else {
            tryFirst(visit, users);
        }
        return visit;
    }

    private void tryFirst(Visit visit, List<String> users) {
        String user = users.getFirst();
        Secret given = user.equals(chosenUser) && chosenPassword != null ? Secret.parse(chosenPassword) : null;
        boolean readsCatalog = visit.host.equals(visit.database.hosts().getFirst())
                && config.poolSettings(visit.database, user).poolMode() != PoolMode.SESSION;
        loop.add(
                new TrialLogin.Plan(
                        visit.database, visit.host, user, given, USABLE_CONNECTIONS, null, false, readsCatalog),
                result -> {
                    PgError error = result.error();
                    if (error == null) {
                        visit.report = new Report();
                        visit.report.ok(CHECK, visit.place() + ": logged in as " + user + " to " + result.server());
                        visit.usableConnections = number(result);
                        if (result.knowledge() != null) {
                            routines(visit, result.knowledge());
                        }
                    } else if (error.sqlState().equals(SqlState.CONNECTION_FAILURE)) {
                        visit.report.error(
                                CHECK,
                                visit.place() + ": " + error.message(),
                                "check host and port, that PostgreSQL listens there and has a connection free, "
                                        + "any firewall between, and the server_tls_ keys");
                    } else {
                        refused(visit, user, error);
                        if (users.size() > 1) {
                            tryFirst(visit, users.subList(1, users.size()));
                        }
                    }
                });
    }

    private static void routines(Visit visit, Knowledge knowledge) {
        Reach reach = knowledge.reach();
        String name = visit.database.name();
        if (reach.equals(Reach.UNKNOWN)) {
            visit.report.warning(
                    "routines",
                    name + ": the catalog cannot be read, so every transaction costs a further round trip",
                    "let this user read pg_catalog, as every role may by default");
            return;
        }
        for (String library : knowledge.unknownLibraries()) {
            visit.report.warning("routines", name + ": " + Libraries.doubtAbout(library), Libraries.REMEDY);
        }
        List<Handling> all = Handling.of(reach);
        all.stream()
                .sorted(Comparator.comparing(each -> !each.runsUnknownSql()))
                .limit(MAX_ROUTINES_LISTED)
                .forEach(each -> {
                    String line = name + ": " + each.name() + ": pgring " + each.action();
                    if (each.runsUnknownSql()) {
                        visit.report.warning("routines", line, Handling.UNKNOWN_SQL_REMEDY);
                    } else {
                        visit.report.ok("routines", line);
                    }
                });
        if (all.size() > MAX_ROUTINES_LISTED) {
            visit.report.ok("routines", name + ": SHOW ROUTINES lists " + (all.size() - MAX_ROUTINES_LISTED) + " more");
        }
    }

    private static long number(TrialLogin.Result result) {
        return result.rows().stream()
                .flatMap(List::stream)
                .map(String::valueOf)
                .filter(text -> text.matches("[0-9]{1,9}"))
                .mapToLong(Long::parseLong)
                .findFirst()
                .orElse(-1);
    }

    /** Those whose secret suffices for a login come first: a SCRAM verifier does not. */
    private List<String> candidates(DatabaseConfig database) {
        String authUser = config.get(Keys.AUTH_USER, database);
        if (database.forcedUser() != null || chosenUser != null || !authUser.isEmpty()) {
            return List.of(database.serverUser(Objects.requireNonNullElse(chosenUser, authUser)));
        }
        return config.userNames().stream()
                .sorted(Comparator.comparing(this::hasOnlyVerifier)
                        .thenComparing(user -> config.get(Keys.ADMIN_USERS).contains(user)
                                || config.get(Keys.STATS_USERS).contains(user)))
                .limit(MAX_USERS_TRIED)
                .toList();
    }

    private boolean hasOnlyVerifier(String user) {
        return Secret.parse(Objects.requireNonNullElse(config.secret(user), "")).awaitsClientKey();
    }

    private static void refused(Visit visit, String user, PgError error) {
        String place = visit.place() + " as " + user;
        if (error.message().contains("only a SCRAM verifier")) {
            visit.report.warning(
                    CHECK,
                    place + ": the server answers, but a SCRAM verifier alone cannot log in",
                    "to try a login, run: PGPASSWORD=... pgring check --login " + user);
            return;
        }
        visit.report.error(
                CHECK,
                place + ": " + error.message(),
                switch (error.sqlState()) {
                    case "28P01" -> "correct the password in auth_file or in the [databases] entry";
                    case "28000" ->
                        "check that the role exists, that pg_hba.conf admits this host, and the kind of its secret";
                    case "3D000" -> "correct dbname, or create the database";
                    default -> "see the server's log";
                });
    }

    private void totals(Endpoint host, List<Visit> visits, Report report) {
        long usable = visits.stream()
                .mapToLong(visit -> visit.usableConnections)
                .max()
                .orElse(-1);
        if (usable < 0) {
            return;
        }
        long uncapped = visits.stream()
                .mapToLong(visit -> capacity.servers(visit.database))
                .sum();
        int cap = config.get(Keys.MAX_HOST_CONNECTIONS);
        long total = cap == 0 ? uncapped : Math.min(cap, uncapped);
        String facts = host + " allows " + usable + " connections, and the pools can open " + total;
        boolean openEnded = (cap == 0 || total < cap)
                && visits.stream()
                        .map(visit -> visit.database)
                        .anyMatch(database -> database.name().equals("*")
                                || (database.forcedUser() == null
                                        && !config.get(Keys.AUTH_USER, database).isEmpty()
                                        && config.get(Keys.MAX_DB_CONNECTIONS, database) == 0));
        if (total > usable) {
            report.warning(
                    "max_connections",
                    facts,
                    "lower the pool sizes, set max_db_connections or max_host_connections, or raise max_connections");
        } else {
            report.ok("max_connections", facts + (openEnded ? ", and more for each further user or database" : ""));
        }
    }
}
