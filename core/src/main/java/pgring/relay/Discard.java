package pgring.relay;

import org.jspecify.annotations.Nullable;
import pgring.pipeline.Consequence;
import pgring.pipeline.Pipeline;
import pgring.pipeline.Requests;
import pgring.wire.PgError;

/** A hidden DISCARD of one kind, in front of a client's request. */
final class Discard implements Consequence<Runnable> {
    private static final byte[] NAME = Requests.reserved("discard");
    private static final long NO_BATCH = -1;

    private final Pipeline pipeline;
    private final Requests requests;
    private final String sql;
    private final Runnable onDone;

    /** The batch of the client's that does not run unless the last one has. */
    private long coveredBatch = NO_BATCH;

    Discard(Pipeline pipeline, Requests requests, String sql, Runnable onDone) {
        this.pipeline = pipeline;
        this.requests = requests;
        this.sql = sql;
        this.onDone = onDone;
    }

    /** Whether one is under way for this batch. That of an earlier batch may yet be skipped. */
    boolean coversThisBatch() {
        return coveredBatch == pipeline.batchNumber();
    }

    /** In a batch of their own, the hidden requests cannot make the server skip a Query that follows, or share its transaction. */
    void send(boolean ownBatch, boolean forQuery) {
        requests.run(NAME, sql, ownBatch).then(this, onDone);
        requests.close(NAME).silent(ownBatch);
        if (ownBatch) {
            requests.sync();
        }
        coveredBatch = forQuery ? NO_BATCH : pipeline.batchNumber();
    }

    @Override
    public void commit(Runnable done) {
        coveredBatch = NO_BATCH;
        done.run();
    }

    @Override
    public void undo(Runnable done, @Nullable PgError error) {
        coveredBatch = NO_BATCH;
    }
}
