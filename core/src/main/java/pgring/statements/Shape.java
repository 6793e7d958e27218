package pgring.statements;

import org.agrona.DirectBuffer;
import pgring.sql.Effect;
import pgring.wire.Frame;
import pgring.wire.Frames;
import pgring.wire.MessageReader;
import pgring.wire.ServerMessage;

/** A digest of a statement's parameter types and result columns, by which a changed schema is noticed. */
public final class Shape {
    static final long UNKNOWN = 0;

    private static final long SEED = 0xcbf29ce484222325L;
    private static final long PRIME = 0x100000001b3L;

    /** The one bit of a digest that has a meaning of its own. */
    private static final long OF_SEQUENCE = 1;

    private Shape() {}

    /** Whether a RowDescription has the column that every sequence has, and hardly a table. */
    public static boolean describesSequence(Frame description, MessageReader reader) {
        boolean found = false;
        int columns = description.type() == ServerMessage.ROW_DESCRIPTION
                ? description.body(reader).int16()
                : 0;
        for (int left = columns; left > 0 && !found; left--) {
            found = Frames.startsWith(description.buffer(), reader.position(), description.end(), "log_cnt\0");
            reader.skipString();
            reader.skip(18);
        }
        return found;
    }

    /** Its effects, with the one that only its columns show. */
    public static long effectsOf(Prepared prepared) {
        return prepared.verdict().effects() | ((prepared.shape & OF_SEQUENCE) == 0 ? 0 : Effect.SEQUENCE_POSITION);
    }

    /**
     * Starts a digest with a ParameterDescription, or completes it with a RowDescription or NoData. Like PostgreSQL, it ignores
     * which table a column comes from.
     */
    static long with(long soFar, Frame description, MessageReader reader) {
        if (description.type() == ServerMessage.PARAMETER_DESCRIPTION) {
            return ofParameters(description);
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
        digest = (digest & ~OF_SEQUENCE) | (describesSequence(description, reader) ? OF_SEQUENCE : 0);
        return digest == UNKNOWN ? SEED & ~OF_SEQUENCE : digest;
    }

    static long ofParameters(Frame description) {
        return mix(SEED, description.buffer(), description.bodyOffset(), description.end());
    }

    private static long mix(long start, DirectBuffer buffer, int from, int to) {
        long digest = start;
        for (int i = from; i < to; i++) {
            digest = (digest ^ (buffer.getByte(i) & 0xFF)) * PRIME;
        }
        return digest;
    }
}
