package pgring.pipeline;

import org.jspecify.annotations.Nullable;
import pgring.wire.Frame;
import pgring.wire.PgError;

/**
 * What a request changes in pgring's own books. The change is made when the request is sent, so that later requests can
 * build on it, and is undone if the request fails or is skipped.
 *
 * @param <T> what the change is about. It travels with the reply, so that one instance serves every request.
 */
public interface Consequence<T> {
    /** The ParameterDescription of a Describe, and then its RowDescription or NoData. */
    default void onDescription(T subject, Frame description) {}

    default void commit(T subject) {}

    /** The request failed with this error, or with null never ran. */
    default void undo(T subject, @Nullable PgError error) {}
}
