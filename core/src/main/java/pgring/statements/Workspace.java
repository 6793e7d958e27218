package pgring.statements;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongSupplier;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.sql.SqlScanner;
import pgring.sql.TraceParent;
import pgring.sql.Verdict;
import pgring.wire.Dialect;
import pgring.wire.Frame;
import pgring.wire.Frames;
import pgring.wire.MessageReader;
import pgring.wire.MessageWriter;

/** The scratch objects that all conversations of one shard share, and the reading of SQL that needs them. */
public final class Workspace {
    private static final DirectBuffer LAST_STATEMENT = new UnsafeBuffer(new byte[] {'\n', 'a', ';', ' '});

    private static final int MAX_SPARE_UNNAMED = 1024;
    private static final int MAX_SPARE_UNNAMED_BYTES = 8 * 1024;

    /** When memory is short, a longer unnamed statement is shared with other clients rather than copied for each. */
    private static final int TINY_UNNAMED_BYTES = 256;

    /** Whoever writes to it sends what they wrote before they call anything else. */
    public final MessageWriter writer = new MessageWriter();

    public final MessageReader reader = new MessageReader();

    /** Reads the {@link ParseClock}. */
    final LongSupplier parseClock;

    private final SqlScanner scanner = new SqlScanner();
    private final SqlScanner otherScanner = new SqlScanner();
    private final ArrayDeque<Unnamed> spareUnnamed = new ArrayDeque<>();

    private final @Nullable Statement[] recent = new Statement[256];
    private final StatementStore store;
    private boolean readsTraces;
    private long spareBytes;

    /** With a store of its own, which has no limit. */
    public Workspace() {
        this(new StatementStore(), () -> 0);
    }

    public Workspace(StatementStore store, LongSupplier parseClock) {
        this.store = store;
        this.parseClock = parseClock;
    }

    /** From now on it keeps the trace context of sampled statements, which allocates. */
    public void readTraces() {
        readsTraces = true;
    }

    /** Whether a named Parse of this size is worth waiting for. */
    public boolean couldHold(int parseBytes) {
        return store.couldHold(parseBytes);
    }

    /** Whether the process has the memory for the client to add this statement. */
    public boolean hasRoomFor(Prepared prepared, ClientStatements statements) {
        return store.hasRoomForNamed(prepared.statement, statements.bytes());
    }

    /** Scans a text that is wholly at hand. */
    public Verdict scan(Dialect dialect, DirectBuffer text, int offset, int length) {
        dialect.begin(scanner);
        scanner.scan(text, offset, length);
        Verdict verdict = scanner.finish();
        if (!scanner.dependsOnStringSyntax() || !hasQuoteAfterBackslash(text, offset, length)) {
            return verdict;
        }
        // An earlier statement of its batch may have changed the setting, which the server reports only at the batch's
        // end.
        otherScanner.begin(!dialect.standardStrings(), dialect.encoding(), dialect.reach());
        otherScanner.scan(text, offset, length);
        Verdict other = otherScanner.finish();
        return other.equals(verdict) ? verdict : verdict.orSessionEffectsOf(other);
    }

    /** The offset from the text's start at which each of its statements ends, before any semicolon. */
    public List<Integer> statementEnds(Dialect dialect, DirectBuffer text, int offset, int length) {
        List<Integer> ends = new ArrayList<>();
        dialect.begin(otherScanner);
        for (int i = 0; i < length; i++) {
            otherScanner.scan(text, offset + i, 1);
            if (otherScanner.statements() > ends.size()) {
                ends.add(i);
            }
        }
        var _ = otherScanner.finish();
        if (otherScanner.statements() > ends.size()) {
            ends.add(length);
        }
        return ends;
    }

    private static boolean hasQuoteAfterBackslash(DirectBuffer text, int offset, int length) {
        for (int i = offset + 1; i < offset + length; i++) {
            if (text.getByte(i) == '\'' && text.getByte(i - 1) == '\\') {
                return true;
            }
        }
        return false;
    }

