package pgring.drivers.runner;

import static pgring.drivers.runner.Scenario.CANCEL;
import static pgring.drivers.runner.Scenario.COPY;
import static pgring.drivers.runner.Scenario.LASTID;
import static pgring.drivers.runner.Scenario.LISTEN;
import static pgring.drivers.runner.Scenario.MILLION;
import static pgring.drivers.runner.Scenario.PREPARED;
import static pgring.drivers.runner.Scenario.TENANTS;

import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/**
 * A row of the table.
 *
 * @param lacks the scenarios that are not run, each with the reason
 * @param limits the scenarios that run in part, each with what is left out
 */
record Driver(String name, Language language, Map<Scenario, String> lacks, Map<Scenario, String> limits) {
    static final List<Driver> ALL = List.of(
            of("pgjdbc-0", Language.JAVA).limited(PREPARED, "prepareThreshold=0 uses only unnamed statements"),
            of("pgjdbc-1", Language.JAVA),
            of("pgjdbc-5", Language.JAVA),
            of("hikari", Language.JAVA),
            of("flyway", Language.JAVA)
                    .lacking(
                            "a migration tool has no such operation",
                            PREPARED,
                            TENANTS,
                            LASTID,
                            CANCEL,
                            MILLION,
                            LISTEN)
                    .limited(Scenario.CONCURRENT, "two processes migrate at once")
                    .limited(COPY, "migrations have only COPY FROM"),
            of("pgx", Language.GO),
            of("pgx-simple", Language.GO).lacking("the simple protocol has no prepared statements", PREPARED),
            of("pgx-sql", Language.GO),
            of("lib-pq", Language.GO).limited(COPY, "it has no COPY TO"),
            of("psycopg", Language.PYTHON),
            of("psycopg-pipeline", Language.PYTHON).lacking("libpq allows no COPY in a pipeline", COPY),
            of("asyncpg", Language.PYTHON),
            of("sqlalchemy", Language.PYTHON),
            of("node-postgres", Language.TYPESCRIPT),
            of("postgres-js", Language.TYPESCRIPT),
            of("prisma", Language.TYPESCRIPT)
                    .lacking("it has no API for these", CANCEL, COPY, LISTEN)
                    .limited(PREPARED, "it uses only unnamed statements"),
            of("pdo", Language.PHP).lacking("it has no API for this", CANCEL),
            of("activerecord", Language.RUBY),
            of("rails-migrations", Language.RUBY)
                    .lacking(
                            "a migration tool has no such operation",
                            PREPARED,
                            TENANTS,
                            LASTID,
                            CANCEL,
                            COPY,
                            MILLION,
                            LISTEN)
                    .limited(Scenario.CONCURRENT, "two connections migrate at once"),
            of("sqlx", Language.RUST).lacking("it has no API for this", CANCEL),
            of("psql", Language.TOOLS),
            of("pg_dump", Language.TOOLS)
                    .lacking(
                            "a backup tool has no such operation",
                            Scenario.CRUD,
                            PREPARED,
                            Scenario.CONCURRENT,
                            TENANTS,
                            LASTID,
                            LISTEN));

    private static Driver of(String name, Language language) {
        return new Driver(name, language, Map.of(), Map.of());
    }

    private Driver lacking(String reason, Scenario... scenarios) {
        return new Driver(name, language, with(lacks, reason, scenarios), limits);
    }

    private Driver limited(Scenario scenario, String reason) {
        return new Driver(name, language, lacks, with(limits, reason, scenario));
    }

    private static Map<Scenario, String> with(Map<Scenario, String> known, String reason, Scenario... scenarios) {
        Map<Scenario, String> all = new EnumMap<>(Scenario.class);
        all.putAll(known);
        for (Scenario scenario : scenarios) {
            all.put(scenario, reason);
        }
        return all;
    }

    String database() {
        return name.replace('-', '_');
    }

    @Override
    public String toString() {
        return name;
    }
}
