package pgring.metrics;

/** What one shard has done outside any pool. Only that shard calls it, and counting allocates nothing. */
public final class ShardCounters {
    private long turns;
    private long busyNs;
    private long accepted;
    private long loginFailures;
    private long cancels;
    private long clientHandOvers;
    private long serverHandOvers;

    /** The event loop went round once, and spent this long on other things than waiting for events. */
    public void onTurn(long workNs) {
        turns++;
        busyNs += workNs;
    }

    public void onAccepted() {
        accepted++;
    }

    public void onLoginFailure() {
        loginFailures++;
    }

    public void onCancelRequest() {
        cancels++;
    }

    /** A client left for another shard. */
    public void onClientHandOver() {
        clientHandOvers++;
    }

    /** A server was lent to another shard. */
    public void onServerHandOver() {
        serverHandOvers++;
    }

    /** A copy that any thread may read. */
    public ShardStats snapshot() {
        return new ShardStats(turns, busyNs, accepted, loginFailures, cancels, clientHandOvers, serverHandOvers);
    }
}