    /** Of the text that was scanned last. */
    public long fingerprint() {
        return scanner.fingerprint();
    }

    /** Of the text that was scanned last. */
    public String normalText() {
        return scanner.normalText();
    }

    /** Null if its text was not kept, or now reads otherwise. It may scan the text again. */
    public @Nullable String normalText(Dialect dialect, Unnamed unnamed) {
        if (unnamed.fingerprint != fingerprint() && unnamed.isKept()) {
            DirectBuffer text = unnamed.sql();
            var _ = scan(dialect, text, 0, text.capacity());
        }
        return unnamed.fingerprint == fingerprint() ? normalText() : null;
    }

    /** Gives its fingerprint to a statement whose text has streamed through. */
    public void identify(Unnamed unnamed, long fingerprint) {
        if (unnamed != Unnamed.NONE && unnamed.fingerprint == 0) {
            unnamed.fingerprint = fingerprint;
        }
    }

    /** Of the text that was scanned last. Null unless spans are exported. */
    public @Nullable TraceParent traceParent() {
        return readsTraces ? scanner.traceParent() : null;
    }

    /** Scans a whole Query. */
    public Verdict scanQuery(Dialect dialect, Frame query) {
        return scan(dialect, query.buffer(), query.bodyOffset(), query.length() - Frames.HEADER_BYTES);
    }

    /** Reads a whole Parse of a named statement. */
    public Prepared readNamed(Dialect dialect, Frame parse, int nameEnd) {
        DirectBuffer buffer = parse.buffer();
        int textBytes = RequestLayout.textBytes(parse, nameEnd + 1, reader);
        Verdict verdict = scan(dialect, buffer, nameEnd + 1, textBytes);
        byte[] bytes = new byte[parse.end() - nameEnd - 1];
        buffer.getBytes(nameEnd + 1, bytes);
        // Each request has its own trace context, so no two would share the statement.
        scanner.blankTraceContext(bytes, nameEnd + 1, textBytes);
        Statement statement = Statement.of(store, bytes, textBytes);
        if (statement.normalText.isEmpty()) {
            statement.normalText = normalText();
        }
        Prepared prepared = new Prepared(
                ClientStatements.name(buffer, parse.bodyOffset(), nameEnd - parse.bodyOffset()),
                statement,
                verdict,
                dialect.reach());
        prepared.fingerprint = fingerprint();
        prepared.trace = traceParent();
        prepared.parsedAt = parseClock.getAsLong();
        prepared.spelling = Spelling.of(statement, scanner.dependsOnStringSyntax(), dialect);
        return prepared;
    }

    /**
     * Reads a whole Parse of the unnamed statement. A large text is kept only if there is room. Whoever drops the result
     * recycles it.
     */
    public Unnamed readUnnamed(Dialect dialect, Frame parse) {
        int text = parse.bodyOffset() + 1;
        int textBytes = RequestLayout.textBytes(parse, text, reader);
        Unnamed statement = takeUnnamed();
        int length = parse.end() - text;
        if (isCopied(length)) {
            statement.keep(parse);
        } else {
            Statement large = Statement.of(store, parse.buffer(), text, textBytes, length);
            if (length > MAX_SPARE_UNNAMED_BYTES ? store.hasRoomForUnnamed(large) : store.hasRoomForNamed(large, 0)) {
                statement.keep(large);
            }
        }
        statement.verdict = scan(dialect, parse.buffer(), text, textBytes);
        statement.judgedUnder = dialect.reach();
        statement.fingerprint = fingerprint();
        statement.trace = traceParent();
        return statement;
    }

    /** The statement of a Parse that the request has judged already. */
    Unnamed keepUnnamed(Frame parse, WholeRequest request) {
        Unnamed statement = takeUnnamed();
        statement.keep(parse);
        statement.verdict = request.verdict;
        statement.judgedUnder = request.judgedUnder;
        statement.fingerprint = request.fingerprint;
        return statement;
    }

