package pgring.statements;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.collect.Interner;
import pgring.pipeline.Reply;
import pgring.pipeline.Requests;

/** The text and declared parameter types of a Parse, as its bytes. Immutable, and shared between clients. */
final class Statement {
    private static final int MAX_INTERNED_BYTES = 4096;
    private static final Interner<Statement> INTERNER = new Interner<>();

    static final Statement EMPTY = new Statement(new byte[3], 1);

    final byte[] bytes;

    /** The length of the text with its terminator. The parameter types follow. */
    final int textBytes;

    private final int hash;

    private Statement(byte[] bytes, int textBytes) {
        this.bytes = bytes;
        this.textBytes = textBytes;
        hash = Arrays.hashCode(bytes);
    }

    static Statement of(DirectBuffer source, int offset, int textBytes, int length) {
        byte[] bytes = new byte[length];
        source.getBytes(offset, bytes);
        Statement statement = new Statement(bytes, textBytes);
        return length <= MAX_INTERNED_BYTES ? INTERNER.intern(statement) : statement;
    }

    /** Sends a Parse of it. Without parameter types it has those that its client declared. */
    Reply parseAs(byte[] name, byte @Nullable [] parameterTypes, Requests requests) {
        return parameterTypes == null
                ? requests.parse(name, bytes, bytes.length, Requests.UNNAMED)
                : requests.parse(name, bytes, textBytes, parameterTypes);
    }

    /** For people to read. */
    String text() {
        return new String(bytes, 0, Math.min(textBytes - 1, MAX_INTERNED_BYTES), UTF_8);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof Statement that && hash == that.hash && Arrays.equals(bytes, that.bytes));
    }

    @Override
    public int hashCode() {
        return hash;
    }
}
