package pgring.fuzz.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.fuzz.simulation.Scheduler.MS;
import static pgring.fuzz.simulation.Scheduler.US;

import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;

/** Each test is the smallest kind of scenario that shows one fault. The simulation's own checks judge it. */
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

    /** Two shards ask the same lender, which has one idle server, while a third has another. */
    @Test
    void demandOutlivesTheIdleServerThatItCountedOn() {
        Scenario scenario = new Scenario(1).sized(4, 4, 2).set("shard_placement", "spread");
        try (Simulation simulation = new Simulation(scenario.set("min_pool_size", 2))) {
            simulation.seats.forEach(seat -> seat.start(1, true));
            simulation.runFor(50 * MS);
            List<Client> clients =
                    simulation.seats.stream().map(seat -> seat.client).toList();
            for (Client one : clients) {
                for (Client other :
                        clients.stream().filter(client -> client != one).toList()) {
                    simulation.pooler.threads.all.forEach(thread -> thread.stall(MS));
                    List.of(one, other).forEach(client -> ask(client, Op.Kind.BEGIN));
                    simulation.runFor(3 * MS);
                    assertThat(List.of(one.view.status, other.view.status)).containsOnly('T');
                    List.of(one, other).forEach(client -> ask(client, Op.Kind.COMMIT));
                    simulation.runFor(MS);
                }
            }
        }
    }

    @Test
    void aCancelNeverReachesTheServersNextClient() {
        onFewSeeds(scenario -> {
            scenario.sized(2, 3, 1).with(Fault.CANCEL).rounds = 40;
            scenario.queryNs = 300 * US;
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
            ask(holder, Op.Kind.BEGIN);
            simulation.runFor(MS);
            preparer.ask(new Request()
                    .prepare(0, new Op(preparer, Op.Kind.WORK, "SELECT f0($1)"))
                    .sync());
            simulation.runFor(MS);
            assertThat(holder.view.status).isEqualTo('T');
            assertThat(preparer.view.statements).containsKey(0);
        }
    }

    private static void ask(Client client, Op.Kind command) {
        client.ask(Request.simple(new Op(client, command, command.name())));
    }

    private static void onFewSeeds(Consumer<Scenario> shape) {
        for (long seed = 1; seed <= SEEDS; seed++) {
            Scenario scenario = new Scenario(seed).set("shard_placement", "spread");
            shape.accept(scenario);
            Verdict.check(scenario, "this test, seed " + seed);
        }
    }
}
