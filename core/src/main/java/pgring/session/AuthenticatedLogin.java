package pgring.session;

import java.net.SocketAddress;
import pgring.context.ConnectionName;
import pgring.startup.LoginRequest;
import pgring.transport.Link;

/**
 * A client that has proved who it is.
 *
 * @param name its id, database, user and address
 * @param ownUnixAccount whether it is the console's user on the Unix socket, under this process's account
 */
public record AuthenticatedLogin(
        Link link,
        ConnectionName name,
        SocketAddress localAddress,
        LoginRequest request,
        long bornNs,
        boolean ownUnixAccount) {}
