package pgring.fuzz.simulation;

import static pgring.fuzz.simulation.Scheduler.MS;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/** The model server: its backends, its notifications, and whether it is up. */
final class Postgres {
    enum Health {
        UP,
        DOWN,
        STARTING,
        REJECTING_LOGINS
    }

    final List<Backend> backends = new ArrayList<>();
    final Caps caps = new Caps(backends);
    final Dice dice;
    Health health = Health.UP;
    long logins;
    private final World world;
    private final Map<String, Integer> notifications = new HashMap<>();
    private int lastPid;

    Postgres(World world) {
        this.world = world;
        dice = world.dice("postgres");
    }

    void onConnect(End end, Consumer<Boolean> outcome) {
        world.scheduler.after(2 * world.scenario.latencyNs + slowness(), () -> {
            if (health != Health.DOWN) {
                new Backend(world, end, this, ++lastPid).pump();
            }
            outcome.accept(health != Health.DOWN);
        });
    }

    long slowness() {
        return world.suffers(Fault.SLOW_LOGINS) && dice.oneIn(3) ? dice.about(150 * MS) : 0;
    }

    void cancel(int pid) {
        List.copyOf(backends).stream().filter(backend -> backend.pid == pid).forEach(Backend::onCancel);
    }

    int lastNotification(String database, String channel) {
        return notifications.getOrDefault(database + " " + channel, 0);
    }

    /** The payload is the database and a serial number, so that a listener can tell what it has missed. */
    void publish(String database, String channel) {
        int serial = notifications.merge(database + " " + channel, 1, Integer::sum);
        for (Backend backend : backends) {
            if (backend.database.equals(database) && backend.session.channels.contains(channel)) {
                backend.onNotification(channel, database + " " + serial);
            }
        }
    }
}
