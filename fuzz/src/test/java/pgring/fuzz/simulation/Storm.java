package pgring.fuzz.simulation;

import static pgring.fuzz.simulation.Scheduler.MS;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;
import pgring.config.Config;
import pgring.control.Scope;
import pgring.pool.Pool;
import pgring.wire.PgError;

/** Strikes with the scenario's faults at random moments, and puts everything right when it ends. */
final class Storm {
    private static final Map<String, String> SHORT_TIMEOUTS = Map.of(
            "query_timeout", "0.4",
            "query_wait_timeout", "0.3",
            "idle_transaction_timeout", "0.1",
            "transaction_timeout", "0.5",
            "client_idle_timeout", "0.4",
            "client_login_timeout", "0.5",
            "cancel_wait_timeout", "0.1",
            "server_connect_timeout", "0.2",
            "server_down_timeout", "0.2",
            "server_idle_timeout", "0.1");

    private final World world;
    private final SimulatedPooler pooler;
    private final Postgres postgres;
    private final List<Seat> seats;
    private final Dice dice;
    private final long meanGapNs;

    Storm(World world, SimulatedPooler pooler, Postgres postgres, List<Seat> seats) {
        this.world = world;
        this.pooler = pooler;
        this.postgres = postgres;
        this.seats = seats;
        dice = world.dice("storm");
        Scenario scenario = world.scenario;
        meanGapNs = (scenario.thinkNs + 4 * scenario.queryNs + 8 * scenario.latencyNs + MS) * dice.oneOf(1, 4, 16) / 4;
    }

    void begin() {
        if (world.suffers(Fault.SHORT_TIMEOUTS)) {
            world.disturbed = true;
            reload(Map.of());
        }
        if (!world.scenario.faults.isEmpty()) {
            strikeLater(0);
        }
    }

    void end() {
        world.trace.note(Trace.FAULT, "the storm ends", "");
        boolean reconfigured = world.suffers(Fault.RELOAD) || world.suffers(Fault.SHORT_TIMEOUTS);
        world.storming = false;
        postgres.health = Postgres.Health.UP;
        pooler.address = pooler.address == null ? "192.0.2.1" : pooler.address;
        pooler.catalog.pauses().stream().toList().forEach(scope -> pooler.catalog.setPaused(scope, false));
        if (reconfigured) {
            reload(Map.of());
        } else if (world.scenario.faults.contains(Fault.PAUSE)) {
            pooler.review();
        }
    }

    /** The gaps grow, so that a storm whose clients are held up by a timeout does not drown in faults. */
    private void strikeLater(int strikes) {
        world.scheduler.timer(dice.about(meanGapNs + strikes * MS / 4), () -> {
            if (world.storming) {
                strike(dice.among(List.copyOf(world.scenario.faults)));
                strikeLater(strikes + 1);
            }
        });
    }

    private void strike(Fault fault) {
        switch (fault) {
            case THREAD_STALL -> dice.among(pooler.threads.all).stall(duration());
            case CLIENT_RESET -> onClient(Client::reset);
            case CLIENT_LEAVES -> onClient(Client::leave);
            case CLIENT_STALL -> onClient(client -> stall(client));
            case CANCEL -> {
                for (int left = dice.nextInt(1, 4); left > 0; left--) {
                    onClient(client -> {
                        if (client.isLoggedIn()) {
                            client.cancel(pooler.connect());
                        }
                    });
                }
            }
            case SERVER_STALL -> onBackend(this::stall);
            case SERVER_RESET -> onBackend(backend -> disturb("resets " + backend, backend::reset));
            case SERVER_TERMINATED -> onBackend(backend -> disturb("terminates " + backend, backend::terminate));
            case OUTAGE -> outage();
            case DNS -> {
                String address = dice.oneIn(3) ? null : "192.0.2." + dice.nextInt(1, 3);
                disturb("the name resolves to " + address, () -> pooler.address = address);
            }
            case RELOAD -> reload(Scenario.randomLimits(dice));
            case PAUSE -> pause(scope());
            case RECONNECT ->
                disturb("RECONNECT", () -> {
                    pooler.catalog.pools().forEach(Pool::retarget);
                    pooler.review();
                });
            case KILL -> {
                Scope scope = scope();
                disturb(
                        "KILL " + scope,
                        () -> pooler.tellAll(shard -> shard.kill(scope, PgError.fatal("57P01", "killed"))));
            }
            default -> {
                // The other faults are part of the simulated kernel and server.
            }
        }
    }

    private void outage() {
        if (postgres.health == Postgres.Health.UP && dice.oneIn(2)) {
            postgres.health = List.of(Postgres.Health.values()).get(dice.nextInt(1, Postgres.Health.values().length));
            disturb(
                    "PostgreSQL is " + postgres.health,
                    () -> List.copyOf(postgres.backends).forEach(Backend::terminate));
            world.scheduler.after(duration(), () -> postgres.health = Postgres.Health.UP);
        }
    }

    private void pause(Scope scope) {
        if (pooler.catalog.setPaused(scope, true)) {
            world.trace.note(Trace.FAULT, "PAUSE", scope);
            pooler.review();
            world.scheduler.after(duration(), () -> {
                world.trace.note(Trace.FAULT, "RESUME", scope);
                pooler.catalog.setPaused(scope, false);
                pooler.review();
            });
        }
    }

    private void reload(Map<String, String> limits) {
        Map<String, String> changes = new TreeMap<>(limits);
        if (world.suffers(Fault.SHORT_TIMEOUTS)) {
            changes.putAll(SHORT_TIMEOUTS);
        }
        world.trace.note(Trace.FAULT, "RELOAD", limits);
        Config config = world.scenario.config(changes);
        postgres.caps.onConfig(config);
        pooler.reload(config);
    }

    private void stall(Peer peer) {
        long forNs = duration();
        world.trace.note(peer, "stalls for µs:", forNs / 1000);
        peer.stall(forNs);
    }

    private void disturb(String what, Runnable action) {
        world.trace.note(Trace.FAULT, "", what);
        world.disturbed = true;
        action.run();
    }

    private void onClient(Consumer<Client> action) {
        Seat seat = dice.among(seats);
        if (seat.isConnected()) {
            action.accept(seat.client);
        }
    }

    private void onBackend(Consumer<Backend> action) {
        if (!postgres.backends.isEmpty()) {
            action.accept(dice.among(postgres.backends));
        }
    }

    private Scope scope() {
        return dice.oneIn(2) ? Scope.ALL : Scope.ofDatabase("db" + dice.nextInt(2));
    }

    private long duration() {
        return dice.nextLong(dice.oneOf(1, 1, 20, 300) * MS);
    }
}
