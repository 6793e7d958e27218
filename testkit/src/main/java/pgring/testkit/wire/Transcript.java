package pgring.testkit.wire;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;

/** What one or more clients received, in a form that can be compared between a direct and a pooled connection. */
public final class Transcript {
    private static final int CONTEXT_LINES = 8;

    private final List<String> comparable = new ArrayList<>();
    private final List<String> readable = new ArrayList<>();

    /** Adds an observation of the test's own. */
    public synchronized void note(String line) {
        comparable.add(line);
        readable.add(line);
    }

    synchronized void add(Message message) {
        comparable.add(message.comparable());
        readable.add(message.toString());
    }

    public synchronized List<String> lines() {
        return List.copyOf(comparable);
    }

    /** Describes the first place where this transcript departs from the expected one, if there is one. */
    public Optional<String> differenceFrom(Transcript expected) {
        int at = Arrays.mismatch(expected.lines().toArray(), lines().toArray());
        if (at < 0) {
            return Optional.empty();
        }
        return Optional.of("reply " + at + " differs. After\n" + excerpt(at - CONTEXT_LINES, at) + "expected\n"
                + expected.excerpt(at, at + CONTEXT_LINES) + "but got\n" + excerpt(at, at + CONTEXT_LINES));
    }

    @Override
    public String toString() {
        return excerpt(0, Integer.MAX_VALUE);
    }

    private synchronized String excerpt(int from, int to) {
        List<String> part = readable.subList(Math.max(0, from), Math.min(to, readable.size()));
        return (part.isEmpty() ? "(nothing)" : String.join("\n", part)).indent(4);
    }
}
