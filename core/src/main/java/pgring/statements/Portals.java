package pgring.statements;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import pgring.sql.Command;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.wire.Frame;
import pgring.wire.MessageReader;
import pgring.wire.ProtocolViolation;
import pgring.wire.SqlState;

/** The portals whose SQL copies, resets, loads, or names a statement, channel or database. It acts at Execute, long after Bind or never. */
public final class Portals {
    private static final int MAX_PORTALS = 1024;

    private final Map<String, Verdict> verdicts = new HashMap<>();

    public boolean isEmpty() {
        return verdicts.isEmpty();
    }

    public void onBind(Frame bind, Verdict verdict, MessageReader reader) {
        if (verdict.has(Effect.DEALLOCATE | Effect.COPY)
                || !verdict.statementUses().isEmpty()
                || !verdict.unlistened().isEmpty()
                || hasWorkFor(verdict)
                || !verdict.exclusiveDatabases().isEmpty()) {
            verdicts.put(name(bind, reader), verdict);
            if (verdicts.size() > MAX_PORTALS) {
                throw new ProtocolViolation(
                        SqlState.LIMIT_EXCEEDED,
                        "over " + MAX_PORTALS
                                + " portals that copy, reset, or name a prepared statement, a channel or a database");
            }
        } else if (!verdicts.isEmpty()) {
            verdicts.remove(name(bind, reader));
        }
    }

    public void onClose(Frame close) {
        if (!verdicts.isEmpty()) {
            verdicts.remove(nameBehindKind(close));
        }
    }

    public Verdict find(Frame execute, MessageReader reader) {
        return verdicts.getOrDefault(name(execute, reader), Verdict.NONE);
    }

    public Verdict findDescribed(Frame describe) {
        return verdicts.isEmpty() || describe.bodyOffset() + 1 >= describe.end()
                ? Verdict.NONE
                : verdicts.getOrDefault(nameBehindKind(describe), Verdict.NONE);
    }

    /** The transaction has ended. */
    public void clear() {
        if (!verdicts.isEmpty()) {
            verdicts.clear();
        }
    }

    private static boolean hasWorkFor(Verdict verdict) {
        List<Command> commands = verdict.commands();
        if (commands.isEmpty() || !(commands.getFirst() instanceof Command.MayReset)) {
            return !commands.isEmpty();
        }
        // Many portals may call set_config, and few reset anything.
        for (int i = 0; i < verdict.resets().size(); i++) {
            if (verdict.resets().get(i).valueParameter() == 0) {
                return true;
            }
        }
        return false;
    }

    /** For a Close or a Describe. */
    private static String nameBehindKind(Frame frame) {
        int start = frame.bodyOffset() + 1;
        return name(frame, start, frame.end() - 1 - start);
    }

    private static String name(Frame frame, MessageReader reader) {
        return name(frame, frame.bodyOffset(), frame.body(reader).skipString());
    }

    private static String name(Frame frame, int start, int length) {
        return new String(ClientStatements.name(frame.buffer(), start, length), ISO_8859_1);
    }
}
