package pgring.state;

import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import pgring.sql.Effect;
import pgring.sql.Verdict;
import pgring.wire.Frame;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** Under whose search_path one server's routines have found the types of their variables, where schemas differ in those. */
public final class RoutineTypes {
    /** The role counts, since a path may have "$user", and a schema may be closed to it. */
    private static final List<String> PATH = List.of("search_path", StateQuery.ROLE, StateQuery.AUTHORIZATION);

    private static final PgError REFUSAL = PgError.error(
            SqlState.FEATURE_NOT_SUPPORTED,
            "this statement runs a routine that keeps the types of another search_path or role on this server connection:"
                    + " run it again in a new transaction");

    private boolean refused;
    private boolean unknown;

    /** The settings of the client that ran such a routine, or null if none has. */
    private @Nullable Parameters foundUnder;

    /** Those that a client has left itself it would keep on a connection of its own too. */
    private boolean fromEarlierLoan;

    public void onLoanBegun() {
        fromEarlierLoan = foundUnder != null;
    }

    /** Whether a loan's first request may change the path, so that it had better get another server. */
    public boolean areInTheWayOf(Verdict verdict) {
        return fromEarlierLoan
                && (verdict.has(Effect.PATH) || !verdict.boundSettings().isEmpty());
    }

    /** For a later request, with its Bind if it has one. */
    public @Nullable PgError refusalOf(
            Verdict verdict, @Nullable Frame bind, ClientState client, TransactionEffects effects) {
        // What the transaction has mentioned may yet run, from a cursor or a deferred trigger.
        boolean mayRunNow = verdict.has(Effect.OWN_TYPES | Effect.BORROWED_COLUMNS);
        boolean misled = fromEarlierLoan
                && (verdict.has(Effect.OWN_TYPES) || effects.has(Effect.OWN_TYPES))
                && (verdict.has(Effect.PATH)
                        || (bind != null && BoundSettings.maySetAny(PATH, verdict, bind))
                        || (mayRunNow && (effects.mayHaveChangedPath() || !suit(client))));
        refused |= misled;
        return misled ? REFUSAL : null;
    }

    boolean suit(ClientState client) {
        return foundUnder == null || haveOnePath(foundUnder, client.settings);
    }

    boolean suitNobody() {
        return unknown;
    }

    /**
     * A transaction has ended. The types are kept for other clients only if it is known under which path they were found.
     *
     * @param pathsVary whether the database's transactions have been seen to change it. Then none are, so that none is refused.
     */
    public void onTransactionEnded(ClientState client, TransactionEffects effects, AtomicBoolean pathsVary) {
        if (refused || effects.has(Effect.OWN_TYPES)) {
            if (client.rules().sharesServers() && (refused || effects.mayHaveChangedPath())) {
                pathsVary.set(true);
            }
            unknown |= pathsVary.get()
                    || !client.rules().sharesServers()
                    || !suit(client)
                    || effects.mayHaveTemporaryObjects();
            foundUnder = client.settings;
        }
    }

    static boolean haveOnePath(Parameters some, Parameters others) {
        for (int i = 0; i < PATH.size(); i++) {
            if (!Objects.equals(some.get(PATH.get(i)), others.get(PATH.get(i)))) {
                return false;
            }
        }
        return true;
    }
}
