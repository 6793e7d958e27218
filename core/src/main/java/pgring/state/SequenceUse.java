package pgring.state;

import org.jspecify.annotations.Nullable;
import pgring.handover.Fields;
import pgring.metrics.PinReason;
import pgring.routines.Knowledge;
import pgring.sql.Effect;
import pgring.sql.Verdict;

/**
 * Follows what one client's loan does with sequences. What currval and lastval give cannot be carried to another server, so
 * a client that may ask for it keeps its server for a moment. The pool learns after which statements clients do ask.
 */
public final class SequenceUse {
    /** For a statement that clients ask about, and for a new one in a database where they ask about others. */
    private static final long EXPECTED_NS = 1_000_000_000;

    /** For any other statement that has not been seen before. */
    private static final long UNKNOWN_NS = 100_000_000;

    /** The loan's last statement that may have drawn from a sequence, or 0. */
    private long drawn;

    /** Whether it has asked for a value since. */
    private boolean asked;

    /** What the client is being held for, and until when. */
    private long heldFor;

    private long heldUntilNs;
    private boolean expected;

    /** Whether the client is likely to ask what this statement drew. */
    public static boolean mayBeAskedAbout(Verdict verdict, ClientState client, Knowledge knowledge) {
        return verdict.mayDraw()
                && knowledge.sequences() != Knowledge.SequenceKinds.NONE
                && (client.asksForSequences || !isUnasked(verdict.subjects(), knowledge));
    }

    /** Whether a client that has had its server so long may lose it before such a request. A transaction may yet ask. */
    public static boolean mayYieldBefore(long effects, long heldNs) {
        return (effects & Effect.SEQUENCE_STATE) == 0
                && (effects
                                & (heldNs < EXPECTED_NS
                                        ? Effect.RUNS_ROUTINE
                                        : Effect.RUNS_ROUTINE | Effect.OPENS_TRANSACTION))
                        != 0;
    }

    public static boolean mayGoToAReplica(long effects) {
        return (effects & Effect.SEQUENCE_STATE) == 0
                && (effects & Effect.NOT_ONLY_LISTEN) != 0
                && ((effects & Effect.NOT_PLAIN_READ) == 0 || (effects & Effect.HINT_REPLICA) != 0);
    }

    /** A text is about to run. */
    public void note(Verdict verdict, ClientState client, Knowledge knowledge) {
        if (verdict.mayDraw()) {
            drawn = verdict.subjects();
            client.lastDraw = drawn;
            asked = false;
        }
        if (verdict.has(Effect.SEQUENCE_STATE) && client.lastDraw != 0) {
            // A text that draws and asks at once says nothing about later requests.
            if (!verdict.mayDraw()) {
                if (knowledge.asked.isEmpty()) {
                    // What was learned by the short wait no longer counts, now that this database's clients do ask.
                    knowledge.unasked.clear();
                }
                knowledge.asked.add(client.lastDraw);
                client.asksForSequences = true;
            }
            if (heldFor == afterAsking(client.lastDraw)) {
                knowledge.asked.add(heldFor);
            }
            asked = true;
        }
    }

    /** Decides how long the client keeps its server now that a transaction has ended. Others that come between change nothing. */
    public void onTransactionEnded(ClientState client, Knowledge knowledge, long nowNs) {
        if (asked || drawn != 0) {
            long subject = asked ? afterAsking(client.lastDraw) : drawn;
            if (heldFor != 0) {
                knowledge.unasked.add(heldFor);
            }
            expected = !asked && (client.asksForSequences || knowledge.asked.contains(subject));
            boolean holds = (expected || !isUnasked(subject, knowledge))
                    && knowledge.sequences() != Knowledge.SequenceKinds.NONE
                    && !PinReason.SEQUENCE.isIn(client.rules().neverPin());
            heldFor = holds ? subject : 0;
            boolean likely = expected || (!asked && !knowledge.asked.isEmpty());
            heldUntilNs = nowNs + (likely ? EXPECTED_NS : UNKNOWN_NS);
        }
        drawn = 0;
        asked = false;
    }

    public boolean holds(long nowNs) {
        return heldFor != 0 && nowNs < heldUntilNs;
    }

    /** Whether it holds because clients are known to ask, and not just to find out. */
    public boolean pins(long nowNs) {
        return expected && holds(nowNs);
    }

    /** For the process that takes over the client with its server. */
    public Fields toFields(long nowNs) {
        return new Fields()
                .put("held_for", heldFor)
                .put("left_ns", heldUntilNs - nowNs)
                .put("expected", expected);
    }

    public void resume(Fields record, long nowNs) {
        heldFor = record.number("held_for");
        heldUntilNs = nowNs + record.number("left_ns");
        expected = record.flag("expected");
    }

    public void onLoanEnded(@Nullable Knowledge knowledge) {
        if (heldFor != 0 && knowledge != null) {
            knowledge.unasked.add(heldFor);
        }
        heldFor = 0;
        drawn = 0;
        asked = false;
    }

    private static boolean isUnasked(long subject, Knowledge knowledge) {
        return knowledge.unasked.contains(subject) && !knowledge.asked.contains(subject);
    }

    /** Stands for the moment after a first question, which a second may follow. */
    private static long afterAsking(long subject) {
        return ~subject;
    }
}
