package pgring.context;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.SequencedMap;
import pgring.control.Disconnect;

/** One shard's latest disconnects. Those that are alike share an entry, so that a flood of one kind hides no other. */
public final class Disconnects {
    public static final int MAX_KEPT = 100;

    private final SequencedMap<Disconnect.Kind, Disconnect> latest = new LinkedHashMap<>();

    void add(Disconnect disconnect) {
        Disconnect.Kind kind = disconnect.kind();
        Disconnect earlier = latest.remove(kind);
        latest.put(kind, earlier == null ? disconnect : earlier.plus(disconnect));
        if (latest.size() > MAX_KEPT) {
            latest.pollFirstEntry();
        }
    }

    public List<Disconnect> all() {
        return List.copyOf(latest.values());
    }
}
