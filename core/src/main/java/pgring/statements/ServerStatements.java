package pgring.statements;

import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgring.handover.Fields;
import pgring.pipeline.Consequence;
import pgring.pipeline.Requests;
import pgring.wire.Parameters;
import pgring.wire.PgError;

/** The statements that one server holds for its clients: a cache in order of use. */
public final class ServerStatements {

    private static final long MAX_BYTES = 64L << 20;

    /** A copy keeps the settings that it was parsed under alive, long after their client has gone. */
    private static final int MAX_CONTEXT_BYTES = 1 << 20;

    private static final int COPY_BYTES = 200;

    private final LinkedHashMap<Key, ServerCopy> copies = new LinkedHashMap<>(16, 0.75f, true);
    private final Key probe = new Key(Statement.EMPTY.handle, Parameters.NONE);

    /** How many copies have each context. */
    private final IdentityHashMap<Object, Integer> contexts = new IdentityHashMap<>(2);

    /** Names that the server may still hold though the cache has let them go. */
    private final ArrayDeque<byte[]> unclosed = new ArrayDeque<>();

    private final Consequence<byte[]> closeAgain = new Consequence<>() {
        @Override
        public void undo(byte[] name, @Nullable PgError error) {
            closeLater(name);
        }
    };

    private long bytes;
    private long contextBytes;
    private long serial;

    public int count() {
        return copies.size();
    }

    /** About the memory that the cache takes in pgring. */
    public long footprint() {
        return (long) COPY_BYTES * copies.size() + contextBytes;
    }

    @Nullable
    ServerCopy find(Statement statement, Object context) {
        probe.statement = statement.handle;
        probe.context = context;
        return copies.get(probe);
    }

    /** Adds a copy under a new name. The one it replaces, and those it pushes out, then await their Close. */
    ServerCopy add(Statement statement, Object context, int limit) {
        ServerCopy replaced = find(statement, context);
        if (replaced != null) {
            evict(replaced);
        }
        while (!copies.isEmpty()
                && (copies.size() >= limit
                        || bytes + statement.bytes.length > MAX_BYTES
                        || (contextBytes > MAX_CONTEXT_BYTES && !contexts.containsKey(context)))) {
            evict(copies.sequencedValues().getFirst());
        }
        ServerCopy copy = new ServerCopy(Requests.reserved(Long.toString(++serial)), statement.handle, context);
        copies.put(new Key(statement.handle, context), copy);
        bytes += statement.bytes.length;
        if (contexts.merge(context, 1, Integer::sum) == 1) {
            contextBytes += footprintOf(context);
        }
        return copy;
    }

    /** Without those that the store has let go. */
    public Set<String> texts() {
        return copies.values().stream()
                .map(copy -> copy.statement.get())
                .filter(Objects::nonNull)
                .map(Statement::text)
                .collect(Collectors.toSet());
    }

    /** Drops a copy that the server does not hold. */
    void forget(ServerCopy copy) {
        if (copies.remove(new Key(copy.statement, copy.context), copy)) {
            bytes -= copy.statement.length;
            if (contexts.compute(copy.context, (_, count) -> count == 1 ? null : count - 1) == null) {
                contextBytes -= footprintOf(copy.context);
            }
        }
    }

    void closeLater(byte[] name) {
        // Each duplicate Parse leaves the same name, and any number of them may come before the next Close.
        if (!Arrays.equals(name, unclosed.peekLast())) {
            unclosed.add(name);
        }
    }

    byte @Nullable [] nextToClose() {
        return unclosed.poll();
    }

    /** Closes the copies that the cache has let go. */
    public void closeEvicted(Requests requests) {
        for (byte[] name = nextToClose(); name != null; name = nextToClose()) {
            requests.close(name).then(closeAgain, name);
        }
    }

    /** The server has dropped all its statements. */
    public void clear() {
        copies.clear();
        unclosed.clear();
        contexts.clear();
        bytes = 0;
        contextBytes = 0;
    }

    /** For the process that takes the server over. Only the names pass, so that it can close them and use others. */
    public Fields toFields() {
        Fields record = new Fields().put("serial", serial);
        copies.values().forEach(copy -> record.put("name", copy.name));
        unclosed.forEach(name -> record.put("name", name));
        return record;
    }

    public void resume(Fields record) {
        serial = record.number("serial");
        record.allBytes("name").forEach(this::closeLater);
    }

    public void evictAll() {
        List.copyOf(copies.values()).forEach(this::evict);
    }

    void evictNamed(byte[] name) {
        copies.values().stream()
                .filter(copy -> Arrays.equals(copy.name, name))
                .findAny()
                .ifPresent(this::evict);
    }

    private static int footprintOf(Object context) {
        return context instanceof Parameters settings ? settings.footprint() : 0;
    }

    private void evict(ServerCopy copy) {
        forget(copy);
        closeLater(copy.name);
    }

    /** Mutable only so that the probe can be reused. */
    private static final class Key {
        Statement.Handle statement;
        Object context;

        Key(Statement.Handle statement, Object context) {
            this.statement = statement;
            this.context = context;
        }

        @Override
        public boolean equals(@Nullable Object other) {
            return other instanceof Key that && statement.equals(that.statement) && context.equals(that.context);
        }

        @Override
        public int hashCode() {
            return 31 * statement.hashCode() + context.hashCode();
        }
    }
}
