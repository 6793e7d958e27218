package pgring.relay;

import java.util.Objects;
import org.agrona.collections.Long2LongHashMap;
import org.jspecify.annotations.Nullable;
import pgring.queries.Sql;
import pgring.sql.SqlScanner;
import pgring.statements.Prepared;
import pgring.statements.Unnamed;
import pgring.statements.Workspace;
import pgring.wire.Frame;

/** Tells the {@link QueryTracker} which statement a request is about. Call it before anything is sent for the request. */
final class RequestLabels {
    private static final int MAX_NAMES = 4096;

    /** Fingerprints by the hash of a name. When it is full it starts afresh. */
    private static final class Names {
        private @Nullable Long2LongHashMap known;

        void put(long name, long fingerprint) {
            if (known == null || known.size() >= MAX_NAMES) {
                known = new Long2LongHashMap(0);
            }
            known.put(name, fingerprint == 0 ? Sql.UNKNOWN.fingerprint() : fingerprint);
        }

        long get(long name) {
            return known == null ? 0 : known.get(name);
        }

        void clear() {
            if (known != null && known.capacity() > 64) {
                known = null;
            } else if (known != null && !known.isEmpty()) {
                known.clear();
            }
        }
    }

    private final QueryTracker tracker;
    private final ServerSession server;
    private final Names portals = new Names();

    /** Those whose names pass through, as in session pooling. */
    private final Names statements = new Names();

    private Sql unnamedPortal = Sql.UNKNOWN;

    RequestLabels(QueryTracker tracker, ServerSession server) {
        this.server = server;
        this.tracker = tracker;
    }

    /** A Query whose text has just been scanned. */
    void onQuery(Workspace workspace) {
        if (tracker.isOn()) {
            Sql known = tracker.find(workspace.fingerprint());
            tracker.open(
                    known != null ? known : Sql.of(workspace.fingerprint(), workspace.normalText()),
                    workspace.traceParent());
        }
    }

    /** A FunctionCall, or a text that will stream through. */
    void onUnknown() {
        if (tracker.isOn()) {
            tracker.open(Sql.UNKNOWN, null);
        }
    }

    void onStreamed(SqlScanner scanner) {
        if (tracker.isOn()) {
            tracker.rename(Sql.of(scanner.fingerprint(), scanner.normalText()), scanner.traceParent());
        }
    }

    void onParse(Unnamed statement, Workspace workspace) {
        if (tracker.isOn()) {
            tracker.open(sqlOf(statement, workspace), statement.trace());
        }
    }

    void onParse(Prepared statement, Frame parse, boolean nameIsForgotten) {
        if (tracker.isOn()) {
            tracker.open(sqlOf(statement), statement.trace());
            if (nameIsForgotten) {
                statements.put(nameAt(parse, parse.bodyOffset()), statement.fingerprint());
            }
        }
    }

    void onDescribe(Prepared statement) {
        if (tracker.isOn()) {
            tracker.open(sqlOf(statement), null);
        }
    }

    void onBind(Unnamed statement, Workspace workspace, Frame bind) {
        if (tracker.isOn()) {
            tracker.open(bind(bind, sqlOf(statement, workspace)), statement.takeTrace());
        }
    }

    /** The statement, whose name starts at the index, is null if pgring does not keep it. */
    void onBind(@Nullable Prepared statement, Frame bind, int nameStart) {
        if (tracker.isOn() && statement != null) {
            tracker.open(bind(bind, sqlOf(statement)), statement.takeTrace());
        } else if (tracker.isOn()) {
            tracker.open(bind(bind, sqlOf(statements.get(nameAt(bind, nameStart)))), null);
        }
    }

    void onExecute(Frame execute) {
        if (tracker.isOn()) {
            long portal = nameAt(execute, execute.bodyOffset());
            tracker.open(portal == 0 ? unnamedPortal : sqlOf(portals.get(portal)), null);
        }
    }

    /** The Query, Execute or FunctionCall has been passed on. */
    void onSent() {
        tracker.onSent();
    }

    void onTransactionEnded() {
        portals.clear();
        unnamedPortal = Sql.UNKNOWN;
    }

    void onLoanEnded() {
        onTransactionEnded();
        statements.clear();
    }

    private Sql bind(Frame bind, Sql sql) {
        long portal = nameAt(bind, bind.bodyOffset());
        if (portal == 0) {
            unnamedPortal = sql;
        } else {
            portals.put(portal, sql.fingerprint());
        }
        return sql;
    }

    private Sql sqlOf(Prepared statement) {
        Sql known = tracker.find(statement.fingerprint());
        return known != null ? known : Sql.of(statement.fingerprint(), statement.text());
    }

    private Sql sqlOf(Unnamed statement, Workspace workspace) {
        Sql known = statement.fingerprint() == 0 ? Sql.UNKNOWN : tracker.find(statement.fingerprint());
        if (known != null) {
            return known;
        }
        String text = workspace.normalText(server.dialect(), statement);
        return text == null ? Sql.UNKNOWN : Sql.of(statement.fingerprint(), text);
    }

    private Sql sqlOf(long fingerprint) {
        return fingerprint == 0 ? Sql.UNKNOWN : Objects.requireNonNullElse(tracker.find(fingerprint), Sql.UNKNOWN);
    }

    /** A hash of the name that starts at the index. That of the empty name is 0. */
    private static long nameAt(Frame frame, int start) {
        long hash = 0;
        for (int i = start; i < frame.end() && frame.buffer().getByte(i) != 0; i++) {
            hash = hash * 1_000_003 + (frame.buffer().getByte(i) & 0xff);
        }
        return hash;
    }
}
