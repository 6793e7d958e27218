package pgring.uring;

import static java.lang.foreign.ValueLayout.JAVA_INT;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import org.agrona.collections.IntArrayList;
import org.agrona.concurrent.UnsafeBuffer;
import pgring.uring.Libc.Call;
import pgring.uring.generated.Linux;

/** Finds the {@link Features} by trying them on a small ring and a socket pair, since versions say little after backports. */
final class Probe {
    private static final int ENTRIES = 4;
    private static final int MEMORY_BYTES = 64 * 1024;

    private final IntArrayList results = new IntArrayList();
    private final Libc libc;
    private boolean deferTaskRun = true;

    private Probe(Libc libc) {
        this.libc = libc;
    }

    /** Throws if even the baseline is missing. */
    static Features run() throws IOException {
        try (Libc libc = new Libc()) {
            return new Probe(libc).features();
        }
    }

    private Features features() throws IOException {
        UnsafeBuffer memory = libc.mapAnonymous(2 * MEMORY_BYTES);
        MemorySegment pair = libc.allocate(2L * Integer.BYTES);
        try (Ring ring = openRing()) {
            BufferGroup group = new BufferGroup(Op.RECEIVE_SMALL, ENTRIES, 1, memory, MEMORY_BYTES, memory);
            ring.registerBuffers(memory.addressOffset(), ENTRIES, group.id());
            int type = Linux.SOCK_STREAM() | Linux.SOCK_CLOEXEC();
            Libc.check("socketpair", libc.call(Call.SOCKETPAIR, Linux.AF_UNIX(), type, 0, pair.address()));
            int near = pair.getAtIndex(JAVA_INT, 0);
            int far = pair.getAtIndex(JAVA_INT, 1);
            try {
                Features features = tryFeatures(ring, group, near, memory.addressOffset() + MEMORY_BYTES);
                requireReceive(ring, group, far);
                return features;
            } finally {
                Libc.closeDescriptor(near);
                Libc.closeDescriptor(far);
            }
        } finally {
            Libc.unmap(memory);
        }
    }

    private Features tryFeatures(Ring ring, BufferGroup group, int near, long bytes) throws IOException {
        // A quiet send must say nothing when all is taken, and at once give the exact count when it is not.
        new Sockets(libc).setOption(near, Linux.SOL_SOCKET(), Linux.SO_SNDBUF(), "SO_SNDBUF", 4096);
        ring.send(near, bytes, 1, true, 0);
        ring.send(near, bytes, MEMORY_BYTES, true, 0);
        turn(ring);
        boolean quiet = results.size() == 1 && results.getInt(0) > 1 && results.getInt(0) < MEMORY_BYTES;

        ring.receive(near, group, true, 0);
        turn(ring);
        boolean multishot = results.isEmpty();
        ring.cancel(0, 1);
        turn(ring);

        boolean reliableEnd = hasReliableEnd(System.getProperty("os.version"));
        return new Features(deferTaskRun, multishot, quiet, reliableEnd, ring.hidesIoWait());
    }

    /** The plainest receive must return what was just sent, or else every connection would seem closed. */
    private void requireReceive(Ring ring, BufferGroup group, int far) throws IOException {
        ring.receive(far, group, false, 0);
        turn(ring);
        if (!results.containsInt(group.bufferBytes)) {
            throw new IOException("a trial receive through io_uring returned " + results + " instead of its bytes");
        }
    }

    /** The one guess from the version: the race was fixed in Linux 7.0, and cannot be provoked everywhere it exists. */
    static boolean hasReliableEnd(String kernel) {
        return !kernel.matches("[0-6]\\..*");
    }

    private Ring openRing() throws IOException {
        try {
            return new Ring(libc, ENTRIES, true, this::onCompletion);
        } catch (SystemCallException e) {
            if (e.errno != Linux.EINVAL()) {
                throw e;
            }
            deferTaskRun = false;
            return new Ring(libc, ENTRIES, false, this::onCompletion);
        }
    }

    private void turn(Ring ring) {
        results.clear();
        ring.turn(0);
    }

    private void onCompletion(long userData, int result, int flags) {
        results.addInt(result);
    }
}
