package pgring.upgrade;

import java.util.ArrayDeque;
import java.util.function.BooleanSupplier;
import pgring.session.Client;
import pgring.session.Sessions;

/** Goes round one shard's clients and sends off those that have nothing to say. The others leave by themselves. */
final class Sweep {
    private static final int CLIENTS_PER_SLICE = 256;

    private final ArrayDeque<Client> unvisited = new ArrayDeque<>();

    /** On the shard's thread. Only with {@code mayRestart} does it begin another round. */
    void advance(Sessions sessions, boolean mayRestart, BooleanSupplier hasRoom) {
        if (unvisited.isEmpty() && mayRestart) {
            unvisited.addAll(sessions.clients());
        }
        for (int left = CLIENTS_PER_SLICE; left > 0 && !unvisited.isEmpty() && hasRoom.getAsBoolean(); left--) {
            Client client = unvisited.remove();
            if (sessions.has(client)) {
                client.leaveIfIdle();
            }
        }
    }
}
