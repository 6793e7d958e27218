package pgring.statements;

import org.agrona.DirectBuffer;
import pgring.pipeline.Consequence;
import pgring.pipeline.Requests;
import pgring.wire.Frame;
import pgring.wire.ServerMessage;

/**
 * Lets a run of reads with the same unnamed Parse use one another's, within one batch. Each still gets a plan for its own values.
 *
 * <p>After DDL, PostgreSQL analyses the text anew but keeps the parameter types that it first inferred. So the last of a run parses
 * for itself too, and all its Parses must agree on those types. Reusable.
 */
public final class SharedParse implements Consequence<Boolean> {
    /** From its sixth Bind on, PostgreSQL may give a statement a generic plan. */
    private static final int MAX_BINDS = 5;

    private long types;
    private boolean disagrees;

    /** Whether the read at this place in a run of this length goes without its Parse. */
    public static boolean spares(int index, int length) {
        return index % MAX_BINDS != 0 && index != length - 1;
    }

    /** Whether the text has no string, which as {@code 'now'} would get its value from the Parse. */
    static boolean suits(DirectBuffer buffer, int start, int length) {
        for (int at = start; at < start + length; at++) {
            byte next = buffer.getByte(at);
            // The text's terminator follows the last of them.
            if (next == '\'' || (next == '$' && !Character.isDigit(buffer.getByte(at + 1)))) {
                return false;
            }
        }
        return true;
    }

    public void beginBatch() {
        disagrees = false;
    }

    /** Follows a read of a run that has parsed for itself. */
    public void check(Requests requests, boolean firstOfRun) {
        requests.describe(Requests.UNNAMED).then(this, firstOfRun);
    }

    /** If so, a read may have run with other types than its own Parse would have given it. */
    public boolean disagrees() {
        return disagrees;
    }

    @Override
    public void onDescription(Boolean firstOfRun, Frame description) {
        if (description.type() == ServerMessage.PARAMETER_DESCRIPTION) {
            long found = Shape.ofParameters(description);
            disagrees |= !firstOfRun && found != types;
            types = found;
        }
    }
}
