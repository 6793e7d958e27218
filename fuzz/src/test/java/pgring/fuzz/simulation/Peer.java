package pgring.fuzz.simulation;

import java.util.Arrays;
import pgring.testkit.wire.Message;

/** A program at the far end of one of the pooler's sockets, which reads and writes whole messages. */
abstract class Peer {
    private static final int LONGEST_MESSAGE = 1 << 20;

    final World world;
    final End end;

    /** Whether the next message is a startup packet, which has no type. */
    boolean expectsStartup;

    private final Bytes input = new Bytes();
    private final Bytes output = new Bytes();
    private long stalledUntilNs;
    private boolean closing;

    Peer(World world, End end) {
        this.world = world;
        this.end = end;
        end.onChange = this::pump;
    }

    abstract void onMessage(Message message);

    abstract void onEnd();

    /** It has read what had come, and written what there was room for. */
    void afterInput() {}

    final void send(byte[] bytes) {
        output.add(bytes);
    }

    /** Everything that it ever gave to {@link #send}. */
    final long sentBytes() {
        return end.written + output.size();
    }

    final boolean isWritingBlocked() {
        return output.size() > 0 && !end.broken && end.room() == 0;
    }

    final void flush() {
        while (output.size() > 0 && !end.closed && !end.broken && !isStalled() && end.room() > 0) {
            int length = Math.min(output.size(), end.room());
            boolean split = world.suffers(Fault.SPLIT_READS) && world.network.oneIn(2);
            end.write(output.take(split ? world.network.nextInt(length) + 1 : length));
        }
        if (closing && !end.closed && (output.size() == 0 || end.broken)) {
            end.close();
        }
    }

    /** Closes once the output has gone. */
    final void close() {
        closing = true;
        flush();
    }

    final boolean isClosed() {
        return closing || end.closed;
    }

    final boolean isStalled() {
        return world.nowNs() < stalledUntilNs;
    }

    final void stall(long forNs) {
        stalledUntilNs = Math.max(stalledUntilNs, world.nowNs() + forNs);
        world.scheduler.after(forNs, this::pump);
    }

    final void pump() {
        if (isStalled() || end.closed) {
            return;
        }
        input.add(end.read(Integer.MAX_VALUE));
        for (Message message = next(); message != null; message = next()) {
            onMessage(message);
        }
        flush();
        if (!isClosed()) {
            afterInput();
        }
        if (!isClosed() && end.isAtEnd()) {
            onEnd();
        }
    }

    private Message next() {
        int header = expectsStartup ? 4 : 5;
        if (isClosed() || input.size() < header) {
            return null;
        }
        int length = input.intAt(header - 4);
        if (length < 4 || length > LONGEST_MESSAGE) {
            Violation.Check check =
                    this instanceof Client ? Violation.Check.WRONG_REPLY : Violation.Check.WRONG_REQUEST;
            throw new Violation(check, this + " got bytes that are no message", this);
        }
        if (input.size() < header - 4 + length) {
            return null;
        }
        byte[] frame = input.take(header - 4 + length);
        char type = expectsStartup ? '\0' : (char) frame[0];
        expectsStartup = false;
        return new Message(type, Arrays.copyOfRange(frame, header, frame.length));
    }
}
