package pgring.fuzz.simulation;

import static pgring.fuzz.simulation.Scheduler.US;

import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import pgring.handover.Fields;
import pgring.handover.Kind;
import pgring.handover.Parcel;
import pgring.io.Socket;
import pgring.upgrade.Line;

/** One process's end of the line of an upgrade, and the thread on which that process takes the upgrade's steps. */
final class SimulatedLine implements Line, Executor {
    SimulatedLine other;
    Receiver receiver;

    /** Runs before each step of the thread. */
    Runnable beforeStep = () -> {};

    /** Hears of each record that this end sends. */
    Consumer<Parcel> onSent = _ -> {};

    private final World world;
    private final SimulatedPooler process;
    private final Dice dice;
    private final ArrayDeque<Runnable> steps = new ArrayDeque<>();
    private final ArrayDeque<Parcel> unread = new ArrayDeque<>();
    private boolean ended;
    private boolean dead;

    SimulatedLine(World world, SimulatedPooler process, Dice dice) {
        this.world = world;
        this.process = process;
        this.dice = dice;
    }

    @Override
    public void execute(Runnable step) {
        steps.add(step);
        if (steps.size() == 1) {
            stepLater();
        }
    }

    @Override
    public boolean send(Parcel parcel) {
        if (ended) {
            return false;
        }
        world.trace.note(Trace.FAULT, "upgrade:", Kind.of(parcel.record()));
        parcel.sockets().forEach(socket -> ((End) socket).copies++);
        other.unread.add(new Parcel(Fields.parse(parcel.record().toBytes()), parcel.sockets()));
        other.execute(other::read);
        onSent.accept(parcel);
        return true;
    }

    @Override
    public void end() {
        if (!ended) {
            for (SimulatedLine side : List.of(this, other)) {
                side.ended = true;
                side.execute(() -> side.receiver.onLineEnded(true));
            }
        }
    }

    @Override
    public List<Socket> open() {
        End end = End.pair(world);
        return List.of(end, end.other);
    }

    void kill() {
        if (!dead) {
            dead = true;
            process.kill();
            unread.forEach(Parcel::discard);
            end();
        }
    }

    private void read() {
        Parcel parcel = unread.remove();
        parcel.sockets().forEach(socket -> process.open.add((End) socket));
        receiver.onParcel(parcel);
    }

    private void stepLater() {
        world.scheduler.after(dice.about(dice.oneIn(16) ? 2000 * US : 20 * US), () -> {
            beforeStep.run();
            if (!dead) {
                steps.element().run();
                steps.remove();
                if (!steps.isEmpty()) {
                    stepLater();
                }
            }
        });
    }
}
