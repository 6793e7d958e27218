package pgring.drivers.runner;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import pgring.testkit.Certificates;
import pgring.testkit.Io;
import pgring.testkit.Pgring;
import pgring.testkit.Postgres;
import pgring.testkit.wire.WireClient;

/**
 * One setup's PostgreSQL, with two pgrings in front of it. The first has no TLS, because many drivers would prefer it and
 * leave the plain path untested. The second insists on TLS on both sides. Every login is by SCRAM.
 */
final class Servers implements AutoCloseable {
    private static final String USER = "app";
    private static final String PASSWORD = "secret";
    private static final Certificates AUTHORITY = new Certificates();
    private static final Certificates STRANGER = new Certificates();
    // libpq 14 looks for an address only among the DNS names, and Node checks "localhost" in place of an address.
    private static final Certificates.Identity IDENTITY =
            AUTHORITY.issue("localhost", "DNS:localhost", "DNS:" + Io.LOOPBACK, "IP:" + Io.LOOPBACK);

    private final Setup setup;
    private final Postgres postgres;
    private final List<Pgring> poolers = new ArrayList<>();

    Servers(Setup setup) {
        this.setup = setup;
        postgres = Postgres.builder()
                .version(setup.version())
                .tls(AUTHORITY, IDENTITY)
                .hba("host all " + USER + " all scram-sha-256")
                .set("max_connections", Integer.toString(Setup.MAX_CLIENTS))
                .set("autovacuum", "off")
                .start();
        postgres.sql(
                "create role " + USER + " login createdb password '" + PASSWORD + "'",
                "create database blank is_template true owner " + USER);
        try (WireClient client =
                postgres.login().user(USER).password(PASSWORD).database("blank").connect()) {
            client.query(schema()).orThrow();
        }
        if (!setup.isDirect()) {
            poolers.add(pooler().set("server_tls_sslmode", "disable").start());
            poolers.add(pooler().set("client_tls_sslmode", "require")
                    .set("client_tls_cert_file", IDENTITY.certificate())
                    .set("client_tls_key_file", IDENTITY.key())
                    .set("server_tls_sslmode", "verify-full")
                    .set("server_tls_ca_file", AUTHORITY.ca())
                    .start());
        }
    }

    /** Creates a database, and so a pool, for one driver, and returns the environment that leads there. */
    Map<String, String> admit(Driver driver) {
        postgres.sql("create database " + driver.database() + " template blank owner " + USER);
        return Map.of(
                "PGHOST", Io.LOOPBACK,
                "PGPORT",
                        Integer.toString(
                                poolers.isEmpty()
                                        ? postgres.port()
                                        : poolers.getFirst().port()),
                "PGUSER", USER,
                "PGPASSWORD", PASSWORD,
                "PGDATABASE", driver.database(),
                "DRIVERS_MODE", setup.mode(),
                "DRIVERS_POOL_SIZE", Integer.toString(setup.poolSize()),
                "DRIVERS_TLS_PORT",
                        Integer.toString(
                                poolers.isEmpty()
                                        ? postgres.port()
                                        : poolers.getLast().port()),
                "DRIVERS_CA", AUTHORITY.ca().toString(),
                "DRIVERS_OTHER_CA", STRANGER.ca().toString());
    }

    /** Whether a pgring has died or logged a stack trace, which a driver's retry could otherwise hide. */
    boolean poolerFaulted() {
        return poolers.stream()
                .anyMatch(pooler -> !pooler.isAlive() || pooler.log().contains("\tat "));
    }

    void saveLogs(Path directory) {
        Io.run(() -> Files.createDirectories(directory));
        Io.write(directory.resolve("postgres.log"), postgres.log());
        if (!poolers.isEmpty()) {
            Io.write(directory.resolve("pgring.log"), poolers.getFirst().log());
            Io.write(directory.resolve("pgring-tls.log"), poolers.getLast().log());
        }
    }

    @Override
    public void close() {
        poolers.forEach(Pgring::close);
        postgres.close();
    }

    private Pgring.Builder pooler() {
        return Pgring.builder()
                .engine(setup.engine())
                .database("*", "host=" + Io.LOOPBACK + " port=" + postgres.port())
                .user(USER, PASSWORD)
                .set("auth_type", "scram-sha-256")
                .set("pool_mode", setup.mode())
                .set("default_pool_size", setup.poolSize())
                .set("max_client_conn", Setup.MAX_CLIENTS);
    }

    private static String schema() {
        return Io.get(() -> {
            try (var in = requireNonNull(Servers.class.getResourceAsStream("/schema.sql"))) {
                return new String(in.readAllBytes(), UTF_8);
            }
        });
    }
}
