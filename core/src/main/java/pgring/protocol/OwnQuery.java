package pgring.protocol;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.wire.ByteSink;
import pgring.wire.MessageReader;
import pgring.wire.MessageWriter;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** SQL that pgring runs on its own account, and its outcome. Values travel as bound parameters, never as SQL. */
public final class OwnQuery {
    /** What it may read in all. Rows past that are dropped, and the outcome is an error. */
    static final int MAX_RESULT_BYTES = 8 << 20;

    static final PgError TOO_LARGE =
            PgError.error(SqlState.LIMIT_EXCEEDED, "the result of pgring's own query is too large");

    /** A name, so that the client's unnamed statement stays as it is. */
    private static final byte[] NAME = Requests.reserved("own");

    private final MessageWriter requests = new MessageWriter();
    private final List<List<@Nullable String>> rows = new ArrayList<>();
    private final List<String> tags = new ArrayList<>();
    private boolean simple;
    private boolean prepared;
    private long resultBytes;
    private @Nullable PgError error;

    /** A simple Query. */
    public static OwnQuery simple(byte[] sql) {
        OwnQuery query = new OwnQuery();
        query.simple = true;
        query.requests.begin('Q').string(sql).end();
        return query;
    }

    public static OwnQuery simple(String sql) {
        return simple(sql.getBytes(UTF_8));
    }

    /** Starts a query that must not wait for a safe snapshot, or fail on a standby, whatever the session's defaults. */
    static OwnQuery readCommitted() {
        return new OwnQuery()
                .prepare("SET transaction_isolation = 'read committed'")
                .execute();
    }

    /** Makes this the statement that {@link #execute} runs. All statements of a query are one transaction. */
    public OwnQuery prepare(String sql) {
        // Closing first heals a server on which an earlier query failed halfway.
        Requests.close(requests, NAME);
        requests.begin('P').string(NAME).string(sql).int16(0).end();
        prepared = true;
        return this;
    }

    /** Runs the statement with parameters and results in binary, which for bytea and text is the bytes themselves. */
    public OwnQuery execute(@Nullable String... rawParameters) {
        requests.begin('B')
                .string(Requests.UNNAMED)
                .string(NAME)
                .int16(1)
                .int16(1)
                .int16(rawParameters.length);
        for (String parameter : rawParameters) {
            requests.value(parameter == null ? null : parameter.getBytes(ISO_8859_1));
        }
        requests.int16(1).int16(1).end();
        requests.begin('E').string(Requests.UNNAMED).int32(0).end();
        return this;
    }

    /** Every statement's rows, with one char for each byte. */
    public List<List<@Nullable String>> rows() {
        return rows;
    }

    public @Nullable PgError error() {
        return error;
    }

    OwnQuery close(byte[] name) {
        Requests.close(requests, name);
        return this;
    }

    boolean isSimple() {
        return simple;
    }

    boolean completed(String tag) {
        return tags.contains(tag);
    }

    void sendTo(ByteSink server) {
        if (prepared) {
            Requests.close(requests, NAME);
        }
        if (!simple) {
            Requests.sync(requests);
        }
        requests.sendTo(server);
    }

    void onRow(MessageReader body) {
        resultBytes += body.remaining() + 64;
        if (resultBytes > MAX_RESULT_BYTES) {
            onError(TOO_LARGE);
            return;
        }
        List<@Nullable String> row = new ArrayList<>();
        for (int left = body.int16(); left > 0; left--) {
            byte[] value = body.value();
            row.add(value == null ? null : new String(value, ISO_8859_1));
        }
        rows.add(row);
    }

    void onTag(String tag) {
        tags.add(tag);
    }

    void onError(PgError failure) {
        if (error == null) {
            error = failure;
        }
    }
}
