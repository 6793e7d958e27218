package pgring.drivers.jdbc;

import static pgring.drivers.jdbc.Checks.expect;
import static pgring.drivers.jdbc.Checks.expectError;
import static pgring.drivers.jdbc.Checks.expectUntrusted;

import java.util.List;
import java.util.stream.Stream;
import org.flywaydb.core.Flyway;
import pgring.testkit.Command;

/** Flyway's scenarios. Each has a schema of its own, and its migrations in the resource directory of the same name. */
final class Migrations {
    private Migrations() {}

    /** One of the two processes that migrate at once. */
    public static void main(String[] arguments) {
        Target target = Target.PLAIN.with("ApplicationName=" + arguments[0]);
        System.out.println("applied " + flyway("concurrent", target).migrate().migrationsExecuted);
    }

    static void run(String scenario) throws Exception {
        try (Client client = Client.plain()) {
            switch (scenario) {
                case "crud" -> {
                    expect(flyway("crud", Target.PLAIN).migrate().migrationsExecuted, 2);
                    expect(flyway("crud", Target.PLAIN).migrate().migrationsExecuted, 0);
                    expect(client.query("select * from crud.people order by id"), "1|Zoë|7\n3|Ann|null");
                }
                case "transactions" -> {
                    expectError(
                            "23505", () -> flyway("transactions", Target.PLAIN).migrate());
                    expect(client.query("select * from transactions.steps"), "1");
                    expect(history(client, "transactions"), "1|true");
                }
                case "concurrent" -> concurrent(client);
                case "copy" -> {
                    expect(flyway("copy", Target.PLAIN).migrate().migrationsExecuted, 1);
                    expect(client.query("select * from copy.cities order by id"), "1|Zürich\n2|null");
                }
                case "tls" -> {
                    expect(flyway("tls", Target.TLS).migrate().migrationsExecuted, 1);
                    expect(client.query("select * from tls.seen"), "1");
                    expectUntrusted(() -> flyway("tls", Target.UNTRUSTED).migrate());
                }
                default -> throw new IllegalArgumentException("Flyway has no scenario called " + scenario);
            }
            // Flyway changes search_path, and takes advisory locks.
            expect(client.query("show search_path"), "\"$user\", public");
            expect(client.query("""
                    select count(*) from pg_locks join pg_database on oid = database
                    where locktype = 'advisory' and datname = current_database()"""), "0");
        }
    }

    /** The first migration waits at a gate, which opens only once the other process is asking for Flyway's lock. */
    private static void concurrent(Client client) throws Exception {
        client.execute("create schema concurrent");
        try (Command first = migrator("first");
                Command second = migrator("second")) {
            while (first.isAlive() && second.isAlive() && !client.query("""
                    select count(distinct application_name), bool_or(wait_event = 'PgSleep') from pg_stat_activity
                    where datname = current_database() and (wait_event = 'PgSleep' or query like 'SELECT pg_try_adv%')
                    """).equals("2|true")) {
                Thread.sleep(10);
            }
            client.execute("insert into gates values (3)");
            int applied = Stream.of(first, second)
                    .flatMap(process -> process.awaitSuccess().lines())
                    .filter(line -> line.startsWith("applied "))
                    .mapToInt(line -> Integer.parseInt(line.substring("applied ".length())))
                    .sum();
            expect(applied, 3);
        }
        expect(client.query("select * from concurrent.steps order by 1"), "1\n2\n3");
        expect(history(client, "concurrent"), "1|true\n2|true\n3|true");
    }

    private static Command migrator(String name) {
        return Command.start(List.of(
                System.getProperty("java.home") + "/bin/java",
                "-XX:+UseSerialGC",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Migrations.class.getName(),
                name));
    }

    private static String history(Client client, String schema) throws Exception {
        return client.query("select version, success from " + schema
                + ".flyway_schema_history where version is not null order by installed_rank");
    }

    private static Flyway flyway(String scenario, Target target) {
        return Flyway.configure()
                .dataSource(target.url(), null, null)
                .schemas(scenario)
                .locations("classpath:migrations/" + scenario)
                .load();
    }
}
