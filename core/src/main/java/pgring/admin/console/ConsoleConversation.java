package pgring.admin.console;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pgring.control.Conversation;
import pgring.wire.MessageReader;
import pgring.wire.MessageWriter;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;
import pgring.wire.SqlState;

/** The server's side of the simple and the extended query protocol, for one console client. */
final class ConsoleConversation implements Conversation {
    static final int MAX_STATEMENTS = 512;
    static final int MAX_PORTALS = 8;

    private final Interpreter interpreter;
    private final Map<String, Command> statements = new HashMap<>();
    private final Map<String, Portal> portals = new HashMap<>();
    private final MessageWriter out = new MessageWriter();
    private @Nullable Portal executing;
    private boolean owesReady;
    private boolean skippingToSync;

    ConsoleConversation(Interpreter interpreter) {
        this.interpreter = interpreter;
    }

    @Override
    public Reply onMessage(byte type, byte[] body) {
        if (type == 'X') {
            return new Reply(new byte[0], Next.CLOSE);
        }
        if (skippingToSync && type != 'S') {
            return new Reply(new byte[0], Next.MESSAGE);
        }
        try {
            dispatch(type, new MessageReader(body));
        } catch (ProtocolViolation e) {
            return fail(PgError.fatal(SqlState.PROTOCOL_VIOLATION, String.valueOf(e.getMessage())));
        } catch (ConsoleError e) {
            if (e.error().isFatal()) {
                return fail(e.error());
            }
            // Whatever the failed command had written, such as a RowDescription, is dropped.
            out.clear().error(e.error());
            skippingToSync = true;
        }
        owesReady = type == 'Q' || type == 'S';
        return more();
    }

    @Override
    public Reply more() {
        if (executing != null && !executing.writeSome(out)) {
            return new Reply(out.toBytes(), Next.MORE);
        }
        executing = null;
        if (owesReady) {
            skippingToSync = false;
            portals.clear();
            out.readyForQuery('I');
        }
        return new Reply(out.toBytes(), Next.MESSAGE);
    }

    @Override
    public void cancel() {
        interpreter.cancel();
    }

    @Override
    public void close() {
        interpreter.leave();
    }

    private Reply fail(PgError error) {
        return new Reply(out.clear().error(error).toBytes(), Next.CLOSE);
    }

    private void dispatch(byte type, MessageReader in) {
        switch (type) {
            case 'Q' -> query(in.string());
            case 'P' -> parse(in);
            case 'B' -> bind(in);
            case 'D' -> describe(in);
            case 'E' -> execute(portal(in.string()), in.int32());
            case 'C' -> release(in);
            // Every reply leaves at once, so there is nothing to flush.
            case 'H', 'S' -> {}
            default -> throw new ProtocolViolation("unsupported packet type for admin console: " + (type & 0xFF));
        }
    }

    private void query(String sql) {
        statements.remove("");
        Portal portal = new Portal(CommandParser.parse(sql));
        if (portal.hasRows()) {
            portal.describe(out);
        }
        execute(portal, 0);
    }

    private void execute(Portal portal, int maxRows) {
        portal.execute(interpreter, maxRows, out);
        executing = portal;
    }

    private void parse(MessageReader in) {
        String name = in.string();
        String sql = in.string();
        if (name.isEmpty()) {
            statements.remove(name);
        } else if (statements.containsKey(name)) {
            throw new ConsoleError(SqlState.DUPLICATE_STATEMENT, "prepared statement \"" + name + "\" already exists");
        }
        requireRoom(statements, MAX_STATEMENTS, "prepared statements");
        requireNoParameters(in.int16());
        statements.put(name, CommandParser.parse(sql));
        out.begin('1').end();
    }

    private void bind(MessageReader in) {
        String name = in.string();
        Command command = statement(in.string());
        in.skip(2 * in.int16());
        requireNoParameters(in.int16());
        int[] formats = new int[in.int16()];
        Arrays.setAll(formats, _ -> in.int16());
        if (name.isEmpty()) {
            portals.remove(name);
        } else if (portals.containsKey(name)) {
            throw new ConsoleError("42P03", "portal \"" + name + "\" already exists");
        }
        requireRoom(portals, MAX_PORTALS, "portals");
        portals.put(name, new Portal(command, formats));
        out.begin('2').end();
    }

    private void describe(MessageReader in) {
        if (namesStatement(in)) {
            Portal unbound = new Portal(statement(in.string()));
            out.begin('t').int16(0).end();
            unbound.describe(out);
        } else {
            portal(in.string()).describe(out);
        }
    }

    private void release(MessageReader in) {
        Map<String, ?> names = namesStatement(in) ? statements : portals;
        names.remove(in.string());
        out.begin('3').end();
    }

    private static boolean namesStatement(MessageReader in) {
        byte kind = in.int8();
        if (kind != 'S' && kind != 'P') {
            throw ConsoleError.plain("invalid message subtype " + (kind & 0xFF));
        }
        return kind == 'S';
    }

    private Command statement(String name) {
        Command command = statements.get(name);
        if (command == null) {
            throw new ConsoleError(
                    SqlState.INVALID_STATEMENT_NAME, "prepared statement \"" + name + "\" does not exist");
        }
        return command;
    }

    private Portal portal(String name) {
        Portal portal = portals.get(name);
        if (portal == null) {
            throw new ConsoleError("34000", "portal \"" + name + "\" does not exist");
        }
        return portal;
    }

    private static void requireNoParameters(int count) {
        if (count != 0) {
            throw new ConsoleError(SqlState.FEATURE_NOT_SUPPORTED, "console commands take no parameters");
        }
    }

    private static void requireRoom(Map<String, ?> held, int limit, String what) {
        if (held.size() >= limit) {
            throw new ConsoleError(SqlState.LIMIT_EXCEEDED, "a console client may have at most " + limit + " " + what);
        }
    }
}
