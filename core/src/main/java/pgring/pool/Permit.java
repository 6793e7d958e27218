package pgring.pool;

import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.config.Endpoint;

/** The right to one backend. It lasts from before the connect until that backend is really gone. */
public final class Permit {
    /** Who asked for a dedicated connection. */
    public interface Applicant {
        /** Called on the asking shard. An applicant that no longer needs the permit returns it. */
        void onPermit(@Nullable Permit permit);

        /** Any thread may ask. */
        boolean hasGivenUp();

        /** Whether it must be refused the last place under a cap, which is kept for pooled servers. Any thread may ask. */
        boolean leavesRoom();
    }

    private final Pool pool;
    private final boolean dedicated;
    private final List<Endpoint> hosts;
    private volatile boolean revoked;

    /** These, and the methods that use them, are for the conductor's thread only. */
    private long grantedNs;

    private boolean loggingIn;
    private boolean ageing;
    private List<Endpoint> countedAt;

    /** The backend may be on any of these hosts, and on no other. */
    public Permit(Pool pool, boolean dedicated, List<Endpoint> hosts) {
        this.pool = pool;
        this.dedicated = dedicated;
        this.hosts = hosts;
        countedAt = hosts;
    }

    public List<Endpoint> hosts() {
        return hosts;
    }

    public Pool pool() {
        return pool;
    }

    /** Whether it counts against the database's, user's and host's caps only, and not against the pool's size. */
    public boolean isDedicated() {
        return dedicated;
    }

    /** Asks the holder to close its connection. */
    public void revoke() {
        revoked = true;
    }

    public boolean isRevoked() {
        return revoked;
    }

    public void onLoginBegun(long nowNs) {
        grantedNs = nowNs;
        loggingIn = true;
    }

    public long grantedNs() {
        return grantedNs;
    }

    /** Returns true once, if a login had begun. */
    public boolean tryEndLogin() {
        boolean was = loggingIn;
        loggingIn = false;
        return was;
    }

    /** The hosts whose caps it counts against: all that it may reach, until its login has reached one. */
    public List<Endpoint> countedAt() {
        return countedAt;
    }

    public void countAt(Endpoint reached) {
        countedAt = List.of(reached);
    }

    /** Its server has asked for a replacement. */
    public void onAgeing() {
        ageing = true;
    }

    public boolean isAgeing() {
        return ageing;
    }

    public void giveBack() {
        pool.post().conductor().post(new ConductorMessage.PermitReturned(this));
    }
}
