package pgring.io;

/** Options of a connected socket, where zero leaves the system's default. TCP_NODELAY is always on. */
public record SocketOptions(
        boolean keepAlive,
        int keepIdleSeconds,
        int keepIntervalSeconds,
        int keepCount,
        int userTimeoutMs,
        int bufferBytes) {
    public static final SocketOptions DEFAULTS = new SocketOptions(true, 0, 0, 0, 0, 0);
}
