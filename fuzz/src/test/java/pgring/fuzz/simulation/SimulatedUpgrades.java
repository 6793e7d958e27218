package pgring.fuzz.simulation;

import static pgring.fuzz.simulation.Scheduler.MS;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import pgring.config.Config;
import pgring.fuzz.simulation.Violation.Check;
import pgring.handover.Kind;
import pgring.handover.Parcel;
import pgring.pool.PoolKey;
import pgring.upgrade.HandOver;
import pgring.upgrade.Takeover;

/** Replaces a simulation's pooler again and again while its storm lasts, each time by one with another number of shards. */
final class SimulatedUpgrades implements AutoCloseable {
    /**
     * When new processes die.
     *
     * @param atRandom every other one or so, at any step
     * @param after each one, once either process has sent such a record; or null
     */
    record Kills(boolean atRandom, Kind after) {
        static final Kills NONE = new Kills(false, null);
    }

    private static final int MOST = 6;

    int finished;
    int failed;

    /** How many clients were dormant when their new process died. */
    int takenBack;

    private final Simulation simulation;
    private final World world;
    private final Dice dice;
    private final Kills kills;
    private final List<SimulatedPooler> started = new ArrayList<>();

    SimulatedUpgrades(Simulation simulation, Kills kills) {
        this.simulation = simulation;
        this.kills = kills;
        world = simulation.world;
        world.upgrades = true;
        dice = world.dice("upgrades");
        upgradeLater();
    }

    boolean isUnderWay() {
        return started.size() > finished + failed;
    }

    @Override
    public void close() {
        started.forEach(SimulatedPooler::close);
    }

    private void upgradeLater() {
        Scenario scenario = world.scenario;
        world.scheduler.timer(dice.about(scenario.thinkNs + 8 * scenario.queryNs + 3 * MS), () -> {
            if (world.storming && started.size() < MOST) {
                new Upgrade().begin();
            }
        });
    }

    private final class Upgrade implements HandOver.Host {
        private final SimulatedPooler old = simulation.pooler.current();
        private final SimulatedPooler fresh;
        private final SimulatedLine oldEnd = new SimulatedLine(world, old, dice);
        private final SimulatedLine newEnd;
        private final SimulatedWatch watch;
        private boolean over;
        private boolean killed;
        private boolean mortal = kills.atRandom && dice.oneIn(2);
        private int stepsToLive = dice.nextInt(dice.oneOf(8, 30, 100));

        Upgrade() {
            Config config = world.scenario.config(Map.of());
            fresh = new SimulatedPooler(world, simulation.postgres, config, dice.nextInt(1, 5), "new" + started.size());
            started.add(fresh);
            newEnd = new SimulatedLine(world, fresh, dice);
            watch = new SimulatedWatch(newEnd);
        }

        void begin() {
            HandOver handOver = new HandOver(old.shared, oldEnd, oldEnd, this);
            Takeover takeover = new Takeover(fresh.shared, newEnd, watch, newEnd, new NewProcess());
            oldEnd.other = newEnd;
            newEnd.other = oldEnd;
            oldEnd.receiver = handOver;
            newEnd.receiver = takeover;
            oldEnd.onSent = this::onSent;
            newEnd.onSent = this::onSent;
            newEnd.beforeStep = () -> {
                if (mortal && stepsToLive-- == 0) {
                    kill();
                }
            };
            newEnd.execute(takeover::begin);
            tickLater(handOver, takeover);
        }

        private void onSent(Parcel parcel) {
            watch.onRecord(parcel);
            if (Kind.of(parcel.record()) == kills.after && !mortal) {
                mortal = true;
                stepsToLive = 0;
            }
        }

        private void tickLater(HandOver handOver, Takeover takeover) {
            world.scheduler.timer(HandOver.TICK_NS, () -> {
                if (!over) {
                    oldEnd.execute(handOver::onTick);
                    newEnd.execute(takeover::onTick);
                    tickLater(handOver, takeover);
                }
            });
        }

        private void kill() {
            world.trace.note(Trace.FAULT, "kills the new process", "");
            killed = true;
            takenBack += watch.requireAllUntouched();
            world.disturbed = true;
            // Its backends take a moment to notice, and nobody is left who could wait for them.
            simulation.postgres.caps.onConfig(world.scenario.config(Map.of(
                    "default_pool_size",
                    "1000",
                    "reserve_pool_size",
                    "0",
                    "min_pool_size",
                    "0",
                    "max_db_connections",
                    "0",
                    "max_host_connections",
                    "0",
                    "max_user_connections",
                    "0")));
            newEnd.kill();
        }

        @Override
        public void stopAccepting() {
            old.stopAccepting();
        }

        @Override
        public void onSuccessorServing() {}

        @Override
        public void killSuccessor() {
            throw new Violation(Check.NO_PROGRESS, "the old process gives up on the new one");
        }

        @Override
        public void onFinished() {
            if (old.conductor.permitsInUse() != 0 || !old.shared.registry().isEmpty()) {
                throw new Violation(
                        Check.LEAK,
                        "the old process has finished with %d servers left, and %s clients"
                                .formatted(
                                        old.conductor.permitsInUse(),
                                        old.shared.registry().isEmpty() ? "no" : "some"));
            }
            finished++;
            end();
        }

        @Override
        public void onFailed(String reason) {
            if (!killed) {
                throw new Violation(Check.NEEDLESS_ERROR, "the upgrade failed: " + reason);
            }
            old.acceptInPlaceOf(fresh);
            failed++;
            end();
        }

        private void end() {
            over = true;
            upgradeLater();
        }

        private final class NewProcess implements Takeover.Host {
            /** The simulated PostgreSQL runs only the SQL of simulated clients. */
            @Override
            public void rehearse(PoolKey pool, Runnable then) {
                newEnd.execute(then);
            }

            @Override
            public String startAccepting() {
                fresh.acceptInPlaceOf(old);
                return null;
            }

            @Override
            public void onFinished(boolean complete) {
                mortal = false;
            }

            @Override
            public void onFailed(String reason) {
                throw new Violation(Check.NEEDLESS_ERROR, "the new process gives up: " + reason);
            }
        }
    }
}
