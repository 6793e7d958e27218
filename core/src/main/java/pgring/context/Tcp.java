package pgring.context;

import pgring.config.Config;
import pgring.config.Keys;
import pgring.io.SocketOptions;

/** The options of client and server sockets alike. */
public final class Tcp {
    private Tcp() {}

    public static SocketOptions options(Config config) {
        return new SocketOptions(
                config.get(Keys.TCP_KEEPALIVE),
                config.get(Keys.TCP_KEEPIDLE),
                config.get(Keys.TCP_KEEPINTVL),
                config.get(Keys.TCP_KEEPCNT),
                config.get(Keys.TCP_USER_TIMEOUT),
                config.get(Keys.TCP_SOCKET_BUFFER));
    }
}
