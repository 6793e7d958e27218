package pgring.server;

import org.jspecify.annotations.Nullable;
import pgring.context.ShardContext;
import pgring.handover.Fields;
import pgring.pool.LoginProfile;
import pgring.pool.LoginState;
import pgring.pool.Pool;
import pgring.state.ClientState;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/**
 * What one client logged in as, and so which servers may serve it. A client that was let in while no server was free for a
 * check runs nothing until there has been one.
 */
public final class ClientIdentity {
    /** What a client may do with the server that its pool has offered. */
    public sealed interface Ruling {}

    /** It may use the server. */
    public record Use() implements Ruling {}

    /** The server has been closed or put to other use, and the client asks for another, perhaps not of a replica. */
    public record AskAgain(boolean ofPrimary) implements Ruling {}

    /** The server has gone back to its pool, and the client must end. */
    public record Refuse(PgError error) implements Ruling {}

    /** How long a change that did not pass through pgring may go unnoticed. */
    static final long MAX_AGE_NS = 1_000_000_000L;

    private static final Use USE = new Use();
    private static final AskAgain ASK_AGAIN = new AskAgain(false);
    private static final AskAgain ASK_PRIMARY = new AskAgain(true);
    private static final PgError OTHER_ROLE =
            PgError.fatal(SqlState.ADMIN_SHUTDOWN, "terminating connection because its role was renamed or dropped");

    /** A check that began earlier says nothing about this login. */
    private final long notBeforeNs;

    private @Nullable LoginProfile profile;
    private boolean checked;

    /** For a client that has just proved who it is. */
    public ClientIdentity(ShardContext context) {
        notBeforeNs = Math.max(context.nowNs() - MAX_AGE_NS, context.commons.catalog.loginChangeNs());
    }

    /** For the process that takes over. */
    public Fields toFields(Servers servers) {
        Fields record = new Fields().put("checked", checked);
        return profile == null ? record : record.put("profile", servers.profiles.write(profile));
    }

    public void resume(Servers servers, Fields record) {
        checked = record.flag("checked");
        profile = record.has("profile") ? servers.profiles.read(record.bytes("profile")) : null;
    }

    /** Has the pool checked if that is due, and goes on once there is an answer or none is to be had soon. */
    public void awaitCheck(Servers servers, Pool pool, Runnable then) {
        LoginCheck.await(servers, pool, notBeforeNs, then);
    }

    /** Why PostgreSQL would refuse this login, if that is known. */
    public @Nullable PgError refusal(Pool pool) {
        LoginState.Known known = pool.logins().known();
        return known.isCheckedSince(notBeforeNs) ? known.refusal() : null;
    }

    /** The client has been told that it is logged in, so from now on it has a role. */
    public void onWelcomed(Pool pool) {
        if (!checked) {
            LoginState.Known known = pool.logins().known();
            profile = known.latest();
            checked = known.isCheckedSince(notBeforeNs) && known.refusal() == null;
            if (!checked) {
                pool.logins().wantCheckSince(notBeforeNs);
            }
        }
    }

    /** Whether {@link #judge} would let it use the server, and change nothing. */
    public boolean mayShare(ServerConnection server) {
        return checked && profile != null && profile.isSameAs(server.profile().profile());
    }

    /** Decides on a server that the pool has just assigned. It allocates nothing unless something has changed. */
    public Ruling judge(ServerConnection server, ClientState session) {
        LoginState.Known known = server.pool().logins().known();
        ServerProfile offered = server.profile();
        if (offered.isSupersededIn(known)) {
            server.retire(Retirement.SUPERSEDED);
            return ASK_AGAIN;
        }
        LoginProfile theirs = offered.profile();
        if (checked && profile != null && profile.isSameAs(theirs)) {
            return USE;
        }
        if (!checked && !known.isCheckedSince(notBeforeNs)) {
            offered.check(server, () -> {});
            return ASK_AGAIN;
        }
        if (!checked && known.refusal() != null) {
            return refuse(server, known.refusal());
        }
        boolean onReplica = server.pool().replica() != null;
        if (profile != null && profile.hasOtherRoleThan(theirs)) {
            if (!onReplica) {
                return refuse(server, OTHER_ROLE);
            }
            server.retire("the replica has another role of this name");
            return ASK_PRIMARY;
        }
        Parameters kept = checked && profile != null ? profile.defaultsKeptUnder(theirs) : Parameters.NONE;
        if (kept.size() > 0) {
            server.session().settings().keepDefaults(session, kept);
        }
        if (profile == null || !onReplica || profile.isOfCluster(theirs)) {
            profile = theirs;
        }
        checked = true;
        return USE;
    }

    private static Refuse refuse(ServerConnection server, PgError error) {
        server.giveBackUnused();
        return new Refuse(error);
    }
}
