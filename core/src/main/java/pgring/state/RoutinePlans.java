package pgring.state;

import org.jspecify.annotations.Nullable;
import pgring.wire.Parameters;

/**
 * Whose settings are in the plans that one server's routines keep. A literal such as '01/02/2020' keeps its first meaning there, and
 * an IMMUTABLE routine its first result.
 */
public final class RoutinePlans {
    public static final String DISCARD = "DISCARD PLANS";

    private static final long NOBODY = -1;
    private static final long SEVERAL = -2;

    /** The {@link Parameters#routineContext} that they were all made under, or null if there are none or they have an owner. */
    private @Nullable Parameters context;

    /** The one client that may use them. */
    private long owner = NOBODY;

    /** With {@code ownPlans}, the client's transaction has {@link pgring.sql.Effect#OWN_PLANS}. */
    public boolean areForeignTo(ClientState client, boolean ownPlans) {
        return owner != NOBODY
                ? owner != client.id
                : context != null && (ownPlans || !context.equals(client.settings.routineContext()));
    }

    public void onDiscarded() {
        context = null;
        owner = NOBODY;
    }

    /** Routines that have run here are now known to make plans under settings of their own. */
    public void onMisjudged() {
        owner = owner == NOBODY && context == null ? NOBODY : SEVERAL;
        context = null;
    }

    /** A transaction has ended that may have run a routine. */
    void onRun(ClientState client, boolean ownPlans) {
        owner = areForeignTo(client, ownPlans) ? SEVERAL : ownPlans ? client.id : owner;
        context = owner == NOBODY ? client.settings.routineContext() : null;
    }
}
