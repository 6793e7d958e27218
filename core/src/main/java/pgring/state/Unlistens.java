package pgring.state;

import java.util.HashSet;
import java.util.Set;
import pgring.sql.Verdict;

/** The channels of the shared connection that a client has given up on its own server, where UNLISTEN cannot reach them. */
public final class Unlistens {
    /** In the open transaction, and in committed ones. */
    private final Set<String> tentative = new HashSet<>();

    private final Set<String> committed = new HashSet<>();

    /** An UNLISTEN has been sent since the session was last known. */
    private boolean sent;

    public void reset() {
        sent = false;
        tentative.clear();
        committed.clear();
    }

    public void onRun(Verdict verdict, ClientState client) {
        sent |= !verdict.unlistened().isEmpty() && !client.sharedChannels().isEmpty();
    }

    /** An UNLISTEN has run. The empty name stands for all channels. */
    public void onUnlistened(String channel, ClientState client) {
        if (channel.isEmpty()) {
            tentative.addAll(client.sharedChannels());
        } else if (client.sharedChannels().contains(channel)) {
            tentative.add(channel);
        }
    }

    public void commit() {
        if (!tentative.isEmpty()) {
            committed.addAll(tentative);
            tentative.clear();
        }
    }

    public void rollBack() {
        tentative.clear();
    }

    public boolean areUnderWay() {
        return sent;
    }

    public boolean haveCommitted() {
        return !committed.isEmpty();
    }

    /** The server listens to these, so any UNLISTEN of one was followed by a LISTEN, and must leave no gap. */
    public void keep(Set<String> channels) {
        committed.removeAll(channels);
    }

    /** The client's shared channels without those that it has given up. */
    public Set<String> remainingOf(ClientState client) {
        Set<String> remaining = new HashSet<>(client.sharedChannels());
        remaining.removeAll(committed);
        return remaining;
    }
}
