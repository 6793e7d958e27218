package pgring.fuzz.simulation;

import java.util.List;

/** A broken promise. It is an Error so that the pooler's own handlers do not catch it. */
final class Violation extends AssertionError {
    private static final long serialVersionUID = 1;

    enum Check {
        CAP,
        ROUTE_LIMIT,
        LENT_TWICE,
        WRONG_REPLY,
        WRONG_REQUEST,
        WRONG_STATE,
        HALF_TRANSACTION,
        LOST_WRITE,
        STRAY_CANCEL,
        NOTIFICATION,
        NEEDLESS_ERROR,
        LOST_WAKE_UP,
        NO_PROGRESS,
        LEAK,
        MISCOUNT,
        CRASH
    }

    final Check check;

    /** The clients and backends whose part of the trace explains it. None stands for all. */
    final transient List<Object> parties;

    Violation(Check check, String detail, Object... parties) {
        super(check + ": " + detail);
        this.check = check;
        this.parties = List.of(parties);
    }
}
