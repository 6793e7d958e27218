package pgring.server;

/**
 * Bounds how many servers one request may try. When a host goes down, a request can be handed one dying server after another,
 * so those that were open at its first loss do not count.
 */
public final class LostServers {
    private static final int MAX_TRIES = 3;

    private int count;
    private long firstLossNs;

    /** Notes the loss, and returns whether the request may ask for another server. */
    public boolean mayTryAnother(ServerConnection lost) {
        if (count == 0) {
            firstLossNs = lost.context().nowNs();
        }
        if (count == 0 || lost.bornNs() >= firstLossNs || !lost.wasLostToItsHost()) {
            count++;
        }
        return count < MAX_TRIES;
    }
}
