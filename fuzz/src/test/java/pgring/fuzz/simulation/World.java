package pgring.fuzz.simulation;

import java.util.ArrayList;
import java.util.List;

/** What all parts of one run share. */
final class World {
    final Scenario scenario;
    final Scheduler scheduler = new Scheduler();
    final Trace trace = new Trace(scheduler);
    final Dice network;

    /** Every statement that a client has made, by the number that travels with it. */
    final List<Op> ops = new ArrayList<>();

    /** Statements that were sent in front of a Terminate, by clients that then closed without waiting. */
    final List<Op> lastWords = new ArrayList<>();

    boolean storming = true;

    /** Whether one process may take over from another, so that neither's sleep says anything about the whole. */
    boolean upgrades;

    /** Whether clients leave with such statements. */
    boolean ending;

    /** Whether a fault, now or a moment ago, can explain an error or a closed connection. */
    boolean disturbed;

    long progressNs = scheduler.nowNs();

    World(Scenario scenario) {
        this.scenario = scenario;
        network = dice("network");
    }

    Dice dice(String part) {
        return new Dice(scenario.seed, part);
    }

    boolean suffers(Fault fault) {
        return storming && scenario.faults.contains(fault);
    }

    long nowNs() {
        return scheduler.nowNs();
    }
}
