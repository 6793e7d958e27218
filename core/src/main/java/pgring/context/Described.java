package pgring.context;

import org.jspecify.annotations.Nullable;
import pgring.control.ConnectionInfo;
import pgring.control.ConnectionState;

/** A connection that the console can show. */
public interface Described {
    /** Null if it is not worth showing. */
    @Nullable
    ConnectionState state();

    /** Only while it has a state. */
    ConnectionInfo describe();
}