    /** The shared form of an unnamed Parse. One that was asked for lately allocates nothing. */
    Statement recentStatement(Frame parse, int textBytes, long fingerprint) {
        int text = parse.bodyOffset() + 1;
        int length = parse.end() - text;
        int slot = Long.hashCode(fingerprint) & (recent.length - 1);
        Statement known = recent[slot];
        boolean same = known != null && known.bytes.length == length;
        for (int i = 0; known != null && same && i < length; i++) {
            same = known.bytes[i] == parse.buffer().getByte(text + i);
        }
        if (known == null || !same) {
            known = Statement.of(store, parse.buffer(), text, textBytes, length);
            recent[slot] = known;
        }
        return known;
    }

    /** Whether the text ends in a string, a comment or a parenthesis, and so is a syntax error that would swallow an addition. */
    public boolean endsOpen(Dialect dialect, DirectBuffer text, int offset, int length) {
        dialect.begin(otherScanner);
        otherScanner.scan(text, offset, length);
        int before = otherScanner.statements();
        otherScanner.scan(LAST_STATEMENT, 0, LAST_STATEMENT.capacity());
        return otherScanner.statements() == before;
    }

    /** The statement's verdict under what is known of the database now. */
    public Verdict judge(Dialect dialect, Scanned statement) {
        if (!statement.judgedUnder.equals(dialect.reach()) && statement.isKept()) {
            DirectBuffer text = statement.sql();
            statement.verdict = scan(dialect, text, 0, text.capacity());
            statement.judgedUnder = dialect.reach();
        }
        return statement.verdict;
    }

    /** The verdict on a whole Query, with its commands about savepoints too. */
    public Verdict withSavepoints(Dialect dialect, Verdict verdict, Frame query) {
        return withSavepoints(
                dialect,
                verdict,
                new UnsafeBuffer(query.buffer(), query.bodyOffset(), query.length() - Frames.HEADER_BYTES));
    }

    public Verdict withSavepoints(Dialect dialect, Scanned statement) {
        return statement.isKept() ? withSavepoints(dialect, statement.verdict, statement.sql()) : statement.verdict;
    }

    private Verdict withSavepoints(Dialect dialect, Verdict verdict, DirectBuffer text) {
        dialect.begin(otherScanner);
        otherScanner.findSavepoints();
        otherScanner.scan(text, 0, text.capacity());
        return verdict.withCommands(otherScanner.finish().commands());
    }

    public Verdict withEveryReset(Dialect dialect, Scanned statement) {
        return statement.isKept() ? withEveryReset(dialect, statement.sql()) : statement.verdict;
    }

    public Verdict withEveryReset(Dialect dialect, DirectBuffer text) {
        dialect.begin(otherScanner);
        otherScanner.findEveryReset();
        otherScanner.scan(text, 0, text.capacity());
        return otherScanner.finish();
    }

    public void recycle(Unnamed unnamed) {
        if (unnamed != Unnamed.NONE
                && unnamed.shared == null
                && isCopied(unnamed.capacity())
                && spareUnnamed.size() < MAX_SPARE_UNNAMED) {
            unnamed.reset();
            spareUnnamed.addLast(unnamed);
            spareBytes += unnamed.capacity();
        }
    }

    public long spareBytes() {
        return spareBytes;
    }

    public void keepSpare(long bytes) {
        while (spareBytes > bytes) {
            spareBytes -= spareUnnamed.removeFirst().capacity();
        }
    }

    Unnamed takeUnnamed() {
        Unnamed spare = spareUnnamed.pollLast();
        if (spare == null) {
            return new Unnamed();
        }
        spareBytes -= spare.capacity();
        return spare;
    }

    private boolean isCopied(int unnamedBytes) {
        return unnamedBytes <= TINY_UNNAMED_BYTES
                || (unnamedBytes <= MAX_SPARE_UNNAMED_BYTES && !store.isMemoryShort());
    }
}
