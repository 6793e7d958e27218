package pgring.relay;

import org.jspecify.annotations.Nullable;
import pgring.sql.Effect;
import pgring.statements.Shape;
import pgring.wire.Frame;
import pgring.wire.MessageReader;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/**
 * Keeps a client that was routed to a replica from what a standby would answer wrongly without a word: a lock there excludes
 * nobody on the primary, and a sequence shows a value that it has yet to reach. On any other server it allows everything.
 */
public final class StandbyRules {
    public static final long LOCKS = Effect.ADVISORY_LOCK | Effect.TRANSACTION_LOCK;

    private static final String ADVICE = "; start the transaction with /* pgring: primary */";
    private static final PgError NO_LOCKS = PgError.error(
            SqlState.FEATURE_NOT_SUPPORTED, "cannot take a lock on a replica, where it would exclude nobody" + ADVICE);
    private static final PgError NO_SEQUENCES = PgError.error(
            SqlState.FEATURE_NOT_SUPPORTED, "cannot read a sequence on a replica, which shows another value" + ADVICE);

    /** Ends the connection of a client whose read can neither go on nor be sent elsewhere. */
    public static final PgError READS_SEQUENCE = PgError.fatal(NO_SEQUENCES.sqlState(), NO_SEQUENCES.message());

    private final MessageReader reader = new MessageReader();
    private boolean apply;
    private boolean sequenceDescribed;
    private boolean rowWithheld;
    private boolean hasSelected;
    private @Nullable PgError nextRefusal;

    StandbyRules() {}

    /** Starts a loan. */
    public void begin(boolean onReplica) {
        apply = onReplica;
        sequenceDescribed = false;
        rowWithheld = false;
        hasSelected = false;
        nextRefusal = null;
    }

    /** The client's next request gets this error in place of running. */
    public void refuseNext(PgError error) {
        nextRefusal = error;
    }

    /** Whether a SELECT has finished in this loan, so that a REPEATABLE READ transaction has its snapshot. */
    public boolean hasSelected() {
        return hasSelected;
    }

    @Nullable
    PgError takeRefusal() {
        PgError taken = nextRefusal;
        nextRefusal = null;
        return taken;
    }

    /** The error that a FunctionCall gets, or null. These OIDs are the functions that take advisory locks. */
    @Nullable
    PgError refusalOfFunction(int oid) {
        return refusalOf(
                (oid >= 2880 && oid <= 2883) || (oid >= 2886 && oid <= 2889) || (oid >= 3089 && oid <= 3096)
                        ? LOCKS
                        : 0);
    }

    void onTag(Frame tag) {
        hasSelected |= apply && tag.bodyStartsWith("SELECT ");
    }

    boolean apply() {
        return apply;
    }

    /** The error that a statement with these effects gets in place of running, or null. */
    @Nullable
    PgError refusalOf(long effects) {
        if (!apply) {
            return null;
        }
        if ((effects & LOCKS) != 0) {
            return NO_LOCKS;
        }
        // The scanner goes by names, which a table's columns may have too.
        return (effects & (Effect.SEQUENCE_POSITION | Effect.HINT_REPLICA)) == Effect.SEQUENCE_POSITION
                ? NO_SEQUENCES
                : null;
    }

    /** Only the columns tell that {@code SELECT * FROM x} reads a sequence. */
    void onColumns(Frame description) {
        sequenceDescribed = apply && Shape.describesSequence(description, reader);
    }

    void onReady() {
        sequenceDescribed = false;
    }

    /** Whether the row that has come must not be passed on. The server is then of no more use. */
    boolean withholdsRow() {
        rowWithheld |= sequenceDescribed;
        return rowWithheld;
    }

    /** If so, the request must go to the primary or fail with {@link #READS_SEQUENCE}. */
    public boolean hasWithheldRow() {
        return rowWithheld;
    }
}
