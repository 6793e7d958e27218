package pgring.replica;

import static java.nio.ByteOrder.BIG_ENDIAN;

import java.util.HashSet;
import java.util.Set;
import org.agrona.DirectBuffer;
import pgring.sql.Effect;
import pgring.sql.FirstWord;
import pgring.sql.Reach;
import pgring.sql.Verdict;
import pgring.state.ClientState;
import pgring.statements.Prepared;
import pgring.statements.Workspace;
import pgring.wire.ClientMessage;
import pgring.wire.Dialect;
import pgring.wire.Frames;
import pgring.wire.MessageReader;
import pgring.wire.ProtocolViolation;

/**
 * Judges the SQL of a request that failed before its first CommandComplete. PostgreSQL sends that message before any error
 * that follows a commit, so such a request has been rolled back, unless it can commit on the way: CALL, DO, VACUUM, CREATE
 * INDEX CONCURRENTLY, or a routine such as dblink_exec().
 */
final class RequestSql {
    private static final Set<String> SESSION_WORDS = Set.of("begin", "start", "set", "show");
    private static final Set<String> DATA_WORDS =
            Set.of("select", "insert", "update", "delete", "merge", "with", "values", "table");

    private final MessageReader reader = new MessageReader();
    private final Set<String> parsed = new HashSet<>();
    private final Workspace workspace;
    private final ClientState client;
    private final Dialect dialect;

    private boolean atomic = true;
    private boolean hasDataStatement;

    RequestSql(RequestCopy request, ClientState client, Reach reach, Workspace workspace) {
        this.workspace = workspace;
        this.client = client;
        dialect = Dialect.of(client.told()).with(reach);
        DirectBuffer frames = request.frames();
        try {
            for (int at = 0; at < request.length(); at += 1 + frames.getInt(at + 1, BIG_ENDIAN)) {
                reader.wrap(frames, at + Frames.HEADER_BYTES, frames.getInt(at + 1, BIG_ENDIAN) - Integer.BYTES);
                onFrame(frames.getByte(at), frames);
            }
        } catch (ProtocolViolation malformed) {
            atomic = false;
        }
    }

    /** Whether an error rolls back all that it did. */
    boolean isAtomic() {
        return atomic;
    }

    /** Whether it may have reached a foreign table, whose writes no rollback here takes back. */
    boolean hasDataStatement() {
        return hasDataStatement;
    }

    private void onFrame(byte type, DirectBuffer frames) {
        switch (type) {
            case ClientMessage.QUERY -> onText(frames);
            case ClientMessage.PARSE -> {
                parsed.add(reader.rawString());
                onText(frames);
            }
            case ClientMessage.BIND -> {
                reader.skipString();
                onBind(reader.rawString());
            }
            case ClientMessage.DESCRIBE, ClientMessage.EXECUTE, ClientMessage.SYNC, ClientMessage.FLUSH -> {}
            default -> atomic = false;
        }
    }

    private void onBind(String name) {
        Prepared named = name.isEmpty() ? null : client.statements().find(name);
        if (named != null) {
            judge(FirstWord.of(named.text()), workspace.judge(dialect, named));
        } else if (!parsed.contains(name)) {
            atomic = false;
        }
    }

    /** Later statements have not begun, or the first would have its CommandComplete. */
    private void onText(DirectBuffer frames) {
        int start = reader.position();
        String text = reader.rawString();
        judge(FirstWord.of(text), workspace.scan(dialect, frames, start, text.length()));
    }

    private void judge(String word, Verdict verdict) {
        atomic &= (SESSION_WORDS.contains(word) || DATA_WORDS.contains(word)) && !verdict.has(Effect.OPAQUE);

        hasDataStatement |= DATA_WORDS.contains(word);
    }
}
