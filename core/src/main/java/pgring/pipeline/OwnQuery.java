package pgring.pipeline;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgring.wire.ByteSink;
import pgring.wire.Frame;
import pgring.wire.MessageReader;
import pgring.wire.MessageWriter;
import pgring.wire.Offer;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;
import pgring.wire.ServerMessage;
import pgring.wire.SqlState;

/** SQL that pgring runs on its own account, and its outcome. Values travel as bound parameters, never as SQL. */
public final class OwnQuery implements ReplyOwner {
    public static final String BEGIN = "BEGIN ISOLATION LEVEL READ COMMITTED";

    /** What it may read in all. Rows past that are dropped, and the outcome is an error. */
    private static final int MAX_RESULT_BYTES = 8 << 20;

    private static final PgError TOO_LARGE =
            PgError.error(SqlState.LIMIT_EXCEEDED, "the result of pgring's own query is too large");

    /** A name, so that the client's unnamed statement stays as it is. */
    private static final byte[] NAME = Requests.reserved("own");

    private static final int TEXT = 0;
    private static final int BINARY = 1;

    private final List<Consumer<Requests>> steps = new ArrayList<>();
    private final MessageReader reader = new MessageReader();
    private final List<List<@Nullable String>> rows = new ArrayList<>();
    private final List<String> tags = new ArrayList<>();
    private Runnable onAnswered = () -> {};
    private boolean simple;
    private boolean block;
    private @Nullable String prepared;
    private long resultBytes;
    private @Nullable PgError error;

    /** A simple Query. */
    public static OwnQuery simple(byte[] sql) {
        OwnQuery query = new OwnQuery();
        query.simple = true;
        query.steps.add(requests -> requests.query(sql).show());
        return query;
    }

    public static OwnQuery simple(String sql) {
        return simple(sql.getBytes(UTF_8));
    }

    /** Starts a query that must not wait for a safe snapshot, or fail on a standby, whatever the session's defaults. */
    public static OwnQuery readCommitted() {
        return new OwnQuery()
                .prepare("SET transaction_isolation = 'read committed'")
                .execute();
    }

    /** The same in a transaction block. Outside one, PostgreSQL before 18 logs a warning for each SET LOCAL. */
    public static OwnQuery inBlock() {
        OwnQuery query = new OwnQuery().prepare(BEGIN).execute();
        query.block = true;
        return query;
    }

    /** If so, an error leaves its transaction open. */
    public boolean isBlock() {
        return block;
    }

    /** Makes this the statement that {@link #execute} runs. All statements of a query are one transaction. */
    public OwnQuery prepare(String sql) {
        if (sql.equals(prepared)) {
            return this;
        }
        // Closing first heals a server on which an earlier query failed halfway.
        close(NAME);
        steps.add(requests -> requests.parse(NAME, sql));
        prepared = sql;
        return this;
    }

    /** Runs the statement with parameters and results in binary, which for bytea and text is the bytes themselves. */
    public OwnQuery execute(@Nullable String... rawParameters) {
        return execute(BINARY, rawParameters);
    }

    /** The same with parameters in text, which PostgreSQL reads as whatever type the statement needs. */
    public OwnQuery executeWithText(String... rawParameters) {
        return execute(TEXT, rawParameters);
    }

    private OwnQuery execute(int format, @Nullable String[] rawParameters) {
        MessageWriter arguments = new MessageWriter().int16(1).int16(format).int16(rawParameters.length);
        for (String parameter : rawParameters) {
            arguments.value(parameter == null ? null : parameter.getBytes(ISO_8859_1));
        }
        byte[] bytes = arguments.int16(1).int16(BINARY).toBytes();
        steps.add(requests -> {
            requests.bind(Requests.UNNAMED, NAME, bytes);
            requests.execute(Requests.UNNAMED);
        });
        return this;
    }

    public OwnQuery close(byte[] statement) {
        steps.add(requests -> requests.close(statement));
        return this;
    }

    /** Every statement's rows, with one char for each byte. */
    public List<List<@Nullable String>> rows() {
        return rows;
    }

    public @Nullable PgError error() {
        return error;
    }

    public boolean isSimple() {
        return simple;
    }

    public boolean completed(String tag) {
        return tags.contains(tag);
    }

    /** Sends it. {@code then} runs when its ReadyForQuery has come. */
    public void sendTo(Pipeline pipeline, Runnable then) {
        onAnswered = then;
        if (block) {
            prepare("COMMIT").execute();
        }
        Requests requests = new Requests(pipeline, this);
        steps.forEach(step -> step.accept(requests));
        if (prepared != null) {
            requests.close(NAME);
        }
        if (!simple) {
            requests.sync().show();
        }
    }

    @Override
    public ByteSink sink() {
        return ByteSink.DISCARD;
    }

    @Override
    public Offer onData(Frame frame) {
        if (frame.type() != ServerMessage.DATA_ROW) {
            return Offer.DROPPED;
        }
        if (frame.length() <= MAX_RESULT_BYTES && !frame.isWhole()) {
            return Offer.NEEDS_BYTES;
        }
        resultBytes += frame.length() + 64L;
        if (resultBytes > MAX_RESULT_BYTES) {
            fail(TOO_LARGE);
            return Offer.DROPPED;
        }
        MessageReader body = frame.body(reader);
        List<@Nullable String> row = new ArrayList<>();
        for (int left = body.int16(); left > 0; left--) {
            byte[] value = body.value();
            row.add(value == null ? null : new String(value, ISO_8859_1));
        }
        rows.add(row);
        return Offer.DROPPED;
    }

    @Override
    public void onTag(Reply reply, Frame frame) {
        tags.add(frame.body(reader).string());
    }

    @Override
    public void onCopyIn() {
        throw new ProtocolViolation("a query of pgring's started a COPY");
    }

    @Override
    public boolean onError(Reply reply, PgError failure, Frame frame) {
        fail(failure);
        return false;
    }

    @Override
    public boolean onReady() {
        onAnswered.run();
        return false;
    }

    private void fail(PgError failure) {
        if (error == null) {
            error = failure;
        }
    }
}
