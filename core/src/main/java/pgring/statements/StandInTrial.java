package pgring.statements;

import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgring.pipeline.Consequence;
import pgring.pipeline.Requests;
import pgring.wire.Frame;
import pgring.wire.Frames;
import pgring.wire.MessageReader;
import pgring.wire.PgError;
import pgring.wire.ServerMessage;
import pgring.wire.SqlState;

/**
 * Finds out, before a Query or a portal runs, whether the statements that it executes are still valid and have their columns. A stand-in
 * is parsed afresh, so the server itself would notice neither.
 */
final class StandInTrial implements Consequence<Prepared> {
    /** Whether a Sync of pgring's cannot end a transaction of the client's. */
    final boolean hasOwnBatch;

    final boolean beganIdle;

    /** Those whose columns have changed. */
    final Set<Prepared> stale = new LinkedHashSet<>();

    private final MessageReader reader = new MessageReader();
    private long shape;
    private byte @Nullable [] error;

    StandInTrial(boolean hasOwnBatch, boolean beganIdle) {
        this.hasOwnBatch = hasOwnBatch;
        this.beganIdle = beganIdle;
    }

    /** Its stand-in has just been sent. */
    void describe(Prepared prepared, Requests requests) {
        requests.describe(prepared.name).silent(true).then(this, prepared);
    }

    @Override
    public void onDescription(Prepared prepared, Frame description) {
        shape = Shape.with(shape, description, reader);
        if (description.type() != ServerMessage.PARAMETER_DESCRIPTION
                && prepared.shape != Shape.UNKNOWN
                && prepared.shape != shape) {
            stale.add(prepared);
        }
    }

    void onError(PgError parsed, Frame frame) {
        if (!parsed.sqlState().equals(SqlState.IN_FAILED_TRANSACTION)) {
            error = frame.isWhole() ? Frames.of(ServerMessage.ERROR, frame.copyBody()) : Frames.error(parsed);
        }
    }

    /** The ErrorResponse of a statement that could not be parsed, unless the transaction had failed before. */
    byte @Nullable [] error() {
        return error;
    }
}
