package pgring.fuzz.simulation;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.function.BooleanSupplier;
import pgring.io.PeerIdentity;
import pgring.io.Socket;

/** One end of a TCP connection: ordered delivery after a delay, a window, half-close and reset. */
final class End implements Socket {
    private static final SocketAddress ADDRESS = new InetSocketAddress(InetAddress.getLoopbackAddress(), 1);

    private final World world;
    private final int window;
    private final Bytes arrived = new Bytes();
    End other;

    /** Called when it may have become readable or writable. */
    Runnable onChange = () -> {};

    /** Called when it has become readable, for a process that has it without reading it. */
    Runnable onInput = () -> {};

    /** Whether its owner has closed it, although the last output may still be waiting for room. */
    BooleanSupplier isLingering = () -> false;

    long written;
    long read;
    boolean finished;
    boolean closed;
    boolean broken;

    /** How many more processes than one have it open. */
    int copies;

    private boolean otherFinished;
    private boolean wantsRoom;
    private long lastArrivalNs;

    private End(World world) {
        this.world = world;
        window = world.suffers(Fault.SHORT_WRITES) ? world.network.oneOf(200, 4096, 65_536) : 262_144;
    }

    static End pair(World world) {
        End one = new End(world);
        one.other = new End(world);
        one.other.other = one;
        return one;
    }

    /** How much a write may hold. With none, {@link #onChange} says when there is some. */
    int room() {
        int room = window - (int) (written - other.read);
        wantsRoom |= room == 0;
        return room;
    }

    void write(byte[] bytes) {
        written += bytes.length;
        deliver(() -> {
            if (other.closed) {
                other.deliver(this::breakDown);
            } else if (!other.broken) {
                other.arrived.add(bytes);
                other.onInput.run();
                other.onChange.run();
            }
        });
    }

    int available() {
        return arrived.size();
    }

    byte[] read(int most) {
        byte[] bytes = arrived.take(Math.min(most, arrived.size()));
        read += bytes.length;
        if (other.wantsRoom) {
            other.wantsRoom = false;
            world.scheduler.after(world.scenario.latencyNs, () -> other.onChange.run());
        }
        return bytes;
    }

    boolean isAtEnd() {
        return arrived.size() == 0 && (otherFinished || broken);
    }

    void finish() {
        if (!finished) {
            finished = true;
            deliver(() -> {
                other.otherFinished = true;
                other.onInput.run();
                other.onChange.run();
            });
        }
    }

    /** Closing with input unread resets the other end, after what is already on its way there. */
    void close() {
        if (copies > 0) {
            copies--;
            return;
        }
        closed = true;
        onChange = () -> {};
        if (arrived.size() > 0) {
            deliver(other::breakDown);
        }
        finish();
    }

    /** Closes, and overtakes what is on its way with a reset. */
    void reset() {
        world.scheduler.after(world.scenario.latencyNs, other::breakDown);
        close();
    }

    @Override
    public SocketAddress remoteAddress() {
        return ADDRESS;
    }

    @Override
    public SocketAddress localAddress() {
        return ADDRESS;
    }

    @Override
    public PeerIdentity peerIdentity() {
        return null;
    }

    @Override
    public void discard() {
        close();
    }

    private void breakDown() {
        broken = true;
        onInput.run();
        onChange.run();
    }

    private void deliver(Runnable arrival) {
        long latencyNs = world.scenario.latencyNs;
        lastArrivalNs = Math.max(lastArrivalNs, world.nowNs() + latencyNs / 2 + world.network.nextLong(latencyNs));
        world.scheduler.after(lastArrivalNs - world.nowNs(), arrival);
    }
}
