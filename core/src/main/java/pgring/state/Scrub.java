package pgring.state;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.OwnQuery;
import pgring.pipeline.Pipeline;
import pgring.pipeline.Reply;
import pgring.pipeline.ReplyOwner;
import pgring.pipeline.Requests;
import pgring.wire.ByteSink;
import pgring.wire.ClientMessage;
import pgring.wire.Frame;
import pgring.wire.MessageWriter;
import pgring.wire.Offer;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;

/**
 * Removes whatever code that pgring misjudged may have left in a session. Unlike DISCARD ALL it keeps prepared statements,
 * and can travel in front of the next client's request.
 *
 * <p>There it is a transaction block without a Sync. So it costs no system call, and if it fails the server skips that
 * request instead of running it in an unclean session.
 */
public final class Scrub implements Pipeline.Prelude, ReplyOwner {

    private static final int MAX_SETTINGS = 32;
    private static final int MAX_SETTINGS_CHARS = 4096;
    private static final Pattern LONG_TIMEOUT = Pattern.compile("0|[1-9]\\d{3,}(ms)?|[1-9]\\d* ?(s|min|h|d)");

    private final ServerSettings settings;

    /** What {@link #frames} was written for. */
    private @Nullable Parameters writtenFor;

    private boolean writtenWithSequences;
    private List<String> statements = List.of();
    private byte @Nullable [] frames;
    private boolean prepared;
    private boolean withSequences;
    private int tagsOwed;
    private boolean failed;

    public Scrub(ServerSettings settings) {
        this.settings = settings;
    }

    /** Returns false if the server must be scrubbed by a query of its own, whose failure can be answered with a second way. */
    public boolean prepareAhead(boolean discardSequences) {
        Parameters wanted = settings.actual();
        if (!wanted.equals(writtenFor) || discardSequences != writtenWithSequences) {
            writtenFor = wanted;
            writtenWithSequences = discardSequences;
            frames = isSureToApply(wanted) ? write(wanted, discardSequences) : null;
        }
        withSequences = discardSequences;
        return frames != null && settings.hasBeenScrubbed();
    }

    /** A client's SQL may have deallocated its statements. */
    public void forgetStatements() {
        prepared = false;
    }

    /** Whether it has been sent and may yet fail. A later batch would not be skipped then, and so must wait. */
    public boolean isUnconfirmed() {
        return tagsOwed > 0;
    }

    /** If so, the server has skipped the request behind it. */
    public boolean hasFailed() {
        return failed;
    }

    @Override
    public void sendTo(Pipeline pipeline) {
        if (!prepared) {
            prepared = true;
            Requests requests = new Requests(pipeline, this);
            for (int i = 0; i < statements.size(); i++) {
                requests.close(nameOf(i));
                requests.parse(nameOf(i), statements.get(i));
            }
        }
        tagsOwed = statements.size();
        pipeline.sendTransaction(requireNonNull(frames), tagsOwed, this);
        settings.onScrubbed(withSequences);
    }

    @Override
    public ByteSink sink() {
        return ByteSink.DISCARD;
    }

    @Override
    public Offer onData(Frame frame) {
        return Offer.DROPPED;
    }

    @Override
    public void onTag(Reply reply, Frame frame) {
        tagsOwed--;
    }

    @Override
    public boolean onError(Reply reply, PgError error, Frame frame) {
        failed = true;
        throw new ProtocolViolation("cannot clear the last client's session: " + error.message());
    }

    private static boolean isSureToApply(Parameters wanted) {
        int chars = 0;
        for (int i = 0; i < wanted.size(); i++) {
            String name = wanted.name(i);
            String value = wanted.value(i);
            chars += name.length() + value.length();
            if (name.equals(StateQuery.ROLE)
                    || name.equals(StateQuery.AUTHORIZATION)
                    || name.equals("temp_buffers")
                    || (value.isEmpty() && name.indexOf('.') >= 0)
                    || ((name.equals("statement_timeout") || name.equals("transaction_timeout"))
                            && !LONG_TIMEOUT.matcher(value).matches())) {
                return false;
            }
        }
        return wanted.size() <= MAX_SETTINGS && chars <= MAX_SETTINGS_CHARS;
    }

    /** A Bind and an Execute for each statement. The one with parameters gives the settings back. */
    private byte[] write(Parameters wanted, boolean discardSequences) {
        StringBuilder select = new StringBuilder(RestoreQuery.UNLOCK);
        for (int i = 0; i < wanted.size(); i++) {
            boolean ascii = US_ASCII.newEncoder().canEncode(wanted.name(i) + wanted.value(i));
            select.append(", ").append(ascii ? setAsciiConfig(2 * i + 1) : RestoreQuery.setConfig(2 * i + 1));
        }
        List<String> all = new ArrayList<>(List.of(OwnQuery.BEGIN));
        all.addAll(RestoreQuery.RESETS);
        all.addAll(RestoreQuery.REMOVALS);
        if (discardSequences) {
            all.add(RestoreQuery.SEQUENCES);
        }
        all.addAll(List.of(select.toString(), "COMMIT"));
        prepared &= all.equals(statements);
        statements = all;
        MessageWriter out = new MessageWriter();
        for (int i = 0; i < all.size(); i++) {
            int values = i == all.size() - 2 ? wanted.size() : 0;
            out.begin(ClientMessage.BIND)
                    .string("")
                    .string(nameOf(i))
                    .int16(1)
                    .int16(1)
                    .int16(2 * values);
            for (int j = 0; j < values; j++) {
                out.value(wanted.name(j).getBytes(ISO_8859_1))
                        .value(wanted.value(j).getBytes(ISO_8859_1));
            }
            out.int16(0).end().begin(ClientMessage.EXECUTE).string("").int32(0).end();
        }
        return out.toBytes();
    }

    /** ASCII is the same in every encoding, so the server is spared two conversions. */
    private static String setAsciiConfig(int parameter) {
        return "pg_catalog.set_config($" + parameter + ", $" + (parameter + 1) + ", false) IS NULL";
    }

    private static byte[] nameOf(int statement) {
        return Requests.reserved("s" + statement);
    }
}
