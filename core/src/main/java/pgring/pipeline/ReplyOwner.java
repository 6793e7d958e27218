package pgring.pipeline;

import pgring.wire.ByteSink;
import pgring.wire.Frame;
import pgring.wire.Offer;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;

/** Whom an answer is for: a client, or a query of pgring's own. */
public interface ReplyOwner {
    /** Where the frames go that it may see. */
    ByteSink sink();

    /** Throws {@link ProtocolViolation} if the frame is larger than it takes. */
    default void checkSize(Frame frame) {}

    /** A DataRow or CopyData, which may not be whole. {@link Offer#TAKEN} sends it to the sink. */
    default Offer onData(Frame frame) {
        return Offer.TAKEN;
    }

    /** A CommandComplete, also that of a hidden request. */
    default void onTag(Reply reply, Frame frame) {}

    /** A RowDescription or NoData, also that of a hidden request. */
    default void onColumns(Frame frame) {}

    default void onCopyIn() {}

    /** An error that ends the request. Returns whether the frame goes to the sink as it is. */
    default boolean onError(Reply reply, PgError error, Frame frame) {
        return true;
    }

    /** An error that ends the connection. It then goes to the sink. */
    default void onFatalError(PgError error) {}

    /** A ReadyForQuery that is not hidden. Returns whether it goes to the sink now. */
    default boolean onReady() {
        return true;
    }

    /** Returns whether the notification goes to the sink. */
    default boolean onNotification(Frame frame) {
        return false;
    }
}
