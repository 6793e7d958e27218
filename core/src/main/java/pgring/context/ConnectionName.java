package pgring.context;

import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Comparator;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgring.config.Keys;
import pgring.log.Log;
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
    private static final Pattern ZERO_GROUPS = Pattern.compile("(?:^|:)(0(?::0)+)(?::|$|(?=%))");

    public void info(String event) {
        Log.info(this + " " + event);
    }

    public void warn(String event) {
        Log.warn(this + " " + event);
    }

    public void logClose(ShardContext context, String reason, long bornNs) {
        if (context.config().get(Keys.LOG_DISCONNECTIONS) && Log.enabled(Log.Level.INFO)) {
            info("closing because: " + reason + " (age=" + NANOSECONDS.toSeconds(context.nowNs() - bornNs) + "s)");
        }
    }

    public void logError(ShardContext context, PgError error) {
        if (context.config().get(Keys.LOG_POOLER_ERRORS)) {
            warn("pooler error: " + error.message());
        }
    }

    public static String text(SocketAddress address) {
        if (address instanceof InetSocketAddress inet) {
            String host = text(inet.getAddress());
            return (inet.getAddress() instanceof Inet6Address ? "[" + host + "]" : host) + ":" + inet.getPort();
        }
        return "unix";
    }

    /** As PostgreSQL writes it: the longest run of zero groups in an IPv6 address becomes "::". */
    public static String text(InetAddress address) {
        String full = address.getHostAddress();
        return ZERO_GROUPS
                .matcher(full)
                .results()
                .max(Comparator.comparingInt(run -> run.group(1).length()))
                .map(run -> full.substring(0, run.start()) + "::" + full.substring(run.end()))
                .orElse(full);
    }

    @Override
    public String toString() {
        return side + "-0x" + Long.toHexString(id) + ": " + requireNonNullElse(database, "(nodb)") + "/"
                + requireNonNullElse(user, "(nouser)") + "@" + text(address);
    }
}
