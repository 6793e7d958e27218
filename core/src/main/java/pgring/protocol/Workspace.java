package pgring.protocol;

import java.util.ArrayDeque;
import java.util.List;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.sql.SqlScanner;
import pgring.sql.Verdict;
import pgring.wire.MessageReader;
import pgring.wire.MessageWriter;

/** The scratch objects that all conversations of one shard share. */
public final class Workspace {
    static final Verdict NO_EFFECTS = new Verdict(0, List.of(), List.of(), List.of(), List.of());

    private static final int MAX_SPARE_UNNAMED = 1024;
    private static final int MAX_SPARE_UNNAMED_BYTES = 8 * 1024;

    /** Whoever writes to it sends what they wrote before they call anything else. */
    public final MessageWriter writer = new MessageWriter();

    public final MessageReader reader = new MessageReader();

    private final SqlScanner scanner = new SqlScanner();
    private final ArrayDeque<Unnamed> spareUnnamed = new ArrayDeque<>();

    /** Scans a text that is wholly at hand. */
    Verdict scan(Dialect dialect, DirectBuffer text, int offset, int length) {
        dialect.begin(scanner);
        scanner.scan(text, offset, length);
        return scanner.finish();
    }

    Unnamed takeUnnamed() {
        Unnamed spare = spareUnnamed.pollLast();
        return spare == null ? new Unnamed() : spare;
    }

    void recycle(@Nullable Unnamed unnamed) {
        if (unnamed != null
                && unnamed.capacity() <= MAX_SPARE_UNNAMED_BYTES
                && spareUnnamed.size() < MAX_SPARE_UNNAMED) {
            unnamed.reset();
            spareUnnamed.addLast(unnamed);
        }
    }
}
