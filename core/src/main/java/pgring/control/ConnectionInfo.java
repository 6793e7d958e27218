package pgring.control;

import java.net.SocketAddress;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgring.metrics.PinReason;

/**
 * One client or server connection.
 *
 * @param id unique among clients and servers
 * @param database null before login
 * @param user the login name, null before login
 * @param replication none, logical or physical
 * @param requestEpochMs when its latest request began
 * @param waitNs how long it has been waiting for a server
 * @param activeNs how long it has been linked to its present peer
 * @param linkId the id of that peer, or 0
 * @param remotePid a server's backend pid, or 0
 * @param tls protocol and cipher, or empty
 * @param unsentBytes what the peer has yet to take
 * @param holding null unless it is a pooled client with a server
 */
public record ConnectionInfo(
        long id,
        int shard,
        ConnectionState state,
        @Nullable String database,
        @Nullable String user,
        String application,
        String replication,
        @Nullable SocketAddress remote,
        @Nullable SocketAddress local,
        long connectEpochMs,
        long requestEpochMs,
        long waitNs,
        long activeNs,
        boolean closeNeeded,
        long linkId,
        int remotePid,
        String tls,
        int preparedStatements,
        Set<PinReason> pins,
        long unsentBytes,
        @Nullable Holding holding) {}
