package pgring.session;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.Consumer;
import org.agrona.collections.IntArrayList;
import org.jspecify.annotations.Nullable;
import pgring.handover.Fields;

/**
 * The clients that the old process of an upgrade still has, by pid. They only become fewer. Nobody accepts while they are
 * written down and read, so they are arrays rather than thousands of objects. Lock-free.
 */
final class ForeignClients {
    /** What a client counts against. */
    record Seat(String database, String user) {}

    /** Collects the old process's clients. */
    static final class Roster {
        private final Map<String, Map<String, IntArrayList>> byDatabaseAndUser = new LinkedHashMap<>();

        void add(int pid, String database, String user) {
            byDatabaseAndUser
                    .computeIfAbsent(database, _ -> new LinkedHashMap<>())
                    .computeIfAbsent(user, _ -> new IntArrayList())
                    .addInt(pid);
        }

        Fields toFields() {
            Fields record = new Fields();
            byDatabaseAndUser.forEach((database, byUser) -> byUser.forEach((user, pids) -> {
                ByteBuffer bytes = ByteBuffer.allocate(pids.size() * Integer.BYTES);
                bytes.asIntBuffer().put(pids.toIntArray());
                record.put(
                        "seat",
                        new Fields().put("database", database).put("user", user).put("pids", bytes.array()));
            }));
            return record;
        }
    }

    static final ForeignClients NONE = new ForeignClients(new Fields(), (_, _) -> {});

    interface Counter {
        void add(Seat seat, int clients);
    }

    /** Sorted. Each has a pid in its upper half, and the index of its seat in the lower. */
    private final long[] entries;

    /** Beside {@link #entries}, and null for a client that has gone. */
    private final AtomicReferenceArray<@Nullable Seat> present;

    /** Reads a {@link Roster}, and has each seat's clients counted. */
    ForeignClients(Fields roster, Counter counter) {
        List<Fields> records = roster.allNested("seat");
        List<Seat> seats = new ArrayList<>();
        entries = new long
                [records.stream()
                        .mapToInt(each -> each.bytes("pids").length / Integer.BYTES)
                        .sum()];
        int filled = 0;
        for (Fields record : records) {
            int[] pids = new int[record.bytes("pids").length / Integer.BYTES];
            ByteBuffer.wrap(record.bytes("pids")).asIntBuffer().get(pids);
            for (int pid : pids) {
                entries[filled++] = (long) pid << Integer.SIZE | seats.size();
            }
            seats.add(new Seat(record.text("database"), record.text("user")));
            counter.add(seats.getLast(), pids.length);
        }
        Arrays.sort(entries);
        @Nullable Seat[] each = new Seat[entries.length];
        Arrays.setAll(each, i -> seats.get((int) entries[i]));
        present = new AtomicReferenceArray<>(each);
    }

    boolean has(int pid) {
        int index = indexOf(pid);
        return index >= 0 && present.get(index) != null;
    }

    /** Null if it has no such client. */
    @Nullable
    Seat remove(int pid) {
        int index = indexOf(pid);
        return index < 0 ? null : present.getAndSet(index, null);
    }

    void removeAll(Consumer<Seat> onRemoved) {
        for (int i = 0; i < entries.length; i++) {
            Seat seat = present.getAndSet(i, null);
            if (seat != null) {
                onRemoved.accept(seat);
            }
        }
    }

    private int indexOf(int pid) {
        int found = Arrays.binarySearch(entries, (long) pid << Integer.SIZE);
        int index = found >= 0 ? found : -found - 1;
        return index < entries.length && (int) (entries[index] >> Integer.SIZE) == pid ? index : -1;
    }
}
