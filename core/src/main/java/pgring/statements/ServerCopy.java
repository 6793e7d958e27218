package pgring.statements;

import org.jspecify.annotations.Nullable;

/** A statement as one server holds it, under a name of pgring's. */
final class ServerCopy {
    final byte[] name;
    final Statement.Handle statement;

    /** The settings it was parsed under, or a token for one client whose settings were in flux. */
    final Object context;

    /** By {@link ParseClock}. */
    long parsedAt;

    long shape = Shape.UNKNOWN;

    /** The client's statement for which it is being parsed, until the server has described it. */
    @Nullable
    Prepared pendingFor;

    ServerCopy(byte[] name, Statement.Handle statement, Object context) {
        this.name = name;
        this.statement = statement;
        this.context = context;
    }
}
