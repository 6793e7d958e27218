package pgring.session;

import pgring.config.Config;
import pgring.config.Keys;
import pgring.pool.Pool;
import pgring.protocol.Exchange;
import pgring.protocol.Parameters;
import pgring.server.ServerConnection;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** Decides whether a loan outlasts a transaction: by the pool's mode, by pins, and by who else is waiting. */
final class Tenancy {
    /** How long a client that never stops pipelining may keep a server that is wanted elsewhere. */
    private static final long TURN_NS = 10_000_000;

    private Parameters toldBefore = Parameters.NONE;
    private int pins;
    private boolean turnOver;

    /** The SQL that clears up after this client, or none. */
    static String resetQuery(PooledClient client) {
        Config config = client.sessions.context.config();
        boolean resets = !client.session.rules().sharesServers() || config.get(Keys.SERVER_RESET_QUERY_ALWAYS);
        return resets ? config.get(Keys.SERVER_RESET_QUERY) : "";
    }

    /** Ends a loan that goes on between transactions, if its server or the process must go. */
    static void reviewAtRest(PooledClient client, ServerConnection server) {
        boolean hurried = client.sessions.context.config().get(Keys.SERVER_FAST_CLOSE);
        String outdated = hurried ? server.outdated() : null;
        if (outdated != null) {
            server.kill(PgError.fatal(SqlState.ADMIN_SHUTDOWN, outdated));
        } else if (client.sessions.registry.isLastCall()) {
            client.review();
        }
    }

    void begin(PooledClient client) {
        toldBefore = client.session.told();
        pins = 0;
        turnOver = false;
    }

    boolean isPinned() {
        return pins != 0;
    }

    /** A transaction has ended, and the next is already on its way to the same server. */
    void onOverlap(PooledClient client, ServerConnection server, long heldNs) {
        if (!turnOver
                && heldNs >= TURN_NS
                && pins == 0
                && client.session.rules().sharesServers()) {
            server.acceptEviction();
            Pool pool = server.pool();
            turnOver =
                    pool.load() > pool.liveServers() || server.isDueToClose() || client.sessions.registry.isLastCall();
        }
    }

    /** Once its turn is over, a client's next batch waits for the answers to the earlier ones, so that the loan can end. */
    boolean holdsBack(Exchange exchange) {
        return turnOver && exchange.owesClient() && exchange.canFinishAlone();
    }

    /** The transaction's changes are known. Returns whether the client keeps its server. */
    boolean endTransaction(PooledClient client) {
        boolean shares = client.session.rules().sharesServers();
        int newPins = shares ? client.session.pins() & ~pins : 0;
        pins = shares ? client.session.pins() : 0;
        turnOver = false;
        if (newPins != 0) {
            Pins.onPinned(client, newPins);
        }
        if (!toldBefore.equals(client.session.told())) {
            toldBefore = client.session.told();
            client.onParametersChanged();
        }
        return !shares || pins != 0;
    }
}
