package pgring.session;

import java.util.EnumSet;
import java.util.Set;
import pgring.metrics.PinReason;
import pgring.protocol.Pin;

/** Counts and logs the reasons why clients keep their servers. */
final class Pins {
    private Pins() {}

    static Set<PinReason> reasons(int pins) {
        if (pins == 0) {
            return Set.of();
        }
        Set<PinReason> reasons = EnumSet.noneOf(PinReason.class);
        for (Pin pin : Pin.values()) {
            if (pin.isIn(pins)) {
                reasons.add(PinReason.valueOf(pin.name()));
            }
        }
        return reasons;
    }

    static void onPinned(PooledClient client, int newPins) {
        for (PinReason reason : reasons(newPins)) {
            Pin pin = Pin.valueOf(reason.name());
            client.home.counters().onPin(reason);
            if (client.pool().firstPinOfKind(pin)) {
                client.name.info("pinned to its server because of: " + pin.label() + " (logged once for each pool)");
            }
        }
    }
}
