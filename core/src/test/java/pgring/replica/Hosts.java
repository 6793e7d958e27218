package pgring.replica;

/** Answers to probes. Times are in seconds. */
final class Hosts {
    static final long SECOND_NS = 1_000_000_000L;

    private Hosts() {}

    /** A primary on the first timeline that has flushed all it wrote, with one commit for each byte. */
    static HostStatus primary(long second, long position) {
        return new HostStatus(second * SECOND_NS, false, true, "one", 1, position, position, position, 0);
    }

    static HostStatus primary(String cluster, long timeline, boolean writable) {
        return new HostStatus(SECOND_NS, false, writable, cluster, timeline, 1, 1, 1, 0);
    }

    static HostStatus standby(long second, long position) {
        return standby(second, position, 0);
    }

    static HostStatus standby(long second, long position, long horizon) {
        return new HostStatus(second * SECOND_NS, true, false, "one", 1, position, 0, horizon, 0);
    }
}
