package pgring.state;

import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgring.metrics.PinReason;
import pgring.pipeline.OwnQuery;
import pgring.sql.Effect;
import pgring.sql.Reach;
import pgring.startup.LoginRequest;
import pgring.wire.Parameters;

/** What one server's session holds, as far as pgring knows. It plans queries and takes note of them, but runs none. */
public final class ServerSettings {
    private static final long NOBODY = -1;
    private static final String DEFERRABLE = "default_transaction_deferrable";

    /** What connect_query and login triggers set, which every client starts from. */
    private Parameters baseline = Parameters.NONE;

    /** What the session has set now. */
    private Parameters actual = Parameters.NONE;

    /** The client settings that {@link #actual} amounts to, if any. */
    private @Nullable Parameters matching = Parameters.NONE;

    private long lastClient = NOBODY;

    /** The last loan that may have called nextval. */
    private long lastWritingLoan;

    /** Code that pgring cannot see into may have set more than {@link #actual} shows. */
    private boolean tainted;

    /** What was run here was judged by routines that have changed since, so it may have left anything. */
    private boolean misjudged;

    private boolean loadedLibrary;
    private boolean lentBefore;

    /** Whether the server can serve this client as it is. */
    public boolean suit(ClientState client) {
        return client.settings.equals(matching) && !mustResetFor(client) && !mustDiscardFor(client);
    }

    /** Whether nothing short of DISCARD ALL will do before this client. */
    public boolean mustDiscardFor(ClientState client) {
        return misjudged || (client.rules().strict() && lastClient != NOBODY && lastClient != client.id);
    }

    /** Whether every setting must be reset before this client's are applied. */
    public boolean mustResetFor(ClientState client) {
        return tainted && lastClient != client.id;
    }

    /** Whether a transaction would wait for a safe snapshot because of what a client has set. */
    public boolean mayDefer() {
        return !Objects.equals(actual.get(DEFERRABLE), baseline.get(DEFERRABLE));
    }

    /** Whether a client loaded a library, which nothing short of closing the connection undoes. */
    public boolean areBeyondRepair() {
        return loadedLibrary;
    }

    /** Whether currval and lastval would give this client its own values. */
    public boolean haveSequencesOf(ClientState client) {
        return client.lastWritingLoan == lastWritingLoan;
    }

    /** The server goes to a client that it {@link #suit}s. */
    public void handTo(ClientState client) {
        assert suit(client) : "a server is lent with another client's session";
        lastClient = client.id;
    }

    /** Takes what connect_query has set as the state that clients start from. */
    public void adoptBaseline(StateQuery found) {
        baseline = Parameters.of(found.settings);
        actual = baseline;
        matching = Parameters.NONE;
        tainted = false;
    }

    /** Makes the defaults that a client logged in with its own, now that this server has others. connect_query still wins. */
    public void keepDefaults(ClientState client, Parameters defaults) {
        Parameters kept = defaults;
        for (int i = 0; i < baseline.size(); i++) {
            kept = kept.without(baseline.name(i));
        }
        client.startup = kept.overlaidWith(client.startup);
        client.settings = kept.overlaidWith(client.settings);
    }

    /** Returns true once. */
    public boolean takeFirstLoan() {
        boolean first = !lentBefore;
        lentBefore = true;
        return first;
    }

    /** Adds to the baseline what a server that has served no client holds, and that pgring did not set. */
    public void adoptLoginState(StateQuery found) {
        found.settings.keySet().removeAll(actual.toMap().keySet());

        found.settings
                .entrySet()
                .removeIf(entry ->
                        entry.getKey().indexOf('.') >= 0 && entry.getValue().isEmpty());
        Parameters triggered = Parameters.of(found.settings);
        baseline = baseline.overlaidWith(triggered);
        actual = actual.overlaidWith(triggered);
    }

    /** The database's routines are known to be others than they were. */
    public void onOtherRoutines(Reach reach) {
        misjudged |= lastClient != NOBODY && !reach.isEmpty();
    }

    /** The way from what the server has to a client's settings. */
    public RestoreQuery planRestore(Parameters clientSettings, boolean fromScratch) {
        return new RestoreQuery(actual, baseline.overlaidWith(clientSettings), fromScratch);
    }

    public void onRestored(RestoreQuery plan, Parameters clientSettings) {
        actual = plan.wanted();
        matching = clientSettings;
        tainted &= !plan.fromScratch();
    }

    /** The custom settings to ask for by name when this client's session is read back. */
    public Set<String> customNamesOf(ClientState client) {
        Set<String> names = new HashSet<>(client.customSettings);
        actual.toMap().keySet().stream().filter(name -> name.indexOf('.') >= 0).forEach(names::add);
        return names;
    }

    /**
     * Makes what a read-back found the client's session.
     *
     * @param keepsChannels whether the client goes on listening on this server
     */
    public void adopt(StateQuery found, ClientState client, TransactionEffects effects, boolean keepsChannels) {
        actual = Parameters.of(found.settings);
        // A custom setting that was reset reads as empty, where it should read as it did at login.
        found.settings
                .entrySet()
                .removeIf(entry -> entry.getValue().isEmpty()
                        && entry.getKey().indexOf('.') >= 0
                        && (client.startup.get(entry.getKey()) != null || baseline.get(entry.getKey()) != null));
        client.settings = client.startup.overlaidWith(Parameters.of(found.settings));
        if (client.rules().sharesServers()) {
            client.pins = effects.unverifiablePins() | found.pins | (keepsChannels ? PinReason.LISTEN.bit() : 0);
            loadedLibrary |= PinReason.LOAD.isIn(client.pins);
        }
        tainted |= effects.has(Effect.OPAQUE);
    }

    public void onTransactionEnded(ClientState client, TransactionEffects effects, long loan) {
        tainted |= effects.has(Effect.SETTINGS | Effect.OPAQUE);
        loadedLibrary |= effects.has(Effect.LOAD) && client.rules().sharesServers();
        if (effects.has(Effect.NOT_PLAIN_READ)) {
            lastWritingLoan = loan;
            client.lastWritingLoan = loan;
        }
    }

    /** A client has gone before its session was read back. */
    public void onAbandoned(TransactionEffects effects, boolean leftState) {
        loadedLibrary |= effects.has(Effect.LOAD);
        if (leftState) {
            tainted = true;
            matching = null;
        }
    }

    /** Takes note of what a reset query, or any other of pgring's, has done. */
    public void afterOwnQuery(OwnQuery query) {
        if (query.completed("DISCARD ALL")) {
            actual = Parameters.NONE;
            matching = baseline.size() == 0 ? Parameters.NONE : null;
            tainted = false;
            misjudged = false;
            lastClient = NOBODY;
        } else if (query.isSimple() && (query.completed("RESET") || query.completed("SET"))) {
            matching = null;
            tainted = true;
            lastClient = NOBODY;
        }
    }

    boolean searchTempSchema() {
        String path = actual.get("search_path");
        return path != null && LoginRequest.lowerCase(path).contains("pg_temp");
    }
}
