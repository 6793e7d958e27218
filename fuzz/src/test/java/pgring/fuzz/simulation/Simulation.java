package pgring.fuzz.simulation;

import static pgring.fuzz.simulation.Scheduler.MS;
import static pgring.fuzz.simulation.Scheduler.SECOND;

import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import pgring.config.Config;
import pgring.fuzz.simulation.Violation.Check;
import pgring.log.Log;

/** One run of one scenario: a pooler between model clients and a model server, checked after every step. */
final class Simulation implements Log.Sink, AutoCloseable {
    private static final long LONGEST_STORM_NS = 6 * SECOND;

    /** Longer than the pooler needs to notice the last fault, such as a changed address. */
    private static final long AFTERMATH_NS = SECOND;

    private static final long PATIENCE_NS = 20 * SECOND;
    private static final int CALM_ROUNDS = 3;
    private static final int MAX_STEPS_WITHOUT_PROGRESS = 20_000_000;

    final World world;
    final Postgres postgres;
    final SimulatedPooler pooler;
    final List<Seat> seats;
    private final WakeUps wakeUps;
    private final MemoryAudit memory;

    Simulation(Scenario scenario) {
        world = new World(scenario);
        postgres = new Postgres(world);
        Config config = scenario.config(Map.of());
        postgres.caps.onConfig(config);
        pooler = new SimulatedPooler(world, postgres, config);
        seats = IntStream.range(0, scenario.clients)
                .mapToObj(index -> new Seat(index, world, pooler, postgres))
                .toList();
        wakeUps = new WakeUps(world, pooler, seats);
        memory = new MemoryAudit(world, pooler);
        Log.install(this);
    }

    /** A storm of faults; then work that must all succeed; then everything must be given back. */
    void run() {
        Storm storm = new Storm(world, pooler, postgres, seats);
        storm.begin();
        memory.begin();
        seats.forEach(seat -> seat.start(world.scenario.rounds, true));
        long stormEndNs = world.nowNs() + LONGEST_STORM_NS;
        runUntil(() -> isDone() || world.nowNs() >= stormEndNs);
        storm.end();
        memory.endShortage();
        seats.forEach(Seat::finishSoon);
        runUntil(this::isDone);
        runFor(AFTERMATH_NS);
        awaitNone(() -> Leaks.atRest(pooler.current(), postgres));
        memory.check();

        world.disturbed = false;
        postgres.caps.forgetEarlierConfigs();
        world.ending = true;
        seats.forEach(seat -> seat.start(CALM_ROUNDS, false));
        runUntil(this::isDone);
        awaitLastWords();
        awaitNone(() -> Leaks.atEnd(pooler.current(), postgres));
        memory.check();
    }

    /** Every client sends one round after another for as long as the caller lets time pass. */
    void startSteadyLoad() {
        seats.forEach(seat -> seat.start(Integer.MAX_VALUE, true));
    }

    void runFor(long durationNs) {
        long endNs = world.nowNs() + durationNs;
        world.scheduler.timer(durationNs, () -> {});
        while (world.nowNs() < endNs) {
            step();
        }
    }

    @Override
    public boolean accepts(Log.Level level) {
        return level.compareTo(Log.Level.WARNING) >= 0;
    }

    @Override
    public void write(Log.Level level, String message) {
        world.trace.note(Trace.LOG, "logs", message);
        if (level != Log.Level.WARNING || message.contains("bad input from the server")) {
            throw new Violation(Check.CRASH, message);
        }
    }

    @Override
    public void close() {
        Log.install(null);
        pooler.close();
    }

    private boolean isDone() {
        for (Seat seat : seats) {
            if (!seat.isDone()) {
                return false;
            }
        }
        return true;
    }

    private void runUntil(BooleanSupplier condition) {
        world.progressNs = world.nowNs();
        long seenNs = 0;
        for (long steps = 0; !condition.getAsBoolean(); steps++) {
            step();
            steps = seenNs == world.progressNs ? steps : 0;
            seenNs = world.progressNs;
            if (world.nowNs() - seenNs > PATIENCE_NS || steps > MAX_STEPS_WITHOUT_PROGRESS) {
                List<Client> stuck = seats.stream()
                        .filter(seat -> seat.isConnected() && seat.client.isWaiting())
                        .map(seat -> seat.client)
                        .toList();
                throw new Violation(Check.NO_PROGRESS, "nobody is served any more; waiting: " + stuck);
            }
        }
    }

    private void awaitLastWords() {
        long endNs = world.nowNs() + PATIENCE_NS;
        for (Op op : world.lastWords) {
            while (!op.ran) {
                if (world.nowNs() > endNs) {
                    throw new Violation(
                            Check.LOST_WRITE, op + " was sent in front of a Terminate, and never ran", op.client);
                }
                runFor(10 * MS);
            }
        }
    }

    private void awaitNone(Supplier<Map<String, Long>> leaks) {
        long endNs = world.nowNs() + PATIENCE_NS;
        while (!leaks.get().isEmpty()) {
            if (world.nowNs() > endNs) {
                throw new Violation(Check.LEAK, "the pooler still holds " + leaks.get());
            }
            runFor(770 * MS);
        }
    }

    private void step() {
        try {
            world.scheduler.step();
        } catch (RuntimeException | StackOverflowError e) {
            Violation crash = new Violation(Check.CRASH, e + " at " + e.getStackTrace()[0]);
            crash.initCause(e);
            throw crash;
        }
        if (!world.upgrades) {
            wakeUps.afterStep();
        }
        memory.afterStep();
    }
}
