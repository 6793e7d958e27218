package pgring.statements;

import org.agrona.DirectBuffer;
import pgring.wire.Frame;
import pgring.wire.MessageReader;
import pgring.wire.ServerMessage;

/** A digest of a statement's parameter types and result columns, by which a changed schema is noticed. */
final class Shape {
    static final long UNKNOWN = 0;

    private static final long SEED = 0xcbf29ce484222325L;
    private static final long PRIME = 0x100000001b3L;

    private Shape() {}

    /**
     * Starts a digest with a ParameterDescription, or completes it with a RowDescription or NoData. Like PostgreSQL, it ignores
     * which table a column comes from.
     */
    static long with(long soFar, Frame description, MessageReader reader) {
        if (description.type() == ServerMessage.PARAMETER_DESCRIPTION) {
            return mix(SEED, description.buffer(), description.bodyOffset(), description.end());
        }
        long digest = soFar;
        DirectBuffer buffer = description.buffer();
        for (int left = description.type() == ServerMessage.ROW_DESCRIPTION
                        ? description.body(reader).int16()
                        : 0;
                left > 0;
                left--) {
            int name = reader.position();
            digest = mix(digest, buffer, name, name + reader.skipString() + 1);
            int fixedFields = reader.skip(18);
            digest = mix(digest, buffer, fixedFields + 6, fixedFields + 16);
        }
        return digest == UNKNOWN ? SEED : digest;
    }

    private static long mix(long start, DirectBuffer buffer, int from, int to) {
        long digest = start;
        for (int i = from; i < to; i++) {
            digest = (digest ^ (buffer.getByte(i) & 0xFF)) * PRIME;
        }
        return digest;
    }
}
