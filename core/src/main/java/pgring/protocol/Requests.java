package pgring.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import org.jspecify.annotations.Nullable;
import pgring.wire.MessageWriter;

/** Writes the requests that pgring sends on its own account. */
final class Requests {
    static final byte[] UNNAMED = new byte[0];

    private Requests() {}

    /** A name that no statement of a client's has on a server. */
    static byte[] reserved(String suffix) {
        return (ServerStatements.PREFIX + suffix).getBytes(ISO_8859_1);
    }

    static void parse(MessageWriter out, byte[] name, Statement statement, byte @Nullable [] parameterTypes) {
        out.begin('P').string(name);
        if (parameterTypes == null) {
            out.bytes(statement.bytes);
        } else {
            out.bytes(statement.bytes, 0, statement.textBytes).bytes(parameterTypes);
        }
        out.end();
    }

    static void describe(MessageWriter out, byte[] name) {
        out.begin('D').int8('S').string(name).end();
    }

    static void close(MessageWriter out, byte[] name) {
        out.begin('C').int8('S').string(name).end();
    }

    static void copyFail(MessageWriter out, String reason) {
        out.begin('f').string(reason).end();
    }

    static void flush(MessageWriter out) {
        out.begin('H').end();
    }

    static void sync(MessageWriter out) {
        out.begin('S').end();
    }
}
