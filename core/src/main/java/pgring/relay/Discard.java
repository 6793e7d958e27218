package pgring.relay;

import org.jspecify.annotations.Nullable;
import pgring.pipeline.Consequence;
import pgring.pipeline.Requests;
import pgring.wire.PgError;

/** A hidden DISCARD of one kind, in front of a client's request. */
final class Discard implements Consequence<Runnable> {
    private static final byte[] NAME = Requests.reserved("discard");
    private static final byte[] NO_ARGUMENTS = new byte[6];

    private final Requests requests;
    private final String sql;
    private final Runnable onDone;
    private boolean underWay;

    Discard(Requests requests, String sql, Runnable onDone) {
        this.requests = requests;
        this.sql = sql;
        this.onDone = onDone;
    }

    boolean isUnderWay() {
        return underWay;
    }

    /** In a batch of their own, the hidden requests cannot make the server skip a Query that follows, or share its transaction. */
    void send(boolean ownBatch) {
        requests.close(NAME).silent(ownBatch);
        requests.parse(NAME, sql).silent(ownBatch);
        requests.bind(NAME, NAME, NO_ARGUMENTS).silent(ownBatch);
        requests.execute(NAME).silent(ownBatch).then(this, onDone);
        underWay = true;
        requests.close(NAME).silent(ownBatch);
        if (ownBatch) {
            requests.sync();
        }
    }

    @Override
    public void commit(Runnable done) {
        underWay = false;
        done.run();
    }

    @Override
    public void undo(Runnable done, @Nullable PgError error) {
        underWay = false;
    }
}
