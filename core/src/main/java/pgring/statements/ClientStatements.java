package pgring.statements;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/** A client's statements: the unnamed one, and the named ones, which are found by their bytes without allocating. */
public final class ClientStatements {
    /** PostgreSQL ignores the rest of a longer name. */
    private static final int NAME_BYTES = 63;

    private static final @Nullable Prepared[] NO_BUCKETS = new Prepared[1];

    private static final long NEVER = -1;

    /** The loan at whose end the client and that server had the same unnamed statement. */
    long unnamedInStepAfter = NEVER;

    /** The client has left, so its statements no longer count. */
    private boolean released;

    private Unnamed unnamed = Unnamed.NONE;
    private @Nullable Prepared[] buckets = NO_BUCKETS;
    private int count;
    private long bytes;

    public static byte[] name(DirectBuffer source, int offset, int length) {
        byte[] name = new byte[Math.min(length, NAME_BYTES)];
        source.getBytes(offset, name);
        return name;
    }

    public Unnamed unnamed() {
        return unnamed;
    }

    /** Returns the statement that it replaces. */
    public Unnamed replaceUnnamed(Unnamed replacement) {
        Unnamed replaced = unnamed;
        unnamed = replacement;
        hold(replacement.shared);
        release(replaced.shared);
        unnamedInStepAfter = NEVER;
        return replaced;
    }

    public int count() {
        return count;
    }

    public long bytes() {
        return bytes;
    }

    /** The unnamed statement's own buffer, which the store does not count. */
    public int copiedBytes() {
        return unnamed.shared == null ? unnamed.capacity() : 0;
    }

    /** The client's part of what the store holds: a text that others hold too is divided among them. */
    public long storedBytes() {
        long stored = unnamed.shared == null ? 0 : partOf(unnamed.shared);
        for (Prepared first : buckets) {
            for (Prepared each = first; each != null; each = each.nextInBucket) {
                stored += partOf(each.statement);
            }
        }
        return stored;
    }

    public @Nullable Prepared find(DirectBuffer source, int offset, int length) {
        int nameBytes = Math.min(length, NAME_BYTES);
        int hash = 1;
        for (int i = 0; i < nameBytes; i++) {
            hash = 31 * hash + source.getByte(offset + i);
        }
        Prepared candidate = buckets[hash & (buckets.length - 1)];
        while (candidate != null && !isNamed(candidate, source, offset, nameBytes)) {
            candidate = candidate.nextInBucket;
        }
        return candidate;
    }

    public @Nullable Prepared find(String rawName) {
        return find(new UnsafeBuffer(rawName.getBytes(ISO_8859_1)), 0, rawName.length());
    }

    public void add(Prepared prepared) {
        if (count >= buckets.length - 1) {
            @Nullable Prepared[] old = buckets;
            buckets = new Prepared[Math.max(8, old.length * 2)];
            for (Prepared first : old) {
                for (Prepared moved = first, next; moved != null; moved = next) {
                    next = moved.nextInBucket;
                    link(moved);
                }
            }
        }
        link(prepared);
        count++;
        bytes += prepared.statement.bytes.length;
        hold(prepared.statement);
    }

    public void remove(Prepared prepared) {
        int bucket = bucketOf(prepared);
        Prepared before = null;
        for (Prepared candidate = buckets[bucket]; candidate != null; candidate = candidate.nextInBucket) {
            if (candidate == prepared) {
                if (before == null) {
                    buckets[bucket] = prepared.nextInBucket;
                } else {
                    before.nextInBucket = prepared.nextInBucket;
                }
                count--;
                bytes -= prepared.statement.bytes.length;
                release(prepared.statement);
                return;
            }
            before = candidate;
        }
    }

    public Set<String> texts() {
        Set<String> texts = new HashSet<>();
        for (Prepared first : buckets) {
            for (Prepared each = first; each != null; each = each.nextInBucket) {
                texts.add(each.statement.text());
            }
        }
        return texts;
    }

    /** The client has left. Answers that are still on their way may yet change its statements. */
    public void releaseAll() {
        releaseNamed();
        release(unnamed.shared);
        released = true;
    }

    void forEach(Consumer<Prepared> action) {
        for (Prepared first : buckets) {
            for (Prepared each = first; each != null; each = each.nextInBucket) {
                action.accept(each);
            }
        }
    }

    void clear() {
        releaseNamed();
        buckets = NO_BUCKETS;
        count = 0;
        bytes = 0;
    }

    private static long partOf(Statement statement) {
        return StatementStore.HOLDER_BYTES + statement.footprint() / Math.max(1, statement.holders.get());
    }

    private void releaseNamed() {
        for (Prepared first : buckets) {
            for (Prepared each = first; each != null; each = each.nextInBucket) {
                release(each.statement);
            }
        }
    }

    private void hold(@Nullable Statement statement) {
        if (statement != null && !released) {
            statement.store.hold(statement);
        }
    }

    private void release(@Nullable Statement statement) {
        if (statement != null && !released) {
            statement.store.release(statement);
        }
    }

    private void link(Prepared prepared) {
        int bucket = bucketOf(prepared);
        prepared.nextInBucket = buckets[bucket];
        buckets[bucket] = prepared;
    }

    private int bucketOf(Prepared prepared) {
        return Arrays.hashCode(prepared.name) & (buckets.length - 1);
    }

    private static boolean isNamed(Prepared candidate, DirectBuffer source, int offset, int length) {
        if (candidate.name.length != length) {
            return false;
        }
        for (int i = 0; i < length; i++) {
            if (candidate.name[i] != source.getByte(offset + i)) {
                return false;
            }
        }
        return true;
    }
}
