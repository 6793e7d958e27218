package pgring.server;

import java.util.Map;
import org.jspecify.annotations.Nullable;
import pgring.config.Endpoint;
import pgring.pool.ConductorMessage;
import pgring.pool.Permit;
import pgring.pool.Pool;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** Gets a server outside a pool's size, for one purpose. It still counts against the database's, user's and host's caps. */
public final class Dedicated implements Permit.Applicant, Opening.Outcome {
    /** At most one of these is called, and none after {@link #giveUp}. */
    public interface Outcome {
        /** The callee borrows the server, and retires it in the end. */
        void onServer(ServerConnection server);

        void onNoServer(PgError error);
    }

    private final Servers servers;
    private final Pool pool;
    private final @Nullable Endpoint host;
    private final Map<String, String> rawParameters;
    private final Outcome outcome;
    private @Nullable Credentials credentials;
    private @Nullable Permit granted;
    private boolean waits;
    private boolean leavesRoom;
    private volatile boolean givenUp;
    private boolean foundHostFull;

    /** The host may be null for whichever the pool would take. The caller must be keeping the pool alive. */
    public Dedicated(
            Servers servers, Pool pool, @Nullable Endpoint host, Map<String, String> rawParameters, Outcome outcome) {
        this.servers = servers;
        this.pool = pool;
        this.host = host;
        this.rawParameters = rawParameters;
        this.outcome = outcome;
    }

    /** Logs in with these rather than with the pool's. */
    Dedicated using(Credentials own) {
        credentials = own;
        return this;
    }

    /** Unless it waits, it fails at once where a cap is reached or the pool is paused. */
    public Dedicated apply(boolean isPatient) {
        waits = isPatient;
        servers.context.tellConductor(
                new ConductorMessage.WantDedicated(pool, host, servers.context.index, this, waits));
        return this;
    }

    /** It waits, but fails rather than leave pooled servers no room under a cap. The caller heeds {@link #mustGiveWay}. */
    public Dedicated applyLeavingRoom() {
        leavesRoom = true;
        return apply(true);
    }

    /** The same, without waiting. */
    public Dedicated tryLeavingRoom() {
        leavesRoom = true;
        return apply(false);
    }

    @Override
    public boolean leavesRoom() {
        return leavesRoom;
    }

    /** Whether clients need its server's place under a cap that has been lowered. */
    public boolean mustGiveWay() {
        return granted != null && granted.isRevoked();
    }

    /** The server has come from the previous process under this permit, so none is applied for. */
    public void inherit(Permit permit) {
        granted = permit;
    }

    public void giveUp() {
        givenUp = true;
    }

    @Override
    public boolean hasGivenUp() {
        return givenUp;
    }

    @Override
    public void onPermit(@Nullable Permit permit) {
        if (permit == null) {
            onFailed(PgError.error(SqlState.TOO_MANY_CONNECTIONS, "no more server connections allowed"));
        } else if (givenUp) {
            permit.giveBack();
        } else {
            granted = permit;
            new Opening(
                            servers,
                            permit,
                            host,
                            rawParameters,
                            credentials != null ? credentials : servers.secrets.credentialsFor(servers.context, pool),
                            this)
                    .start();
        }
    }

    @Override
    public void onOpened(ServerConnection server) {
        if (givenUp) {
            server.retire("no longer needed");
        } else {
            outcome.onServer(server);
        }
    }

    @Override
    public void onHostFull() {
        foundHostFull = true;
    }

    boolean foundHostFull() {
        return foundHostFull;
    }

    @Override
    public void onFailed(PgError error) {
        if (!givenUp && error.equals(Opening.OBSOLETE)) {
            // The attempt was aimed at a host that the pool has left meanwhile, which is no reason to do without.
            apply(waits);
        } else if (!givenUp) {
            outcome.onNoServer(error);
        }
    }
}
