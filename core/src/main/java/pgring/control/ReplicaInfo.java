package pgring.control;

/**
 * One replica of a database, as probes last saw it.
 *
 * @param state a keyword, which is {@link #HEALTHY} if it may take reads
 * @param lagNs how far behind the primary it is, or -1 if that is not known
 */
public record ReplicaInfo(String database, String host, int port, String state, long lagNs, int activeServers) {
    public static final String HEALTHY = "healthy";
}
