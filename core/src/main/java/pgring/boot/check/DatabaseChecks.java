package pgring.boot.check;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.auth.Secret;
import pgring.boot.host.Capacity;
import pgring.boot.os.Causes;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.Endpoint;
import pgring.config.Keys;
import pgring.tls.TlsContexts;
import pgring.wire.ProtocolViolation;

/** Logs in to every host of every database, and weighs the pools against what each server allows. */
final class DatabaseChecks {
    private static final String CHECK = "database";
    private static final int PARALLEL_LOGINS = 8;

    /** Not every user may enter every database, but each refusal also lands in the server's log. */
    private static final int MAX_USERS_TRIED = 3;

    private static final String USABLE_CONNECTIONS = "select current_setting('max_connections')::int"
            + " - current_setting('superuser_reserved_connections')::int"
            + " - coalesce(current_setting('reserved_connections', true)::int, 0)";

    private final Config config;
    private final Capacity capacity;
    private final TlsContexts tls;
    private final @Nullable String chosenUser;
    private final @Nullable String chosenPassword;

    /** One entry at one host. The number of usable connections is negative if no login succeeded. */
    private record Visit(DatabaseConfig database, Endpoint host, Report report, long usableConnections) {}

    DatabaseChecks(Config config, TlsContexts tls, @Nullable String chosenUser, @Nullable String chosenPassword) {
        this.config = config;
        capacity = new Capacity(config);
        this.tls = tls;
        this.chosenUser = chosenUser;
        this.chosenPassword = chosenPassword;
    }

    void run(Report report) {
        List<CompletableFuture<Visit>> pending = new ArrayList<>();
        try (var threads = Executors.newFixedThreadPool(PARALLEL_LOGINS)) {
            for (DatabaseConfig database : Capacity.entries(config)) {
                Stream.concat(database.hosts().stream(), database.replicas().stream())
                        .distinct()
                        .forEach(host ->
                                pending.add(CompletableFuture.supplyAsync(() -> visit(database, host), threads)));
            }
        }
        Map<Endpoint, List<Visit>> byHost = new LinkedHashMap<>();
        for (CompletableFuture<Visit> future : pending) {
            Visit visit = future.join();
            report.addAll(visit.report());
            byHost.computeIfAbsent(visit.host(), _ -> new ArrayList<>()).add(visit);
        }
        byHost.forEach((host, visits) -> totals(host, visits, report));
    }

    private Visit visit(DatabaseConfig database, Endpoint host) {
        Report report = new Report();
        String place = database.name() + " at " + host;
        List<String> users = candidates(database);
        if (users.isEmpty()) {
            report.warning(
                    CHECK, place + ": no user is known to log in as", "run the check with --login USER and PGPASSWORD");
        }
        for (String user : users) {
            try (ServerProbe probe = new ServerProbe(config, tls, host)) {
                probe.login(user, secret(database, user), dbname(database), database.startupParameters());
                long usable = Long.parseLong(probe.firstValue(USABLE_CONNECTIONS));
                Report success = new Report();
                success.ok(CHECK, place + ": logged in as " + user + " to " + probe.description());
                authQuery(database, user, probe, success);
                return new Visit(database, host, success, usable);
            } catch (ServerProbe.Refusal e) {
                refused(place + " as " + user, user, e, report);
            } catch (IOException | ProtocolViolation | NumberFormatException e) {
                String cause = e instanceof IOException io ? Causes.of(io) : e.getMessage();
                report.error(
                        CHECK,
                        place + ": " + cause,
                        "check host and port, that PostgreSQL listens there, "
                                + "any firewall between, and the server_tls_ keys");
                break;
            }
        }
        return new Visit(database, host, report, -1);
    }

    /** Those whose secret suffices for a login come first: a SCRAM verifier does not. */
    private List<String> candidates(DatabaseConfig database) {
        String authUser = config.get(Keys.AUTH_USER, database);
        if (database.forcedUser() != null || chosenUser != null || !authUser.isEmpty()) {
            return List.of(database.serverUser(Objects.requireNonNullElse(chosenUser, authUser)));
        }
        return config.userNames().stream()
                .sorted(Comparator.comparing(
                                (String user) -> secret(database, user).awaitsClientKey())
                        .thenComparing(user -> config.get(Keys.ADMIN_USERS).contains(user)
                                || config.get(Keys.STATS_USERS).contains(user)))
                .limit(MAX_USERS_TRIED)
                .toList();
    }

    private Secret secret(DatabaseConfig database, String user) {
        return Secret.parse(
                Stream.of(user.equals(chosenUser) ? chosenPassword : null, database.password(), config.secret(user))
                        .filter(Objects::nonNull)
                        .findFirst()
                        .orElse(""));
    }

    /** The fallback entry names no database, so the one that nearly every server has stands in. */
    private static String dbname(DatabaseConfig database) {
        return database.dbname().equals("*") ? "postgres" : database.dbname();
    }

    private void authQuery(DatabaseConfig database, String user, ServerProbe probe, Report report) throws IOException {
        String authDatabase = config.get(Keys.AUTH_DBNAME, database);
        if (!user.equals(config.get(Keys.AUTH_USER, database))
                || !(authDatabase.isEmpty() || authDatabase.equals(database.name()))) {
            return;
        }
        try {
            var _ = probe.firstValue(config.get(Keys.AUTH_QUERY, database), user);
            report.ok("auth_query", database.name() + ": " + user + " can run it");
        } catch (ServerProbe.Refusal e) {
            report.error(
                    "auth_query",
                    database.name() + ": " + e.getMessage(),
                    "let " + user + " run it, best through a SECURITY DEFINER function");
        }
    }

    private static void refused(String place, String user, ServerProbe.Refusal refusal, Report report) {
        if (refusal.needsPassword) {
            report.warning(
                    CHECK,
                    place + ": the server answers, but a SCRAM verifier alone cannot log in",
                    "to try a login, run: PGPASSWORD=... pgring check --login " + user);
            return;
        }
        report.error(
                CHECK,
                place + ": " + refusal.getMessage(),
                switch (refusal.sqlState) {
                    case "28P01" -> "correct the password in auth_file or in the [databases] entry";
                    case "28000" ->
                        "check that the role exists, that pg_hba.conf admits this host, and the kind of its secret";
                    case "3D000" -> "correct dbname, or create the database";
                    case "53300" -> "free some connections, or raise max_connections";
                    default -> "see the server's log";
                });
    }

    private void totals(Endpoint host, List<Visit> visits, Report report) {
        long usable = visits.stream().mapToLong(Visit::usableConnections).max().orElse(-1);
        if (usable < 0) {
            return;
        }
        long total = visits.stream()
                .mapToLong(visit -> capacity.servers(visit.database()))
                .sum();
        String facts = host + " allows " + usable + " connections, and the pools can open " + total;
        boolean openEnded = visits.stream()
                .map(Visit::database)
                .anyMatch(database -> database.name().equals("*")
                        || (database.forcedUser() == null
                                && !config.get(Keys.AUTH_USER, database).isEmpty()
                                && config.get(Keys.MAX_DB_CONNECTIONS, database) == 0));
        if (total > usable) {
            report.warning(
                    "max_connections", facts, "lower the pool sizes, set max_db_connections, or raise max_connections");
        } else {
            report.ok("max_connections", facts + (openEnded ? ", and more for each further user or database" : ""));
        }
    }
}
