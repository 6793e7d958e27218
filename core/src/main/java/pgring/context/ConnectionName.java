package pgring.context;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;
import pgring.config.Keys;
import pgring.control.Disconnect;
import pgring.io.AddressText;
import pgring.log.Log;
import pgring.metrics.Timeout;
import pgring.wire.PgError;

/**
 * How the log names a connection, in PgBouncer's format.
 *
 * @param side C for a client and S for a server
 */
public record ConnectionName(
        char side,
        long id,
        @Nullable String database,
        @Nullable String user,
        SocketAddress address) {
    /** Why a client closed that sent Terminate. */
    public static final String GOODBYE = "client close request";

    /** Starts the message of an error whose rest, from PostgreSQL, may quote the value of a client's SET. */
    public static final String CANNOT_RESTORE = "cannot restore the session's settings";

    /** The part of an error's message that the log and the views may show. */
    public static String shown(String reason) {
        return reason.startsWith(CANNOT_RESTORE) ? CANNOT_RESTORE : reason;
    }

    public void info(String event) {
        Log.info(this + " " + event);
    }

    public void warn(String event) {
        Log.warn(this + " " + event);
    }

    public void logClose(ShardContext context, String reason, long bornNs) {
        logClose(context, reason, bornNs, "", null);
    }

    /** Whatever is logged, it also remembers the disconnect and counts the timeout that the reason names. */
    public void logClose(ShardContext context, String message, long bornNs, String application, @Nullable String sql) {
        String reason = shown(message);
        if (!reason.equals(GOODBYE) || sql != null) {
            long epochMs = context.commons.clock.epochMs();
            context.disconnects.add(new Disconnect(
                    side, id, database, user, address, application, reason, sql, epochMs, context.nowNs() - bornNs, 1));
        }
        Timeout timeout = side == 'C' ? Timeout.ofClient(reason) : Timeout.ofServer(reason);
        if (timeout != null) {
            context.counters.onTimeout(timeout);
        }
        if (context.config().get(Keys.LOG_DISCONNECTIONS) && Log.enabled(Log.Level.INFO)) {
            info("closing because: " + reason + " (age=" + NANOSECONDS.toSeconds(context.nowNs() - bornNs) + "s)");
        }
    }

    public void logError(ShardContext context, PgError error) {
        if (context.config().get(Keys.LOG_POOLER_ERRORS)) {
            warn("pooler error: " + shown(error.message()));
        }
    }

    @Override
    public String toString() {
        return side + "-0x" + Long.toHexString(id) + ": " + requireNonNullElse(database, "(nodb)") + "/"
                + requireNonNullElse(user, "(nouser)") + "@" + AddressText.of(address);
    }
}
