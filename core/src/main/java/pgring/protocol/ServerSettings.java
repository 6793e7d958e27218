package pgring.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** Gives a server a client's session before a loan, reads it back after one, and cleans up when the client leaves. */
public final class ServerSettings {
    /** How a step ended: with null, or with the error of pgring's own SQL. */
    public interface Outcome {
        void accept(@Nullable PgError failure);
    }

    /**
     * What a read-back found, beyond what it stored in the client's state.
     *
     * @param sharedChannels the channels that the client now wants from the shared connection
     * @param movesChannels whether this server listens to some of them, and should stop once the shared one does
     * @param notified whether the client may have sent a notification that it should hear before it goes on
     */
    public record ReadBack(
            @Nullable PgError failure, Set<String> sharedChannels, boolean movesChannels, boolean notified) {}

    private static final int MAX_ATTEMPTS = 4;
    private static final long NOBODY = -1;
    private static final String DEFERRABLE = "default_transaction_deferrable";

    /** A client's further channels stay on its server, where they cost pgring no memory. */
    private static final int MAX_SHARED_CHANNELS = 1024;

    private static final int DETECTABLE = Pin.TEMP_OBJECT.bit()
            | Pin.ADVISORY_LOCK.bit()
            | Pin.HELD_CURSOR.bit()
            | Pin.SQL_PREPARE.bit()
            | Pin.LISTEN.bit();
    private static final String SET =
            "SELECT pg_catalog.set_config(pg_catalog.convert_from($1, pg_catalog.getdatabaseencoding()),"
                    + " pg_catalog.convert_from($2, pg_catalog.getdatabaseencoding()), false) IS NULL";

    /** An extension's setting reads as empty after RESET until its library is loaded, and then may refuse that value. */
    private static final String SET_EMPTY = "SELECT CASE"
            + " WHEN pg_catalog.set_config(wanted, NULL, false) OPERATOR(pg_catalog.=) '' THEN true"
            + " WHEN EXISTS (SELECT FROM pg_catalog.pg_settings WHERE vartype OPERATOR(pg_catalog.<>) 'string'"
            + " AND pg_catalog.lower(name) OPERATOR(pg_catalog.=) wanted) THEN true"
            + " ELSE pg_catalog.set_config(wanted, '', false) IS NULL END"
            + " FROM pg_catalog.convert_from($1, pg_catalog.getdatabaseencoding()) wanted";

    private final Exchange exchange;
    private final String loginUser;

    /** What connect_query set, which every client starts from. */
    private Parameters baseline = Parameters.NONE;

    /** What the session has set now. */
    private Parameters actual = Parameters.NONE;

    /** The client settings that {@link #actual} amounts to, if any. */
    private @Nullable Parameters matching = Parameters.NONE;

    private long lastClient = NOBODY;

    /** Code that pgring cannot see into may have set more than {@link #actual} shows. */
    private boolean tainted;

    private boolean loadedLibrary;

    ServerSettings(Exchange exchange, String loginUser) {
        this.exchange = exchange;
        this.loginUser = loginUser;
    }

    /** Whether the server can serve this client as it is. */
    public boolean suit(ClientState client) {
        return client.settings.equals(matching) && (lastClient == client.id || (!tainted && !mustDiscardFor(client)));
    }

    /** Whether a client loaded a library, which nothing short of closing the connection undoes. */
    public boolean areBeyondRepair() {
        return loadedLibrary;
    }

    /** The server goes to a client that it {@link #suit}s. */
    public void handTo(ClientState client) {
        lastClient = client.id;
    }

    /** Runs connect_query, and takes what it sets as the state that clients start from. */
    public void initialise(String connectQuery, Outcome then) {
        byte[] sql = connectQuery.getBytes(UTF_8);
        Verdict verdict = exchange.workspace.scan(exchange.dialect, new UnsafeBuffer(sql), 0, sql.length);
        exchange.run(OwnQuery.simple(sql), ran -> {
            if (ran.error() != null) {
                then.accept(ran.error());
                return;
            }
            exchange.run(StateQuery.write(OwnQuery.readCommitted(), verdict.customSettings(), 0, false), read -> {
                if (read.error() == null) {
                    baseline = Parameters.of(new StateQuery(read, loginUser).settings);
                    actual = baseline;
                    matching = Parameters.NONE;
                    tainted = false;
                }
                then.accept(read.error());
            });
        });
    }

    /** Makes the server suit the client. A failure changes nothing, since it is all one transaction. */
    public void applyFor(ClientState client, Outcome then) {
        if (lastClient == client.id || !mustDiscardFor(client)) {
            apply(client.settings, tainted && lastClient != client.id, false, then);
            return;
        }
        Outcome again = failure -> {
            if (failure == null) {
                applyFor(client, then);
            } else {
                then.accept(failure);
            }
        };
        if (Objects.equals(actual.get(DEFERRABLE), baseline.get(DEFERRABLE))) {
            exchange.run(OwnQuery.simple("DISCARD ALL"), done -> again.accept(done.error()));
        } else {
            // DISCARD ALL must be alone in its transaction, where it could wait for a safe snapshot.
            apply(Parameters.NONE, true, false, again);
        }
    }

