package pgring.fuzz.simulation;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import pgring.fuzz.simulation.Violation.Check;
import pgring.handover.Kind;
import pgring.handover.Parcel;
import pgring.io.Socket;
import pgring.upgrade.InputWatch;

/** Watches the sockets of a new process's dormant clients, and checks that it touches none before it has said so. */
final class SimulatedWatch implements InputWatch {
    private record Use(End end, long read, long written, boolean finished) {
        static Use of(End end) {
            return new Use(end, end.read, end.written, end.finished);
        }
    }

    private final Executor thread;
    private final Map<Integer, List<Use>> dormant = new LinkedHashMap<>();

    /** The clients that the old process has sent, and that have had no answer. */
    private final List<Parcel> unanswered = new ArrayList<>();

    SimulatedWatch(Executor thread) {
        this.thread = thread;
    }

    @Override
    public boolean add(List<Socket> sockets, Runnable then) {
        for (Socket socket : sockets) {
            End end = (End) socket;
            end.onInput = () -> {
                end.onInput = () -> {};
                thread.execute(then);
            };
            if (end.available() > 0 || end.isAtEnd()) {
                end.onInput.run();
            }
        }
        return true;
    }

    /** A late report does no harm, as with the real one. */
    @Override
    public void close() {}

    /** Either process has sent this. */
    void onRecord(Parcel parcel) {
        switch (Kind.of(parcel.record())) {
            case CLIENT, LOGIN, HUB -> unanswered.add(parcel);
            case TAKEN -> unanswered.removeFirst();
            case DORMANT -> {
                for (int left = parcel.record().integer("clients"); left > 0; left--) {
                    Parcel client = unanswered.removeFirst();
                    dormant.put(
                            client.record().nested("key").integer("pid"),
                            client.sockets().stream()
                                    .map(each -> Use.of((End) each))
                                    .toList());
                }
            }
            case WOKEN -> requireUntouched(dormant.remove(parcel.record().integer("pid")));
            case FINISHED -> requireAllUntouched();
            default -> {}
        }
    }

    /** Returns how many clients are dormant. */
    int requireAllUntouched() {
        dormant.values().forEach(SimulatedWatch::requireUntouched);
        return dormant.size();
    }

    private static void requireUntouched(List<Use> before) {
        if (!before.stream().allMatch(use -> use.equals(Use.of(use.end)))) {
            throw new Violation(Check.LENT_TWICE, "the new process has used a socket that the old one can take back");
        }
    }
}
