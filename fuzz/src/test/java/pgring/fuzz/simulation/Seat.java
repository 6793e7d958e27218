package pgring.fuzz.simulation;

import static pgring.fuzz.simulation.Scheduler.MS;

/** One worker of an application. It does its rounds with pauses in between, and connects again when it must. */
final class Seat {
    final World world;
    final Dice dice;
    final String database;
    final String user;
    final String application;
    Client client;

    /** Rounds that were answered. */
    long served;

    private final int index;
    private final SimulatedPooler pooler;
    private final Postgres postgres;
    private int connections;
    private int roundsLeft;
    private long gapSinceNs;
    private long longestGapNs;
    private boolean staying;
    private boolean done = true;

    Seat(int index, World world, SimulatedPooler pooler, Postgres postgres) {
        this.index = index;
        this.world = world;
        this.pooler = pooler;
        this.postgres = postgres;
        dice = world.dice("seat" + index);
        Scenario scenario = world.scenario;
        database = "db" + index % scenario.databases;
        user = "user" + index / scenario.databases % scenario.users;
        application = index < scenario.bystanders ? "bystander" : "app" + dice.nextInt(scenario.applications);
    }

    /** Afterwards it stays connected if it is to, and if that keeps no server from others. */
    void start(int rounds, boolean stay) {
        roundsLeft = rounds;
        staying = stay && !world.scenario.isIn("session");
        done = false;
        onIdle();
    }

    void finishSoon() {
        roundsLeft = 0;
    }

    boolean isDone() {
        return done;
    }

    boolean isConnected() {
        return client != null && !client.isClosed();
    }

    boolean mayBeShed() {
        return postgres.caps.hasShed();
    }

    boolean mayLoseSharedListener() {
        return postgres.caps.listenersMustGiveWay(client.database, client.user);
    }

    void onRoundEnded() {
        served++;
        endGap();
        onIdle();
    }

    /** The longest that it went without an answer since the last call, be it still waiting. */
    long takeLongestGapNs() {
        endGap();
        long longestNs = longestGapNs;
        longestGapNs = 0;
        return longestNs;
    }

    void onIdle() {
        later(dice.about(world.scenario.thinkNs));
    }

    void onLost() {
        world.progressNs = world.nowNs();
        if (!done) {
            roundsLeft--;
            later(dice.about(world.scenario.thinkNs + 5 * MS));
        }
        client = null;
    }

    private void endGap() {
        longestGapNs = Math.max(longestGapNs, world.nowNs() - gapSinceNs);
        gapSinceNs = world.nowNs();
    }

    private void later(long delayNs) {
        Client was = client;
        int connection = connections;
        boolean connected = isConnected();
        world.scheduler.after(delayNs, () -> {
            if (connection == connections && (!connected || !was.isClosed())) {
                act();
            }
        });
    }

    private void act() {
        if (!isConnected()) {
            done = roundsLeft <= 0;
            if (!done) {
                client = new Client(this, "c" + index + "." + ++connections, pooler.connect(), postgres);
            }
        } else if (roundsLeft > 0 && world.scenario.habits.contains(Habit.RECONNECTS) && dice.oneIn(6)) {
            client.terminate();
            onIdle();
        } else if (roundsLeft > 0) {
            roundsLeft--;
            client.beginRound();
        } else if (!client.tidyUp()) {
            done = true;
            if (world.ending && !mayBeShed()) {
                client.terminateBehindRequests();
            } else if (!staying) {
                client.terminate();
            }
        }
    }
}