    /** Whether the attached client may have changed its session, so that {@link #readBack} must run before it goes on. */
    public boolean needReadBack() {
        return exchange.changes.needReadBack();
    }

    /** Whether the loan so far may have written, or done anything else but read. */
    public boolean mayHaveWritten() {
        return (exchange.changes.effects() & (Effect.NOT_PLAIN_READ | Effect.HINT_PRIMARY)) != 0;
    }

    /** Updates the pins that need no question to the server, and forgets a loan's changes that ended with it. */
    public void endTransaction() {
        ClientState client = exchange.client();
        int large = Pin.LARGE_STATEMENT.bit();
        client.pins = exchange.unnamed.holdsLargeStatement() ? client.pins | large : client.pins & ~large;
        tainted |= (exchange.changes.effects() & (Effect.SETTINGS | Effect.OPAQUE)) != 0;
        exchange.endTransaction();
    }

    /** Learns the attached client's settings and pins from the server, which must be quiet and idle. */
    public void readBack(Consumer<ReadBack> then) {
        if (exchange.changes.needServerState()) {
            readBack(1, then);
        } else {
            finishReadBack(null, Set.of(), then);
        }
    }

    /** The SQL that removes what the attached client, which has gone, may have left; null if it left nothing. */
    public @Nullable String cleanUpSql() {
        ClientState client = exchange.client();
        int effects = exchange.changes.effects();
        loadedLibrary |= (effects & Effect.LOAD) != 0;
        if (client.pins == 0 && !exchange.changes.needServerState() && (effects & Effect.SETTINGS) == 0) {
            return null;
        }
        tainted = true;
        matching = null;
        exchange.sqlNames.clear();
        return client.rules.sharesServers() ? "DISCARD ALL" : null;
    }

    /** In lower case, and empty unless the session has set it. */
    String searchPath() {
        String path = actual.get("search_path");
        return path == null ? "" : LoginRequest.lowerCase(path);
    }

    void afterOwnQuery(OwnQuery query) {
        if (query.completed("DISCARD ALL")) {
            actual = Parameters.NONE;
            matching = baseline.size() == 0 ? Parameters.NONE : null;
            tainted = false;
            lastClient = NOBODY;
        } else if (query.isSimple() && (query.completed("RESET") || query.completed("SET"))) {
            matching = null;
            tainted = true;
            lastClient = NOBODY;
        }
    }

    private boolean mustDiscardFor(ClientState client) {
        return client.rules.strict() && lastClient != NOBODY;
    }

    private void apply(Parameters clientSettings, boolean fromScratch, boolean roleFirst, Outcome then) {
        Parameters wanted = baseline.overlaidWith(clientSettings);
        if ((!fromScratch && wanted.equals(actual)) || isPoolersConsole()) {
            matching = clientSettings;
            then.accept(null);
            return;
        }
        boolean changesIdentity = hasIdentity(wanted) || hasIdentity(actual);
        OwnQuery query = OwnQuery.readCommitted();
        if (fromScratch || changesIdentity) {
            // RESET ALL spares these two, and the login user is the one most likely to be allowed the rest.
            query.prepare("SET SESSION AUTHORIZATION DEFAULT")
                    .execute()
                    .prepare("RESET ROLE")
                    .execute();
        }
        if (fromScratch) {
            query.prepare("RESET ALL").execute();
        }
        query.prepare(SET);
        writeDifferences(query, fromScratch ? Parameters.NONE : actual, wanted, roleFirst);
        exchange.run(query, done -> {
            PgError failure = done.error();
            if (failure == null) {
                actual = wanted;
                matching = clientSettings;
                tainted &= !fromScratch;
            } else if (failure.sqlState().equals(SqlState.INSUFFICIENT_PRIVILEGE)
                    && hasIdentity(wanted)
                    && !roleFirst) {
                apply(clientSettings, true, true, then);
                return;
            }
            then.accept(failure);
        });
    }

    /** A console runs no SQL, and has no settings to apply. */
    private boolean isPoolersConsole() {
        String version = exchange.reported.get("server_version");
        return version != null && version.endsWith("/bouncer");
    }

    private static void writeDifferences(OwnQuery query, Parameters from, Parameters to, boolean roleFirst) {
        Map<String, @Nullable String> changes = new TreeMap<>();
        from.toMap().keySet().forEach(name -> changes.put(name, null));
        to.toMap().forEach((name, value) -> {
            if (value.equals(from.get(name))) {
                changes.remove(name);
            } else {
                changes.put(name, value);
            }
        });
        changes.remove(StateQuery.AUTHORIZATION);
        changes.remove(StateQuery.ROLE);
        // A short timeout would hit the statements after it.
        String timeout = to.get("statement_timeout") == null ? null : changes.remove("statement_timeout");
        if (roleFirst) {
            writeIdentity(query, to);
        }
        changes.forEach((name, value) -> writeChange(query, name, value));
        if (!roleFirst) {
            writeIdentity(query, to);
        }
        if (timeout != null) {
            query.execute("statement_timeout", timeout);
        }
    }

