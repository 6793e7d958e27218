package pgring.replica;

import static java.nio.ByteOrder.BIG_ENDIAN;

import org.agrona.DirectBuffer;
import pgring.relay.StandbyRules;
import pgring.sql.Effect;
import pgring.sql.Hints;
import pgring.sql.Reach;
import pgring.sql.Verdict;
import pgring.state.ClientState;
import pgring.state.TransactionEffects;
import pgring.statements.Prepared;
import pgring.statements.RequestLayout;
import pgring.statements.Shape;
import pgring.statements.Unnamed;
import pgring.statements.Workspace;
import pgring.wire.ClientMessage;
import pgring.wire.Dialect;
import pgring.wire.Dialects;
import pgring.wire.Frame;
import pgring.wire.Frames;
import pgring.wire.MessageReader;
import pgring.wire.Parameters;

/** Looks ahead over a client's next request, a Query or everything up to a Sync, to tell what it may do. Reusable. */
public final class BatchPreview {
    /** Longer requests arrive in pieces as a rule, so where they go would be a matter of luck. */
    private static final int MAX_BYTES = RequestLayout.MAX_WHOLE_QUERY_BYTES;

    /** What would stay behind on a replica, and tie the client to a server that takes no writes; and locks. */
    private static final long NEEDS_PRIMARY = (TransactionEffects.PINNING & ~Effect.OPAQUE) | StandbyRules.LOCKS;

    private static final long HINTS_FOR_REPLICA = Effect.HINT_REPLICA | Effect.HINT_STALE_OK;

    private final Workspace workspace;
    private final Dialects dialects = new Dialects();
    private Dialect dialect = Dialect.of(Parameters.NONE);
    private long effects;
    private long hints;
    private int bytes;
    private boolean needsPrimary;
    private boolean whole;
    private boolean takesSnapshot;
    private boolean repeatableRead;
    private boolean strictFresh;

    /** The name in the batch's latest Parse, terminator included. */
    private int parsedNameOffset;

    private int parsedNameBytes;

    public BatchPreview(Workspace workspace) {
        this.workspace = workspace;
    }

    /** Returns false if the batch is not wholly at hand, or is of a kind that only the primary should get. */
    public boolean read(ClientState client, Frame first, Reach reach) {
        effects = 0;
        hints = HINTS_FOR_REPLICA;
        parsedNameBytes = 0;
        needsPrimary = false;
        whole = false;
        takesSnapshot = false;
        repeatableRead = false;
        strictFresh = false;
        dialect = dialects.of(client.told(), reach);
        DirectBuffer input = first.buffer();
        for (int at = first.offset(); first.inputEnd() - at >= Frames.HEADER_BYTES; ) {
            byte type = input.getByte(at);
            int bodyBytes = input.getInt(at + 1, BIG_ENDIAN) - 4;
            int body = at + Frames.HEADER_BYTES;
            if (bodyBytes < 0 || bodyBytes > Math.min(first.inputEnd(), first.offset() + MAX_BYTES) - body) {
                return false;
            }
            at = body + bodyBytes;
            bytes = at - first.offset();
            switch (type) {
                case ClientMessage.QUERY -> {
                    onText(dialect, input, body, bodyBytes);
                    whole = true;
                    return bytes == first.length() && mayLeavePrimary();
                }
                case ClientMessage.PARSE -> onParse(dialect, input, body, bodyBytes);
                case ClientMessage.BIND -> onBind(client, input, body, bodyBytes);
                case ClientMessage.DESCRIBE, ClientMessage.EXECUTE, ClientMessage.CLOSE, ClientMessage.FLUSH -> {}
                default -> {
                    whole = type == ClientMessage.SYNC;
                    return type == ClientMessage.SYNC && mayLeavePrimary();
                }
            }
        }
        return false;
    }

    /** Bits of {@link Effect}. A hint for a replica counts only if every statement has it. */
    public long effects() {
        return (effects & ~HINTS_FOR_REPLICA) | hints;
    }

    /** Whether any statement must see every commit made before it. */
    boolean isStrictFresh() {
        return strictFresh;
    }

    public int bytes() {
        return bytes;
    }

    /** Whether it may read tables afresh, unlike COMMIT, FETCH, CLOSE or the Execute of a portal that is open. */
    boolean takesSnapshot() {
        return takesSnapshot || !whole;
    }

    /** Whether it is known to begin a REPEATABLE READ transaction. */
    boolean beginsRepeatableRead() {
        return repeatableRead;
    }

    private void onText(Dialect dialect, DirectBuffer input, int offset, int length) {
        Verdict verdict = workspace.scan(dialect, input, offset, length);
        add(verdict);
        if (verdict.has(Effect.BEGIN_READ_ONLY)) {
            for (int at = offset; at < offset + length && input.getByte(at) != ';'; at++) {
                repeatableRead |= Frames.startsWith(input, at, offset + length, "repeatable read")
                        || Frames.startsWith(input, at, offset + length, "REPEATABLE READ");
            }
        }
    }

    private void onParse(Dialect dialect, DirectBuffer input, int body, int bodyBytes) {
        MessageReader reader = workspace.reader.wrap(input, body, bodyBytes);
        parsedNameOffset = body;
        parsedNameBytes = reader.skipString() + 1;
        int text = reader.position();
        onText(dialect, input, text, reader.skipString());
    }

    private void onBind(ClientState client, DirectBuffer input, int body, int bodyBytes) {
        MessageReader reader = workspace.reader.wrap(input, body, bodyBytes);
        reader.skipString();
        int name = reader.position();
        int nameBytes = reader.skipString();
        boolean justParsed = nameBytes + 1 == parsedNameBytes;
        for (int i = 0; justParsed && i < nameBytes; i++) {
            justParsed = input.getByte(name + i) == input.getByte(parsedNameOffset + i);
        }
        if (justParsed) {
            return;
        }
        Prepared named = nameBytes == 0 ? null : client.statements().find(input, name, nameBytes);
        if (named != null) {
            add(workspace.judge(dialect, named));
            effects |= (Shape.effectsOf(named) & Effect.SEQUENCE_POSITION) == 0 ? 0 : Effect.NOT_PLAIN_READ;
        } else if (nameBytes == 0 && client.statements().unnamed() != Unnamed.NONE) {
            add(workspace.judge(dialect, client.statements().unnamed()));
        } else {
            needsPrimary = true;
            takesSnapshot = true;
        }
    }

    private void add(Verdict verdict) {
        strictFresh |= Hints.isStrictFresh(verdict.effects());
        effects |= Hints.withoutStrictFresh(verdict.effects());
        hints &= Hints.withoutStrictFresh(verdict.effects());
        boolean fetches =
                verdict.has(Effect.BORROWED_COLUMNS) && verdict.statementUses().isEmpty();
        takesSnapshot |= verdict.has(Effect.NOT_ONLY_LISTEN)
                && !fetches
                && !verdict.has(Effect.ONLY_ENDS_TRANSACTION | Effect.RELEASE);
        needsPrimary |= verdict.has(NEEDS_PRIMARY);
    }

    /** A request without a statement is a driver's ping, which should not depend on replicas. */
    private boolean mayLeavePrimary() {
        return !needsPrimary && (effects & Effect.NOT_ONLY_LISTEN) != 0;
    }
}
