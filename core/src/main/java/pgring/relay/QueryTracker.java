package pgring.relay;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;
import pgring.pipeline.Pipeline;
import pgring.queries.QueryCall;
import pgring.queries.QueryRecorder;
import pgring.queries.Requester;
import pgring.queries.Sql;
import pgring.sql.TraceParent;
import pgring.wire.Frame;
import pgring.wire.SqlState;

/**
 * Works out which statement each of a server's answers belongs to, and how long it took. It only watches.
 *
 * <p>A call begins with the first request that names its statement, and owns every reply from there to the next call. So an
 * error or a lock in a Parse or Bind counts for the statement, also in a hidden one.
 *
 * <p>PostgreSQL sends the answers to a batch together. Calls whose answers arrive at once share the time equally, except that
 * a BEGIN or the like gets none.
 */
public final class QueryTracker {
    private static final int MAX_SPARE = 16;
    private static final long NOT_SENT = Long.MAX_VALUE;

    private static final class Entry {
        final QueryCall call = new QueryCall();
        long firstSerial;

        /** That of its Query or Execute. */
        long lastSerial;

        @Nullable
        Entry next;
    }

    private final Pipeline pipeline;
    private @Nullable QueryRecorder recorder;
    private @Nullable Requester client;

    private @Nullable Entry first;
    private @Nullable Entry last;

    /** The one that the latest answer belonged to. */
    private @Nullable Entry answering;

    private @Nullable Entry spare;
    private int spareCount;
    private @Nullable Sql latest;

    /** The server's time from here on has yet to be given to a call. */
    private long busySinceNs;

    /** The loan's wait. It goes to the first call that is no preamble. */
    private long waitNs;

    private long waitEndNs;
    private boolean sawError;

    QueryTracker(Pipeline pipeline) {
        this.pipeline = pipeline;
    }

    /** Starts to record a loan, for which the client has waited until now. */
    public void begin(QueryRecorder shardRecorder, Requester borrower, long waitedNs) {
        recorder = shardRecorder;
        client = borrower;
        waitNs = waitedNs;
        waitEndNs = shardRecorder.nowNs();
    }

    /** The statement that is running, or else the one that ran last in this loan. */
    public @Nullable String currentSql() {
        Entry running = running();
        Sql sql = running == null ? latest : running.call.sql();
        return sql == null || !isOn() ? null : sql.text();
    }

    boolean isOn() {
        return recorder != null && recorder.isOn();
    }

    /** Null if the caller must supply the text. */
    @Nullable
    Sql find(long fingerprint) {
        if (last != null && last.call.sql().fingerprint() == fingerprint) {
            return last.call.sql();
        }
        return requireNonNull(recorder).find(requireNonNull(client), fingerprint);
    }

    /** The next requests are about this statement. Saying so again changes nothing. */
    void open(Sql sql, @Nullable TraceParent trace) {
        if (pipeline.isEmpty()) {
            busySinceNs = requireNonNull(recorder).nowNs();
        }
        Entry entry = last;
        if (entry == null || entry.lastSerial != NOT_SENT || entry.call.sql().fingerprint() != sql.fingerprint()) {
            entry = append(sql);
        }
        entry.call.traceUnder(trace);
    }

    /** The text of the Query or Parse that has been streaming through is now known. */
    void rename(Sql sql, @Nullable TraceParent trace) {
        if (last != null && !last.call.ran()) {
            last.call.begin(sql);
            last.call.traceUnder(trace);
        }
    }

    /** The request that was just sent runs the open statement. */
    void onSent() {
        if (last != null && last.lastSerial == NOT_SENT) {
            last.lastSerial = pipeline.nextSerial() - 1;
        }
    }

    void onData() {
        Entry entry = owner();
        if (entry != null && entry.lastSerial == pipeline.owedSerial()) {
            entry.call.onData();
        }
    }

    void onTag(Frame tag) {
        Entry entry = owner();
        if (entry != null && entry.lastSerial == pipeline.owedSerial()) {
            entry.call.onTag(tag);
        }
    }

