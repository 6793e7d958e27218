package pgring.relay;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.queries.Sql;
import pgring.sql.ClientEncoding;
import pgring.sql.Effect;
import pgring.sql.Reach;
import pgring.sql.SqlScanner;
import pgring.sql.Verdict;
import pgring.statements.WholeRequest;
import pgring.wire.Frame;
import pgring.wire.MessageWriter;
import pgring.wire.ServerMessage;

/**
 * A BEGIN that comes by itself is answered at once, and goes to a server in front of the transaction's first statement. Only
 * forms that no server refuses are deferred.
 */
public final class DeferredBegin {
    private static final List<DeferredBegin> FORMS = Stream.of(
                    "begin", "begin transaction", "begin work", "start transaction")
            .flatMap(start -> Stream.of("", " isolation level read committed", " isolation level repeatable read")
                    .map(start::concat))
            .flatMap(start -> Stream.of(start, start + " read only"))
            .flatMap(sql -> Stream.of(new DeferredBegin(sql, true), new DeferredBegin(sql, false)))
            .toList();

    private final String sql;
    private final byte[] tag;
    private final Verdict verdict;
    private final Sql label;

    /** A Parse's body. */
    final byte[] statement;

    /** A Query leaves no portal behind. */
    final boolean cameAsQuery;

    private DeferredBegin(String sql, boolean cameAsQuery) {
        this.cameAsQuery = cameAsQuery;
        this.sql = sql;
        SqlScanner scanner = new SqlScanner();
        scanner.begin(true, ClientEncoding.UTF8, Reach.NONE);
        scanner.scan(new UnsafeBuffer(sql.getBytes(ISO_8859_1)), 0, sql.length());
        verdict = scanner.finish();
        label = Sql.of(scanner.fingerprint(), scanner.normalText());
        tag = (sql.startsWith("begin") ? "BEGIN" : "START TRANSACTION").getBytes(ISO_8859_1);
        statement = new MessageWriter()
                .string(sql.toUpperCase(Locale.ROOT))
                .int16(0)
                .toBytes();
    }

    /** Returns null unless the request, which starts with the frame, is such a BEGIN. */
    public static @Nullable DeferredBegin of(WholeRequest request, Frame first) {
        int letter = request.textByte(first, 0) | 0x20;
        if ((letter != 'b' && (letter != 's' || (request.textByte(first, 1) | 0x20) != 't'))
                || request.hasArguments()) {
            return null;
        }
        for (int i = 0; i < FORMS.size(); i++) {
            if (FORMS.get(i).cameAsQuery == request.isQuery() && FORMS.get(i).isTextOf(request, first)) {
                return FORMS.get(i);
            }
        }
        return null;
    }

    /** The form that has this {@link #sql}, for a client that another process has answered. */
    public static @Nullable DeferredBegin named(String sql) {
        return FORMS.stream().filter(form -> form.sql.equals(sql)).findAny().orElse(null);
    }

    public String sql() {
        return sql;
    }

    /** Such a transaction may run on a replica, which is chosen by its BEGIN. */
    boolean isReadOnly() {
        return verdict.has(Effect.BEGIN_READ_ONLY);
    }

    /** How the statistics show it. */
    public Sql label() {
        return label;
    }

    /** Writes what a server would answer. */
    public MessageWriter answer(WholeRequest request, MessageWriter out) {
        if (request.parses()) {
            out.begin(ServerMessage.PARSE_COMPLETE).end();
        }
        if (!request.isQuery()) {
            out.begin(ServerMessage.BIND_COMPLETE).end();
        }
        if (request.describes()) {
            out.begin(ServerMessage.NO_DATA).end();
        }
        return out.begin(ServerMessage.COMMAND_COMPLETE).string(tag).end().readyForQuery('T');
    }

    Verdict verdict() {
        return verdict;
    }

    private boolean isTextOf(WholeRequest request, Frame first) {
        int at = 0;
        while (at < sql.length() && Character.toLowerCase(request.textByte(first, at)) == sql.charAt(at)) {
            at++;
        }
        return at == sql.length() && request.textByte(first, request.textByte(first, at) == ';' ? at + 1 : at) == 0;
    }
}
