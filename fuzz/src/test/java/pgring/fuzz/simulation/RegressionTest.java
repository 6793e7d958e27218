package pgring.fuzz.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.fuzz.simulation.Scheduler.MS;
import static pgring.fuzz.simulation.Scheduler.US;

import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Each test is the smallest kind of scenario in which a fault once showed. The simulation's own checks judge it. */
class RegressionTest {
    private static final int SEEDS = 12;

    @Test
    void anIdleServerIsLentToAShardThatIsOnlyOpeningOne() {
        onFewSeeds(scenario -> scenario.sized(2, 2, 20).rounds = 1);
    }

    @Test
    void anIdleServerIsLentToAShardThatIsOnlyTestingOne() {
        onFewSeeds(scenario -> scenario.sized(2, 4, 2).set("server_check_delay", 0).latencyNs = 400 * US);
    }

    @Test
    void aShardThatHadAllServersHearsOfANewOne() {
        onFewSeeds(scenario -> {
            scenario.sized(2, 3, 2).set("min_pool_size", 2).with(Fault.SLOW_LOGINS).queryNs = 20 * MS;
            scenario.thinkNs = 20 * MS;
        });
    }

    @Test
    void demandOutlivesTheIdleServerThatItCountedOn() {
        onFewSeeds(scenario -> {
            scenario.sized(8, 12, 8).with(Fault.THREAD_STALL).queryNs = MS;
            scenario.thinkNs = 2 * MS;
        });
    }

    @Test
    void aPoolGrowsAtOnceWhenAnotherLeavesRoomUnderTheirCap() {
        onFewSeeds(scenario -> {
            scenario.sized(1, 6, 20).set("max_user_connections", 4).with(Fault.SERVER_TERMINATED).databases = 2;
            scenario.queryNs = 5 * MS;
            scenario.thinkNs = 10 * MS;
        });
    }

    @Test
    void aReloadThatRaisesARoutesLimitAdmitsItsWaitersAtOnce() {
        onFewSeeds(scenario ->
                scenario.sized(2, 8, 20).set("max_route_in_flight", 1).with(Fault.RELOAD).rounds = 4);
    }

    @Test
    void aRouteSlotThatComesFreeWhileAnotherIsOnItsWayIsNotLost() {
        onFewSeeds(scenario ->
                scenario.sized(3, 6, 20).set("max_route_in_flight", 3).with(Fault.THREAD_STALL));
    }

    @Test
    void aBareParseThatItsRouteHoldsBackIsAnsweredWithoutAServer() {
        Scenario scenario = new Scenario(1).sized(1, 2, 20).set("max_route_in_flight", 1);
        try (Simulation simulation = new Simulation(scenario)) {
            simulation.seats.forEach(seat -> seat.start(1, true));
            simulation.runFor(50 * MS);
            Client holder = simulation.seats.get(0).client;
            Client preparer = simulation.seats.get(1).client;
            holder.ask(Request.simple(new Op(holder, Op.Kind.BEGIN, "BEGIN")));
            simulation.runFor(MS);
            preparer.ask(new Request()
                    .prepare(0, new Op(preparer, Op.Kind.WORK, "SELECT f0($1)"))
                    .sync());
            simulation.runFor(MS);
            assertThat(holder.view.status).isEqualTo('T');
            assertThat(preparer.view.statements).containsKey(0);
        }
    }

    private static void onFewSeeds(Consumer<Scenario> shape) {
        for (long seed = 1; seed <= SEEDS; seed++) {
            Scenario scenario = new Scenario(seed).set("shard_placement", "spread");
            shape.accept(scenario);
            Verdict.check(scenario, "this test, seed " + seed);
        }
    }
}
