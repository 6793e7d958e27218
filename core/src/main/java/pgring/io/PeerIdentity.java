package pgring.io;

/**
 * The operating system account behind a Unix socket.
 *
 * @param ownsThisProcess whether pgring runs under the same account
 */
public record PeerIdentity(String userName, boolean ownsThisProcess) {}
