package pgring.statements;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import pgring.wire.MessageReader;
import pgring.wire.MessageWriter;
import pgring.wire.ServerMessage;
import pgring.wire.SqlState;

/** ErrorResponses about statements, worded as PostgreSQL words them. */
public final class StatementErrors {
    /** Drivers look at the routine's name to decide that preparing again will help. */
    static final byte[] RESULT_TYPE_CHANGED =
            error(SqlState.FEATURE_NOT_SUPPORTED, "cached plan must not change result type", "RevalidateCachedQuery");

    private StatementErrors() {}

    public static byte[] otherSpelling() {
        return error(
                SqlState.FEATURE_NOT_SUPPORTED,
                "the statement was prepared under another client_encoding or standard_conforming_strings; prepare it again",
                "FetchPreparedStatement");
    }

    public static byte[] noMemory() {
        return error(
                SqlState.OUT_OF_MEMORY,
                "no memory left for prepared statements (max_buffered_bytes)",
                "StorePreparedStatement");
    }

    static byte[] unknown(byte[] name) {
        String message = "prepared statement " + quoted(name) + " does not exist";
        return error(SqlState.INVALID_STATEMENT_NAME, message, "FetchPreparedStatement");
    }

    public static byte[] duplicate(Prepared prepared) {
        String message = "prepared statement " + quoted(prepared.name) + " already exists";
        return error(SqlState.DUPLICATE_STATEMENT, message, "StorePreparedStatement");
    }

    /** Writes a whole ErrorResponse with the client's name for a statement where it has the server's. */
    public static void writeRenamed(MessageReader fields, byte[] serverName, byte[] clientName, MessageWriter out) {
        String from = new String(serverName, ISO_8859_1);
        String to = new String(clientName, ISO_8859_1);
        out.begin(ServerMessage.ERROR);
        for (byte field = fields.int8(); field != 0; field = fields.int8()) {
            String value = fields.rawString();
            out.int8(field).rawString(field == 'M' ? value.replace(from, to) : value);
        }
        out.int8(0).end();
    }

    private static String quoted(byte[] name) {
        return '"' + new String(name, ISO_8859_1) + '"';
    }

    private static byte[] error(String sqlState, String rawMessage, String routine) {
        MessageWriter out = new MessageWriter().begin(ServerMessage.ERROR);
        out.int8('S').string("ERROR").int8('V').string("ERROR").int8('C').string(sqlState);
        return out.int8('M')
                .rawString(rawMessage)
                .int8('R')
                .string(routine)
                .int8(0)
                .end()
                .toBytes();
    }
}
