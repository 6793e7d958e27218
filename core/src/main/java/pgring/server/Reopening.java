package pgring.server;

import pgring.pool.ConductorMessage;
import pgring.pool.Pool;
import pgring.pool.ShardPool;
import pgring.pool.Ticket;
import pgring.wire.Parameters;
import pgring.wire.PgError;

/** Puts a backend with other startup parameters in the place of one that has closed: on its host, and under its permit. */
final class Reopening implements Opening.Outcome {
    private final Servers servers;
    private final ServerConnection old;
    private final Parameters login;
    private final Ticket heir;
    private final ShardPool home;
    private boolean lostItsPlace;

    /** The ticket's next request waits for the new server. */
    Reopening(Servers servers, ServerConnection old, Parameters login, Ticket heir) {
        this.servers = servers;
        this.old = old;
        this.login = login;
        this.heir = heir;
        home = servers.context.pools.of(old.pool());
        home.expectFor(heir);
        if (old.session().settings().login().size() > 0) {
            servers.context.tellConductor(new ConductorMessage.Displaced(old.pool()));
        }
    }

    /** The old backend has gone. */
    void start() {
        Pool pool = old.pool();
        if (old.outdated() != null || pool.isPaused() || pool.isHandingOver()) {
            onFailed(Opening.OBSOLETE);
            old.permit().giveBack();
            return;
        }
        Credentials credentials = servers.secrets.credentialsFor(servers.context, pool);
        new Opening(servers, old.permit(), old.host(), login.toMap(), credentials, this).startInPlaceOf(old.profile());
    }

    @Override
    public void onOpened(ServerConnection server) {
        if (old.isChosenForWrites() && server.isReadOnly() && login.get(ServerConnection.READ_ONLY) == null) {
            server.retire(Retirement.DEMOTED);
            onFailed(Opening.OBSOLETE);
        } else {
            home.deliverTo(heir, server::joinPool);
        }
    }

    /** Another login has taken the old backend's place under PostgreSQL's limit. The client waits for the next server. */
    @Override
    public void onHostFull() {
        lostItsPlace = true;
    }

    /** The fault may lie in the client's parameters, so the rest of the pool hears nothing of it. */
    @Override
    public void onFailed(PgError error) {
        home.stopExpectingFor(heir, error.equals(Opening.OBSOLETE) || lostItsPlace ? null : error);
    }
}
