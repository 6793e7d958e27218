package pgring.bench.load;

import java.io.IOException;

/** An ErrorResponse. After one that a query caused, the connection is still usable. */
public final class ServerError extends IOException {
    private static final long serialVersionUID = 1;

    private final String sqlState;

    ServerError(String sqlState, String message) {
        super(sqlState + " " + message);
        this.sqlState = sqlState;
    }

    String sqlState() {
        return sqlState;
    }
}
