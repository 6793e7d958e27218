package pgring.fuzz.simulation;

import static java.util.stream.Collectors.joining;

import java.util.ArrayDeque;
import java.util.List;

/** The latest events of a run, and a digest of all of them. */
final class Trace {
    static final String FAULT = "fault";
    static final String LOG = "pgring";
    private static final int KEPT = 4000;
    private static final int SHOWN = 30;

    private record Line(long atNs, Object party, String verb, Object object) {
        @Override
        public String toString() {
            return "%12.3f ms  %-10s %s %s".formatted((atNs - Scheduler.SECOND) / 1e6, party, verb, object);
        }
    }

    private final Scheduler scheduler;
    private final ArrayDeque<Line> lines = new ArrayDeque<>();
    private long digest;

    Trace(Scheduler scheduler) {
        this.scheduler = scheduler;
    }

    void note(Object party, String verb, Object object) {
        digest = (digest * 31 + scheduler.nowNs()) * 31 + verb.hashCode();
        lines.add(new Line(scheduler.nowNs(), party, verb, object));
        if (lines.size() > KEPT) {
            lines.remove();
        }
    }

    long digest() {
        return digest;
    }

    String about(List<Object> parties) {
        List<Line> relevant = lines.stream()
                .filter(line -> parties.isEmpty() || line.party instanceof String || parties.contains(line.party))
                .toList();
        return relevant.stream()
                .skip(Math.max(0, relevant.size() - Integer.getInteger("pgring.simulation.lines", SHOWN)))
                .map(Line::toString)
                .collect(joining("\n"));
    }
}
