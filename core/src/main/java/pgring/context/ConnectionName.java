package pgring.context;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;
import pgring.config.Keys;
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
    public void info(String event) {
        Log.info(this + " " + event);
    }

    public void warn(String event) {
        Log.warn(this + " " + event);
    }

    /** Also counts the timeout that the reason names, whatever is logged. */
    public void logClose(ShardContext context, String reason, long bornNs) {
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
            warn("pooler error: " + error.message());
        }
    }

    @Override
    public String toString() {
        return side + "-0x" + Long.toHexString(id) + ": " + requireNonNullElse(database, "(nodb)") + "/"
                + requireNonNullElse(user, "(nouser)") + "@" + AddressText.of(address);
    }
}
