package pgring.session;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.random.RandomGenerator;
import org.jspecify.annotations.Nullable;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.Keys;
import pgring.control.Console;
import pgring.handover.Fields;
import pgring.pool.Limits;
import pgring.pool.NamedCounts;
import pgring.session.ForeignClients.Seat;
import pgring.startup.CancelKey;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** All the process's clients: how many there are, and which one a cancel key names. Lock-free. */
public final class ClientRegistry {
    /** With peers, a pid holds this instance's id above these bits. */
    private static final int SEAT_BITS = 17;

    private static final int PID_ATTEMPTS = 256;

    private final ConcurrentSkipListMap<Integer, Client> byPid = new ConcurrentSkipListMap<>();

    /** During an upgrade, the clients that the old process still has. They count against the limits, and keep their pids. */
    private volatile ForeignClients elsewhere = ForeignClients.NONE;

    private final AtomicInteger clients = new AtomicInteger();
    private final AtomicInteger arrivals = new AtomicInteger();
    private final NamedCounts byDatabase = new NamedCounts();
    private final NamedCounts byUser = new NamedCounts();
    private final Set<String> disabled = new ConcurrentSkipListSet<>();
    private volatile boolean shuttingDown;
    private volatile boolean lastCall;

    /** The instance that granted a key. */
    public static int peerOf(CancelKey key) {
        return key.pid() >>> SEAT_BITS;
    }

    public Map<String, Integer> clientsByUser() {
        return byUser.toMap();
    }

    public Set<String> disabled() {
        return Set.copyOf(disabled);
    }

    public void setDisabled(String database, boolean isDisabled) {
        if (isDisabled) {
            disabled.add(database);
        } else {
            disabled.remove(database);
        }
    }

    /** From now on only the console admits clients. */
    public void beginShutdown() {
        shuttingDown = true;
    }

    /** From now on each client is closed between transactions. */
    public void beginLastCall() {
        lastCall = true;
    }

    /** Whether it has no client of any kind. */
    public boolean isEmpty() {
        return byPid.isEmpty();
    }

    /** How many clients speak TLS to this very process. */
    public int tlsClients() {
        return (int) byPid.values().stream()
                .filter(client -> client.link.tls() != null)
                .count();
    }

    /** Its clients, for {@link #countElsewhere} in the process that takes over. */
    public Fields roster() {
        ForeignClients.Roster roster = new ForeignClients.Roster();
        byPid.forEach((pid, client) ->
                roster.add(pid, requireNonNull(client.name.database()), requireNonNull(client.name.user())));
        return roster.toFields();
    }

    public void countElsewhere(Fields roster) {
        elsewhere = new ForeignClients(roster, this::count);
    }

    public void onGoneElsewhere(int pid) {
        Seat seat = elsewhere.remove(pid);
        if (seat != null) {
            remove(seat.database(), seat.user(), null);
        }
    }

    public void forgetElsewhere() {
        elsewhere.removeAll(seat -> remove(seat.database(), seat.user(), null));
        elsewhere = ForeignClients.NONE;
    }

    /** Takes in a client that has been handed over, with its key. No limit turns it away. */
    void readmit(Client client, CancelKey key) {
        byPid.put(key.pid(), client);
        if (elsewhere.remove(key.pid()) == null) {
            count(new Seat(requireNonNull(client.name.database()), requireNonNull(client.name.user())), 1);
        }
    }

    private void count(Seat seat, int added) {
        byDatabase.add(seat.database(), added);
        byUser.add(seat.user(), added);
        if (!seat.database().equals(Console.DATABASE)) {
            clients.addAndGet(added);
        }
    }

    boolean isShuttingDown() {
        return shuttingDown;
    }

    boolean isLastCall() {
        return lastCall;
    }

    /** Not counting the console's. */
    int size() {
        return clients.get();
    }

    int nextSeat() {
        return arrivals.getAndIncrement() & Integer.MAX_VALUE;
    }

    /** Counts the client, or says why not. A null database is the console. */
    @Nullable
    PgError tryAdmit(Config config, @Nullable DatabaseConfig database, String user) {
        String name = database == null ? Console.DATABASE : database.name();
        if (database != null && shuttingDown) {
            return PgError.fatal(SqlState.CANNOT_CONNECT_NOW, "server shutting down");
        }
        if (disabled.contains(name)) {
            return PgError.fatal(SqlState.CANNOT_CONNECT_NOW, "database \"" + name + "\" is disabled");
        }
        // An operator must get in above all when the pooler is full.
        boolean exempt = database == null && config.get(Keys.ADMIN_USERS).contains(user);
        int ofDatabase = database == null
                ? config.get(Keys.MAX_DB_CLIENT_CONNECTIONS)
                : config.get(Keys.MAX_DB_CLIENT_CONNECTIONS, database);
        if (!byDatabase.tryAdd(name, exempt ? 0 : ofDatabase)) {
            return tooMany("client connections exceeded (max_db_client_connections)");
        }
        if (!byUser.tryAdd(user, exempt ? 0 : config.get(Keys.MAX_USER_CLIENT_CONNECTIONS, config.user(user)))) {
            byDatabase.remove(name);
            return tooMany("client connections exceeded (max_user_client_connections)");
        }
        int limit = config.get(Keys.MAX_CLIENT_CONN);
        if (database != null && (limit == 0 || !Limits.tryIncrement(clients, limit))) {
            byDatabase.remove(name);
            byUser.remove(user);
            return tooMany("no more connections allowed (max_client_conn)");
        }
        return null;
    }

    /** Gives the client a key whose pid no other has, or null if none was found. */
    @Nullable
    CancelKey enrol(Client client, int peerId, int secretBytes, RandomGenerator random) {
        byte[] secret = new byte[secretBytes];
        random.nextBytes(secret);
        for (int attempt = 0; attempt < PID_ATTEMPTS; attempt++) {
            int pid = peerId == 0
                    ? random.nextInt(1, Integer.MAX_VALUE)
                    : peerId << SEAT_BITS | random.nextInt(1 << SEAT_BITS);
            if (!elsewhere.has(pid) && byPid.putIfAbsent(pid, client) == null) {
                return new CancelKey(pid, secret);
            }
        }
        return null;
    }

    void remove(String database, String user, @Nullable CancelKey key) {
        byDatabase.remove(database);
        byUser.remove(user);
        if (!database.equals(Console.DATABASE)) {
            clients.decrementAndGet();
        }
        if (key != null) {
            byPid.remove(key.pid());
        }
    }

    @Nullable
    Client find(int pid) {
        return byPid.get(pid);
    }

    private static PgError tooMany(String message) {
        return PgError.fatal(SqlState.TOO_MANY_CONNECTIONS, message);
    }
}
