package pgring.state;

import pgring.dynamic.Splices;
import pgring.sql.Effect;
import pgring.sql.Reach;
import pgring.sql.SplicedValue;
import pgring.sql.Verdict;
import pgring.statements.RequestLayout;
import pgring.wire.Frame;
import pgring.wire.MessageReader;

/** Judges the values of a Bind that a routine splices into SQL. Owned by one server's relay. */
public final class SplicedBinds {
    private final MessageReader reader = new MessageReader();
    private final SplicedValue value = new SplicedValue();

    /** What those values may do. As a rule that is nothing. */
    public long effectsOf(Verdict verdict, Frame bind, Reach reach) {
        return verdict.has(Effect.SPLICED) && (!bind.isWhole() || hasCode(verdict, bind, reach))
                ? Effect.OF_UNKNOWN_SQL | reach.ofAnyRoutine()
                : 0;
    }

    private boolean hasCode(Verdict verdict, Frame bind, Reach reach) {
        int count = BoundSettings.countValues(bind, RequestLayout.formatsOffset(bind), reader);
        for (int n = 1; n <= count; n++) {
            int length = Math.max(reader.int32(), 0);
            int offset = reader.skip(length);
            if (Splices.include(verdict.effects(), n)
                    && value.isSuspect(reach, verdict.effects(), bind.buffer(), offset, length)) {
                return true;
            }
        }
        return false;
    }
}
