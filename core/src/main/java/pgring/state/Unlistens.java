package pgring.state;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgring.sql.Effect;
import pgring.sql.Verdict;

/** The channels of the shared connection that a client has given up on its own server, where UNLISTEN cannot reach them. */
public final class Unlistens {
    /** A ROLLBACK TO a later one takes back every UNLISTEN of its transaction. */
    private static final int MAX_SAVEPOINTS = 1024;

    /** Changes that count once their transaction commits. */
    private static final class Changes {
        /** For each channel, how many of the savepoints were there before it. */
        final Map<String, Integer> tentative = new HashMap<>();

        final Set<String> committed = new HashSet<>();

        void end(boolean commits) {
            if (commits) {
                committed.addAll(tentative.keySet());
            }
            tentative.clear();
        }
    }

    private final Changes givenUp = new Changes();

    /** Shared channels to which the server listens too, so that it shows which of them a routine gives up. */
    private final Changes mirrored = new Changes();

    /** The channels that a mirror has been sent for, whether or not that has taken effect. */
    private final Set<String> mirrorsSent = new HashSet<>();

    /** Only those that were made since {@link #sent}. Any other is older than every change. */
    private final List<String> savepoints = new ArrayList<>();

    /** An UNLISTEN or a mirror has been sent since the session was last known. */
    private boolean sent;

    private boolean failed;

    public void reset() {
        if (sent || haveCommitted() || !givenUp.tentative.isEmpty()) {
            for (Changes changes : List.of(givenUp, mirrored)) {
                changes.tentative.clear();
                changes.committed.clear();
            }
            mirrorsSent.clear();
            savepoints.clear();
        }
        sent = false;
        failed = false;
    }

    /** Whether the savepoints of this text matter. */
    public boolean needSavepointsOf(Verdict verdict, ClientState client) {
        return sent
                || (verdict.has(Effect.RELEASE | Effect.ONLY_ENDS_TRANSACTION)
                        && !client.sharedChannels().isEmpty());
    }

    public void onRun(Verdict verdict, ClientState client) {
        sent |= !client.sharedChannels().isEmpty() && (!verdict.unlistened().isEmpty() || verdict.discardsAll());
    }

    /** An UNLISTEN has run. The empty name stands for all channels. */
    public void onUnlistened(String channel, ClientState client) {
        failed = false;
        meantBy(channel, client).forEach(each -> givenUp.tentative.putIfAbsent(each, savepoints.size()));
    }

    /** The client's shared channels that no UNLISTEN has given up so far. */
    public Set<String> untouchedOf(ClientState client) {
        return untouchedAt(savepoints.size(), client);
    }

    /** The same after a ROLLBACK TO this savepoint. */
    public Set<String> untouchedAt(String savepoint, ClientState client) {
        return untouchedAt(savepoints.lastIndexOf(savepoint), client);
    }

    private Set<String> untouchedAt(int depth, ClientState client) {
        Set<String> untouched = remainingOf(client);
        untouched.removeIf(channel -> givenUp.tentative.getOrDefault(channel, Integer.MAX_VALUE) <= depth);
        return untouched;
    }

    public void onMirrorSent(Set<String> channels) {
        sent = true;
        mirrorsSent.addAll(channels);
    }

    public void onMirrored(Set<String> channels) {
        failed = false;
        channels.forEach(channel -> mirrored.tentative.putIfAbsent(channel, savepoints.size()));
    }

    public boolean areMirrored() {
        return !mirrored.tentative.isEmpty() || !mirrored.committed.isEmpty();
    }

    /** Whether a mirror has committed, so that no ROLLBACK takes it back. */
    public boolean haveLastingMirror() {
        return !mirrored.committed.isEmpty();
    }

    /** Whether there is a mirror that a ROLLBACK TO this savepoint would leave. */
    public boolean mirrorOutlives(String savepoint) {
        int index = savepoints.lastIndexOf(savepoint);
        return mirrored.tentative.values().stream().anyMatch(depth -> depth <= index);
    }

    public boolean hasFailed() {
        return failed;
    }

    public void onSavepoint(@Nullable String name) {
        if (sent && name != null && savepoints.size() < MAX_SAVEPOINTS) {
            savepoints.add(name);
        }
    }

    public void onRelease(@Nullable String name) {
        if (sent) {
            int left = Math.max(savepoints.lastIndexOf(name), 0);
            savepoints.subList(left, savepoints.size()).clear();
            givenUp.tentative.replaceAll((_, depth) -> Math.min(depth, left));
            mirrored.tentative.replaceAll((_, depth) -> Math.min(depth, left));
        }
    }

    /** The transaction can only go on after a ROLLBACK TO. */
    public void onError() {
        failed = true;
    }

    /** The transaction has ended, and has committed unless it had failed. */
    public void commit() {
        if (!givenUp.tentative.isEmpty() || !mirrored.tentative.isEmpty()) {
            givenUp.end(!failed);
            mirrored.end(!failed);
        }
        savepoints.clear();
        failed = false;
    }

    /** To this savepoint, or with null to the start. */
    public void rollBack(@Nullable String savepoint) {
        if (sent) {
            int index = savepoints.lastIndexOf(savepoint);
            savepoints.subList(index + 1, savepoints.size()).clear();
            givenUp.tentative.values().removeIf(depth -> depth > index);
            mirrored.tentative.values().removeIf(depth -> depth > index);
        }
        failed = false;
    }

    public boolean areUnderWay() {
        return sent;
    }

    /** Whether the statements that have been answered may have given up any shared channel. */
    public boolean mayHaveTouchedAny() {
        return haveCommitted() || !givenUp.tentative.isEmpty() || !mirrorsSent.isEmpty();
    }

    public boolean haveCommitted() {
        return !givenUp.committed.isEmpty();
    }

    /** Takes the channels to which the server listens, and returns those that it has only as a mirror. */
    public Set<String> compareWith(Set<String> listened) {
        givenUp.committed.addAll(mirrored.committed);
        // Any UNLISTEN of one of these was followed by a LISTEN, and must leave no gap.
        givenUp.committed.removeAll(listened);
        return listened.stream().filter(mirrorsSent::contains).collect(Collectors.toSet());
    }

    /** The client's shared channels without those that it has given up. */
    public Set<String> remainingOf(ClientState client) {
        Set<String> remaining = new HashSet<>(client.sharedChannels());
        remaining.removeAll(givenUp.committed);
        return remaining;
    }

    private static Set<String> meantBy(String channel, ClientState client) {
        if (channel.isEmpty()) {
            return client.sharedChannels();
        }
        return client.sharedChannels().contains(channel) ? Set.of(channel) : Set.of();
    }
}
