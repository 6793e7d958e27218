package pgring.io;

/** Options of a listening socket, and of the sockets that it accepts. */
public record ListenOptions(int backlog, boolean reusePort, boolean deferAccept, SocketOptions accepted) {}
