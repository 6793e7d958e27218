package pgring.fuzz.simulation;

import static pgring.fuzz.simulation.Scheduler.US;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The pooler's threads, which take turns on the one real thread. A sleeping one runs only when it is woken or due. */
final class Threads {
    private static final long WAKE_UP_NS = 5 * US;

    /** A sleep this short is the pooler's grace before it borrows, and not its tick. */
    private static final long NAP_NS = 250 * US;

    private static final int MAX_NESTED = 3;

    private enum State {
        RUNNABLE,
        RUNNING,
        NAPPING,
        ASLEEP
    }

    /** One thread. Each run of its body ends with {@link #proceed} or {@link #sleep}. */
    final class Actor {
        private final Consumer<Actor> body;
        private State state = State.ASLEEP;
        private long appointment;
        private long stalledUntilNs;

        private Actor(Consumer<Actor> body) {
            this.body = body;
        }

        void wake() {
            if (state == State.ASLEEP || state == State.NAPPING) {
                proceed(WAKE_UP_NS / 2 + dice.nextLong(WAKE_UP_NS));
            }
        }

        void proceed(long afterNs) {
            runAfter(afterNs, State.RUNNABLE);
        }

        void sleep(long forNs) {
            runAfter(forNs, forNs <= NAP_NS ? State.NAPPING : State.ASLEEP);
        }

        /** Sleeps until the kernel has finished something. */
        void await(long forNs) {
            runAfter(forNs, State.NAPPING);
        }

        void stall(long forNs) {
            stalledUntilNs = Math.max(stalledUntilNs, world.nowNs() + forNs);
        }

        private void runAfter(long delayNs, State meanwhile) {
            become(meanwhile);
            long mine = ++appointment;
            world.scheduler.timer(delayNs, () -> {
                if (appointment == mine) {
                    run();
                }
            });
        }

        private void run() {
            if (stopped) {
                return;
            }
            if (world.nowNs() < stalledUntilNs) {
                proceed(stalledUntilNs - world.nowNs());
                return;
            }
            become(State.RUNNING);
            nested++;
            body.accept(this);
            nested--;
        }

        private void become(State next) {
            awake += (next == State.ASLEEP ? 0 : 1) - (state == State.ASLEEP ? 0 : 1);
            state = next;
        }
    }

    final List<Actor> all = new ArrayList<>();
    private final World world;
    private final Dice dice;
    private int awake;
    private int nested;
    private boolean stopped;

    Threads(World world) {
        this.world = world;
        dice = world.dice("threads");
    }

    Actor start(Consumer<Actor> body) {
        Actor actor = new Actor(body);
        all.add(actor);
        actor.wake();
        return actor;
    }

    /** The process is killed. */
    void stop() {
        stopped = true;
    }

    /** Whether nothing more will happen in the pooler until a socket or a slow timer wakes it. */
    boolean areAsleep() {
        return awake == 0;
    }

    /** Perhaps lets another thread take a whole turn in the middle of the caller's. */
    void preempt() {
        if (world.suffers(Fault.PREEMPTION) && nested > 0 && nested < MAX_NESTED && dice.oneIn(2)) {
            List<Actor> ready =
                    all.stream().filter(actor -> actor.state == State.RUNNABLE).toList();
            if (!ready.isEmpty()) {
                dice.among(ready).run();
            }
        }
    }
}
