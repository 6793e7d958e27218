package pgring.pool;

import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;

/** A limited count for each name, such as a database's clients. A name at zero takes no memory. Lock-free. */
public final class NamedCounts {
    private final ConcurrentSkipListMap<String, Integer> counts = new ConcurrentSkipListMap<>();

    /** Adds one unless the limit is reached. A limit of 0 is none. */
    public boolean tryAdd(String name, int limit) {
        while (true) {
            Integer seen = counts.putIfAbsent(name, 1);
            if (seen != null && limit > 0 && seen >= limit) {
                return false;
            }
            if (seen == null || counts.replace(name, seen, seen + 1)) {
                return true;
            }
        }
    }

    /** Whatever the limit. */
    public void add(String name, int count) {
        counts.merge(name, count, Integer::sum);
    }

    public void remove(String name) {
        counts.computeIfPresent(name, (_, count) -> count == 1 ? null : count - 1);
    }

    public int get(String name) {
        return counts.getOrDefault(name, 0);
    }

    public Map<String, Integer> toMap() {
        return new TreeMap<>(counts);
    }
}