    private static void writeChange(OwnQuery query, String name, @Nullable String value) {
        if (name.equals("datestyle") && value != null) {
            // A value such as "ISO" keeps the other half of the one before it.
            query.execute(name, null).execute(name, value);
        } else if (name.indexOf('.') >= 0 && "".equals(value)) {
            query.prepare(SET_EMPTY).execute(name).prepare(SET);
        } else {
            query.execute(name, value);
        }
    }

    private static void writeIdentity(OwnQuery query, Parameters settings) {
        for (String name : List.of(StateQuery.AUTHORIZATION, StateQuery.ROLE)) {
            if (settings.get(name) != null) {
                query.execute(name, settings.get(name));
            }
        }
    }

    private static boolean hasIdentity(Parameters settings) {
        return settings.get(StateQuery.ROLE) != null || settings.get(StateQuery.AUTHORIZATION) != null;
    }

    private void readBack(int attempt, Consumer<ReadBack> then) {
        ClientState client = exchange.client();
        Set<String> custom = new HashSet<>(client.customSettings);
        actual.toMap().keySet().stream().filter(name -> name.indexOf('.') >= 0).forEach(custom::add);
        OwnQuery query = OwnQuery.readCommitted();
        exchange.sqlNames.closeStandIns(query);
        exchange.run(StateQuery.write(query, custom, suspectedPins(client), attempt > 1), done -> {
            PgError failure = done.error();
            if (failure == null) {
                adopt(new StateQuery(done, loginUser), then);
            } else if (failure.sqlState().equals(SqlState.QUERY_CANCELED) && attempt < MAX_ATTEMPTS) {
                readBack(attempt + 1, then);
            } else {
                finishReadBack(failure, Set.of(), then);
            }
        });
    }

    private int suspectedPins(ClientState client) {
        int effects = exchange.changes.effects();
        if (!client.rules.sharesServers()) {
            return 0;
        }
        if ((effects & Effect.OPAQUE) != 0 || client.pins != 0) {
            return DETECTABLE;
        }
        return ((effects & Effect.TEMP_OBJECT) == 0 ? 0 : Pin.TEMP_OBJECT.bit())
                | ((effects & Effect.ADVISORY_LOCK) == 0 ? 0 : Pin.ADVISORY_LOCK.bit())
                | ((effects & Effect.HELD_CURSOR) == 0 ? 0 : Pin.HELD_CURSOR.bit())
                | ((effects & Effect.SQL_PREPARE) == 0 ? 0 : Pin.SQL_PREPARE.bit())
                | ((effects & Effect.LISTEN) == 0 ? 0 : Pin.LISTEN.bit());
    }

    private void adopt(StateQuery state, Consumer<ReadBack> then) {
        ClientState client = exchange.client();
        SessionChanges changes = exchange.changes;
        actual = Parameters.of(state.settings);
        // A custom setting that was reset reads as empty, where it should read as it did at login.
        state.settings
                .entrySet()
                .removeIf(entry -> entry.getValue().isEmpty()
                        && entry.getKey().indexOf('.') >= 0
                        && (client.startup.get(entry.getKey()) != null || baseline.get(entry.getKey()) != null));
        client.settings = client.startup.overlaidWith(Parameters.of(state.settings));
        changes.keepShared(state.channels);
        boolean moves = changes.onlyListened() && mayShare(state.channels);
        if (client.rules.sharesServers()) {
            int kept = client.pins & (Pin.LOAD.bit() | (changes.sawDiscardAll() ? 0 : Pin.UNNAMED_SETTING.bit()));
            client.pins = kept
                    | state.pins
                    | (state.channels.isEmpty() || moves ? 0 : Pin.LISTEN.bit())
                    | ((changes.effects() & Effect.UNNAMED_SETTING) == 0 ? 0 : Pin.UNNAMED_SETTING.bit())
                    | ((changes.effects() & Effect.LOAD) == 0 ? 0 : Pin.LOAD.bit());
            loadedLibrary |= Pin.LOAD.isIn(client.pins);
        }
        tainted |= (changes.effects() & Effect.OPAQUE) != 0;
        apply(
                client.settings,
                false,
                false,
                failure -> finishReadBack(failure, moves ? state.channels : Set.of(), then));
    }

    private boolean mayShare(Set<String> channels) {
        Set<String> all = new HashSet<>(exchange.client().sharedChannels);
        all.addAll(channels);
        return all.size() <= MAX_SHARED_CHANNELS
                && Objects.equals(exchange.reported.get("client_encoding"), exchange.reported.get("server_encoding"));
    }

    private void finishReadBack(@Nullable PgError failure, Set<String> moving, Consumer<ReadBack> then) {
        Set<String> channels = exchange.changes.takeRemainingChannels();
        channels.addAll(moving);
        then.accept(new ReadBack(failure, channels, !moving.isEmpty(), exchange.changes.mayHaveNotifiedItself()));
    }
}