    void onError(String sqlState) {
        Entry entry = owner();
        if (entry != null) {
            sawError = true;
            entry.call.onError(sqlState);
            entry.lastSerial = Math.min(entry.lastSerial, pipeline.owedSerial());
        }
    }

    /** Records the calls that the answers so far have ended. */
    void review() {
        if (first == null) {
            return;
        }
        int works = 0;
        int ended = 0;
        for (Entry entry = first; entry != null && hasEnded(entry); entry = entry.next) {
            ended++;
            works += isWork(entry) ? 1 : 0;
        }
        if (ended == 0 && !pipeline.isEmpty()) {
            return;
        }
        long nowNs = requireNonNull(recorder).nowNs();
        long spentNs = works == 0 && !pipeline.isEmpty() ? 0 : nowNs - busySinceNs;
        busySinceNs += spentNs;
        for (int i = 0; i < ended; i++) {
            Entry entry = requireNonNull(first);
            entry.call.addServerTime(works == 0 ? spentNs / ended : isWork(entry) ? spentNs / works : 0);
            endFirst();
        }
        if (ended == 0) {
            requireNonNull(first).call.addServerTime(spentNs);
        }
        sawError = false;
    }

    /** The loan is over, or its client has gone. What was still running has failed. */
    void end() {
        review();
        Entry running = running();
        if (running != null && !pipeline.isEmpty()) {
            running.call.addServerTime(requireNonNull(recorder).nowNs() - busySinceNs);
            if (pipeline.fatalError() == null) {
                running.call.onError(SqlState.CONNECTION_FAILURE);
            }
        }
        sawError = true;
        while (first != null) {
            endFirst();
        }
        sawError = false;
        recorder = null;
        client = null;
        latest = null;
    }

    private boolean hasEnded(Entry entry) {
        long owed = pipeline.owedSerial();
        if (entry.lastSerial != NOT_SENT) {
            return entry.lastSerial < owed;
        }
        return entry.next != null ? entry.next.firstSerial <= owed : pipeline.isQuiet();
    }

    /** After an error, a call without an answer has been skipped. Otherwise it was only prepared, or is empty. */
    private boolean counts(Entry entry) {
        return entry.call.ran() || (!sawError && entry.lastSerial == NOT_SENT);
    }

    private boolean isWork(Entry entry) {
        return counts(entry) && !entry.call.sql().preamble();
    }

    private @Nullable Entry running() {
        Entry entry = first;
        while (entry != null && entry.next != null && entry.call.sql().preamble()) {
            entry = entry.next;
        }
        return entry;
    }

    /** Whose answer is arriving. */
    private @Nullable Entry owner() {
        Entry entry = answering == null ? first : answering;
        if (entry == null) {
            return null;
        }
        long owed = pipeline.owedSerial();
        while (entry.next != null && entry.next.firstSerial <= owed) {
            entry = entry.next;
        }
        answering = entry;
        return entry.firstSerial <= owed ? entry : null;
    }

    private Entry append(Sql sql) {
        Entry entry = spare;
        if (entry == null) {
            entry = new Entry();
        } else {
            spare = entry.next;
            spareCount--;
        }
        entry.call.begin(sql);
        entry.firstSerial = pipeline.nextSerial();
        entry.lastSerial = NOT_SENT;
        entry.next = null;
        if (last == null) {
            first = entry;
        } else {
            last.next = entry;
        }
        last = entry;
        return entry;
    }

    private void endFirst() {
        Entry entry = requireNonNull(first);
        if (isWork(entry)) {
            entry.call.waited(waitNs, waitEndNs);
            waitNs = 0;
            waitEndNs = 0;
        }
        if (counts(entry)) {
            latest = entry.call.sql();
            requireNonNull(recorder).record(requireNonNull(client), entry.call);
        }
        first = entry.next;
        last = first == null ? null : last;
        answering = null;
        if (spareCount < MAX_SPARE) {
            entry.next = spare;
            spare = entry;
            spareCount++;
        }
    }
}
