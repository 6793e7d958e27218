package pgring.login;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;
import pgring.config.AuthRule;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.Key;
import pgring.startup.LoginRequest;

/**
 * What a client asks for, and the rule that applies to it, under the configuration in force when it asked.
 *
 * @param database null for the console and for a name that is not configured
 */
record Attempt(
        Caller caller,
        Config config,
        LoginRequest request,
        @Nullable DatabaseConfig database,
        AuthRule rule) {
    static Attempt of(Caller caller, LoginRequest request) {
        Config config = caller.context.config();
        AuthRule rule = config.authRule(
                request.database(),
                request.user(),
                hostOf(caller.name.address()),
                caller.link.tls() != null,
                "true".equals(request.replication()));
        return new Attempt(caller, config, request, config.database(request.database()), rule);
    }

    String user() {
        return request.user();
    }

    /** As a PROXY header gave it, if there was one. Null on the Unix socket. */
    @Nullable
    InetAddress address() {
        return hostOf(caller.name.address());
    }

    String setting(Key<String> key) {
        return database == null ? config.get(key) : config.get(key, database);
    }

    /** Whether the rule lets somebody who has proved this name log in as the user. */
    boolean permits(@Nullable String provenName) {
        return provenName != null && config.permits(rule, provenName, user());
    }

    /** Whether what the client sends crosses no network in clear. Behind a balancer there are two hops to judge. */
    boolean isPrivate() {
        return caller.link.tls() != null
                || (isLocal(address()) && isLocal(hostOf(caller.link.socket().remoteAddress())));
    }

    private static boolean isLocal(@Nullable InetAddress address) {
        return address == null || address.isLoopbackAddress();
    }

    private static @Nullable InetAddress hostOf(SocketAddress address) {
        return address instanceof InetSocketAddress inet ? inet.getAddress() : null;
    }
}
