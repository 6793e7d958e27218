package pgring.statements;

import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.Comparator;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.Reply;
import pgring.pipeline.Requests;
import pgring.sql.SqlScanner;

/** The text and declared parameter types of a Parse, as its bytes. Clients share it through a {@link StatementStore}. */
final class Statement {
    static final Comparator<Statement> ORDER =
            (a, b) -> a.hash != b.hash ? Integer.compare(a.hash, b.hash) : Arrays.compare(a.bytes, b.bytes);

    static final Statement EMPTY = new Statement(new StatementStore(), new byte[3], 1);

    /** About what it costs beside its bytes. */
    private static final int OVERHEAD_BYTES = 200;

    /** Stands for a statement in the servers' caches, which thus keep no text alive. It is equal only to itself. */
    static final class Handle extends WeakReference<Statement> {
        final int length;

        private Handle(Statement statement) {
            super(statement);
            length = statement.bytes.length;
        }
    }

    final byte[] bytes;

    /** The length of the text with its terminator. The parameter types follow. */
    final int textBytes;

    final Handle handle;

    final StatementStore store;

    // These two belong to the store.
    final AtomicInteger holders = new AtomicInteger();
    final AtomicBoolean cached = new AtomicBoolean();

    private final int hash;

    /** Set by the first to prepare it. Any shard may do so, and all get the same. */
    String normalText = "";

    private Statement(StatementStore store, byte[] bytes, int textBytes) {
        this.store = store;
        this.bytes = bytes;
        this.textBytes = textBytes;
        hash = Arrays.hashCode(bytes);
        handle = new Handle(this);
    }

    static Statement of(StatementStore store, DirectBuffer source, int offset, int textBytes, int length) {
        byte[] bytes = new byte[length];
        source.getBytes(offset, bytes);
        return of(store, bytes, textBytes);
    }

    static Statement of(StatementStore store, byte[] bytes, int textBytes) {
        return store.share(new Statement(store, bytes, textBytes));
    }

    long footprint() {
        return (long) bytes.length + Math.min(textBytes, SqlScanner.MAX_NORMAL_BYTES) + OVERHEAD_BYTES;
    }

    /** Sends a Parse of it. Without parameter types it has those that its client declared. */
    Reply parseAs(byte[] name, byte @Nullable [] parameterTypes, Requests requests) {
        return parameterTypes == null
                ? requests.parse(name, bytes, bytes.length, Requests.UNNAMED)
                : requests.parse(name, bytes, textBytes, parameterTypes);
    }

    /** For people to read, and so without its literals. */
    String text() {
        return normalText;
    }
}
