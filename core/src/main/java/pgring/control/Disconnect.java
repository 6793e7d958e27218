package pgring.control;

import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;

/**
 * The latest of the connections that closed alike: on one side, in one pool, from one application and for one reason.
 *
 * @param side C for a client and S for a server
 * @param sql the normalised statement that a client with a server was running, or had run last
 * @param count how many there were
 */
public record Disconnect(
        char side,
        long id,
        @Nullable String database,
        @Nullable String user,
        SocketAddress address,
        String application,
        String reason,
        @Nullable String sql,
        long epochMs,
        long ageNs,
        long count) {
    /** What makes two alike. */
    public record Kind(
            char side, @Nullable String database, @Nullable String user, String application, String reason) {}

    public Kind kind() {
        return new Kind(side, database, user, application, reason);
    }

    public Disconnect plus(Disconnect other) {
        return other.epochMs >= epochMs ? other.counting(count + other.count) : counting(count + other.count);
    }

    private Disconnect counting(long total) {
        return new Disconnect(side, id, database, user, address, application, reason, sql, epochMs, ageNs, total);
    }
}
