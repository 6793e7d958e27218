package pgring.bench.scenario;

import static java.util.stream.Collectors.toMap;

import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.IntStream;
import pgring.bench.load.Client;
import pgring.bench.load.Clients;
import pgring.bench.load.Crowd;
import pgring.bench.load.Dialer;
import pgring.bench.load.Endpoint;
import pgring.bench.load.Login;
import pgring.bench.load.Transport;
import pgring.bench.rig.Instance;
import pgring.bench.rig.Setup;
import pgring.bench.rig.Tenants;

/** Something that a pooler can have many of, and a piece of work that uses each of them once. */
public enum Dimension {
    POOLS(1000),
    USERS(200),
    DATABASES(1000),
    CLIENTS(1000),
    ROUTES(250),
    STATEMENTS(500),
    CHANNELS(200);

    private static final String USER = Login.TRUST.user();

    /** A pool tracks 256 routes, so more need several pools. */
    private static final int POOLS_FOR_ROUTES = 10;

    private static final int CLIENTS_FOR_STATEMENTS = 10;

    final int usualSize;

    Dimension(int usualSize) {
        this.usualSize = usualSize;
    }

    String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    /** PostgreSQL would spend minutes on the first logins to 10,000 pools, in which the pooler only waits. */
    Setup setup(int size, int poolSize) {
        Setup setup = Setup.of(Login.TRUST, size).withTenants(tenants(size, poolSize));
        return this == POOLS ? setup.withTrivialBackend() : setup;
    }

    /** Where there are many pools, they share as many servers as one pool usually has. */
    private Tenants tenants(int size, int poolSize) {
        return switch (this) {
            case POOLS ->
                new Tenants(databases(size, ""), List.of(), Map.of("max_user_connections", Integer.toString(poolSize)));
            case USERS -> new Tenants(databases(1, "max_db_connections=" + poolSize), users(size), Map.of());
            case DATABASES -> new Tenants(databases(size, ""), users(size), Map.of("admin_users", USER));
            case ROUTES -> new Tenants(databases(POOLS_FOR_ROUTES, "pool_size=2"), List.of(), Map.of());
            case CLIENTS, STATEMENTS, CHANNELS -> Tenants.NONE;
        };
    }

    /** Logs in the clients that all passes share, and returns whether there are any. */
    boolean admitResidents(int size, Instance instance, Clients residents) throws IOException, InterruptedException {
        if (this != USERS) {
            return false;
        }
        instance.database().addUsers(users(size));
        Dialer dialer = new Dialer(instance.endpoint(), Login.TRUST);
        residents.fill(size, i -> dialer.open(database(0), user(i)));
        return true;
    }

    /** One pass. The clients that it opens stay open. */
    void work(int size, Endpoint endpoint, Clients residents, Clients clients)
            throws IOException, InterruptedException {
        Dialer dialer = new Dialer(endpoint, Login.TRUST);
        switch (this) {
            case POOLS -> {
                // The stand-in reports this name, and cannot change it.
                Dialer named = new Dialer(endpoint, Login.TRUST, Transport.TCP, "pgbench");
                clients.fill(size, i -> named.open(database(i), USER));
            }
            case CLIENTS -> clients.fill(size, _ -> dialer.open());
            case ROUTES ->
                clients.fill(
                        size,
                        i -> new Dialer(endpoint, Login.TRUST, Transport.TCP, "route" + i)
                                .open(database(i % POOLS_FOR_ROUTES), USER));
            case USERS -> all(size, i -> residents.get(i).query("SELECT 1"));
            case DATABASES -> {
                try (Client console = dialer.open("pgbouncer", USER)) {
                    console.query("RELOAD");
                }
            }
            case STATEMENTS -> {
                clients.fill(dialer, CLIENTS_FOR_STATEMENTS);
                all(CLIENTS_FOR_STATEMENTS, i -> {
                    for (int statement = 0; statement < size; statement++) {
                        clients.get(i).prepareAndRun("s" + statement, "SELECT " + statement);
                    }
                });
            }
            case CHANNELS -> {
                clients.fill(dialer, size);
                all(size, i -> clients.get(i).query("LISTEN c" + i));
                try (Client sender = dialer.open()) {
                    sender.query(
                            "SELECT count(pg_notify('c' || i, '')) FROM generate_series(0, %d) i".formatted(size - 1));
                }
                all(size, i -> clients.get(i).awaitNotification());
            }
        }
    }

    private static List<String> users(int count) {
        return IntStream.range(0, count).mapToObj(Dimension::user).toList();
    }

    private static void all(int count, Crowd.Task task) throws IOException, InterruptedException {
        Crowd.run(count, Clients.SLOW_LIMIT, task).requireSuccess();
    }

    private static Map<String, String> databases(int count, String options) {
        return IntStream.range(0, count).boxed().collect(toMap(Dimension::database, _ -> options));
    }

    private static String database(int number) {
        return "d" + number;
    }

    private static String user(int number) {
        return "u" + number;
    }
}
