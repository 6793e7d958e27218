package pgring.relay;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.Pipeline;
import pgring.pipeline.Reply;
import pgring.pipeline.ReplyOwner;
import pgring.pipeline.Requests;
import pgring.wire.ByteSink;
import pgring.wire.Frame;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;

/**
 * Sends a {@link DeferredBegin} in front of a loan's first request. No Sync comes between them, so if the BEGIN fails, the
 * server skips that request instead of running it outside a transaction.
 */
final class BeginPrelude implements Pipeline.Prelude, ReplyOwner {
    private static final byte[] NAME = Requests.reserved("begin");
    private static final byte[] RUN = Requests.runOf(NAME);

    private final Requests requests;
    private @Nullable DeferredBegin begin;
    private byte @Nullable [] prepared;
    private boolean unconfirmed;
    private boolean failed;

    BeginPrelude(Pipeline pipeline) {
        requests = new Requests(pipeline, this);
    }

    BeginPrelude of(DeferredBegin deferred) {
        begin = deferred;
        return this;
    }

    /** Whether it has been sent and may yet fail. A later batch would not be skipped then, and so must wait. */
    boolean isUnconfirmed() {
        return unconfirmed;
    }

    void forgetStatement() {
        prepared = null;
    }

    boolean hasFailed() {
        return failed;
    }

    @Override
    public void sendTo(Pipeline pipeline) {
        byte[] statement = requireNonNull(begin).statement;
        unconfirmed = true;
        if (!Arrays.equals(statement, prepared)) {
            prepared = statement;
            requests.close(NAME);
            requests.parse(NAME, statement, statement.length, Requests.UNNAMED);
        }
        pipeline.sendTransaction(RUN, 1, this);
        if (begin.cameAsQuery) {
            pipeline.closeUnnamedPortal(this);
        }
        pipeline.assumeTransaction();
    }

    @Override
    public ByteSink sink() {
        return ByteSink.DISCARD;
    }

    @Override
    public void onTag(Reply reply, Frame frame) {
        unconfirmed = false;
    }

    @Override
    public boolean onError(Reply reply, PgError error, Frame frame) {
        failed = true;
        throw new ProtocolViolation("cannot begin the transaction: " + error.message());
    }
}
