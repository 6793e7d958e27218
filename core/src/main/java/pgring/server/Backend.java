package pgring.server;

import java.net.SocketAddress;
import org.jspecify.annotations.Nullable;
import pgring.config.DatabaseConfig;
import pgring.config.Endpoint;
import pgring.startup.CancelKey;
import pgring.transport.Link;
import pgring.wire.Parameters;

/**
 * A server that has just logged in.
 *
 * @param key null if the server granted none
 */
record Backend(
        long id,
        Link link,
        DatabaseConfig database,
        Endpoint endpoint,
        SocketAddress address,
        @Nullable CancelKey key,
        Parameters reported,
        ServerProfile profile) {}
