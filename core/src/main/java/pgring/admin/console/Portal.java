package pgring.admin.console;

import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pgring.admin.view.Column;
import pgring.admin.view.SqlType;
import pgring.wire.MessageWriter;
import pgring.wire.SqlState;

/** A command with the formats of its columns and, once it has run, the rows that are yet to be sent. */
final class Portal {
    private static final int PIECE_BYTES = 32 * 1024;

    private final Command command;
    private final int[] formats;
    private @Nullable Iterator<Map<String, @Nullable Object>> rows;
    private @Nullable String tag;
    private long rowsWanted;

    /** As in Bind, there is no format for all text, one for every column, or one for each. */
    Portal(Command command, int... formats) {
        this.command = command;
        this.formats = formats.clone();
        int columns =
                command instanceof Command.Show show ? show.view().columns().size() : formats.length;
        if (formats.length > 1 && formats.length != columns) {
            throw ConsoleError.plain(
                    "bind message has " + formats.length + " result formats but query has " + columns + " columns");
        }
        for (int format : formats) {
            if (format > 1) {
                throw new ConsoleError(SqlState.INVALID_PARAMETER_VALUE, "unsupported format code: " + format);
            }
        }
    }

    boolean hasRows() {
        return command instanceof Command.Show;
    }

    /** Writes RowDescription or NoData. */
    void describe(MessageWriter out) {
        if (!(command instanceof Command.Show show)) {
            out.begin('n').end();
            return;
        }
        List<? extends Column<?>> columns = show.view().columns();
        out.begin('T').int16(columns.size());
        for (int i = 0; i < columns.size(); i++) {
            SqlType type = columns.get(i).type();
            out.string(columns.get(i).name()).int32(0).int16(0);
            out.int32(Values.oid(type)).int16(Values.size(type)).int32(-1).int16(format(i));
        }
        out.end();
    }

    /** Runs the command, once only. {@link #writeSome} then gives up to so many rows, or all for 0. */
    void execute(Interpreter interpreter, int maxRows, MessageWriter out) {
        rowsWanted = maxRows > 0 ? maxRows : Long.MAX_VALUE;
        if (tag == null && !(command instanceof Command.Empty)) {
            Interpreter.Outcome outcome = interpreter.run(command, out);
            tag = outcome.tag();
            rows = outcome.rows();
        }
    }

    /** Writes the next piece of the answer, and returns whether it was the last. */
    boolean writeSome(MessageWriter out) {
        for (; rows != null && rows.hasNext(); rowsWanted--) {
            if (rowsWanted == 0) {
                out.begin('s').end();
                return true;
            }
            if (out.length() >= PIECE_BYTES) {
                return false;
            }
            writeRow(rows.next(), out);
        }
        rows = null;
        if (tag == null) {
            out.begin('I').end();
        } else {
            out.begin('C').string(tag).end();
        }
        return true;
    }

    private void writeRow(Map<String, @Nullable Object> row, MessageWriter out) {
        List<? extends Column<?>> columns = ((Command.Show) command).view().columns();
        out.begin('D').int16(columns.size());
        for (int i = 0; i < columns.size(); i++) {
            Object value = row.get(columns.get(i).name());
            out.value(value == null ? null : Values.encode(columns.get(i).type(), value, format(i) == 1));
        }
        out.end();
    }

    private int format(int column) {
        return formats.length == 0 ? 0 : formats[formats.length == 1 ? 0 : column];
    }
}
