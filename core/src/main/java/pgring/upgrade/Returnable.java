package pgring.upgrade;

import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import pgring.handover.Fields;
import pgring.handover.Kind;
import pgring.handover.Parcel;
import pgring.io.Socket;

/**
 * What the old process has sent and could still take back, because the new one says so before it touches a socket. It runs on
 * the upgrade's thread.
 */
final class Returnable {
    /** As bytes, which for thousands of clients are a fraction of the objects. */
    @SuppressWarnings("ArrayRecordComponent") // Never compared.
    private record Dormant(byte[] record, List<Socket> sockets) {}

    private final ArrayDeque<Parcel> unanswered = new ArrayDeque<>();
    private final Map<Integer, Dormant> dormant = new LinkedHashMap<>();
    private int givenClients;

    void onSent(Parcel parcel) {
        unanswered.add(parcel);
    }

    void onTaken() {
        Parcel taken = unanswered.remove();
        taken.discard();
        givenClients += Kind.of(taken.record()) == Kind.HUB ? 0 : 1;
    }

    void onDormant() {
        Parcel parcel = unanswered.remove();
        dormant.put(
                parcel.record().nested("key").integer("pid"),
                new Dormant(parcel.record().toBytes(), parcel.sockets()));
    }

    void onWoken(int pid) {
        Dormant woken = dormant.remove(pid);
        if (woken != null) {
            woken.sockets.forEach(Socket::discard);
            givenClients++;
        }
    }

    /** The new process may have touched any of them. */
    void giveAll() {
        while (!unanswered.isEmpty()) {
            onTaken();
        }
        List.copyOf(dormant.keySet()).forEach(this::onWoken);
    }

    /** Those that may be waiting for an answer come first. */
    void takeAllBack(Consumer<Parcel> taker) {
        unanswered.forEach(taker);
        unanswered.clear();
        dormant.values().forEach(each -> taker.accept(new Parcel(Fields.parse(each.record), each.sockets)));
        dormant.clear();
    }

    /** How many clients are the new process's for good. */
    int givenClients() {
        return givenClients;
    }
}
