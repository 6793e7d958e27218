package pgring.transport;

import java.net.SocketAddress;
import java.util.ArrayDeque;
import java.util.Arrays;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.io.Engine;
import pgring.io.Socket;
import pgring.io.SocketOptions;
import pgring.log.Log;
import pgring.memory.Charge;
import pgring.memory.MemoryKind;
import pgring.memory.Meter;
import pgring.memory.Pressure;
import pgring.tls.TlsScratch;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;
import pgring.wire.SqlState;

/** What the links of one shard share: the engine, spare memory, and output that is still being gathered. */
public final class Transport {
    /** Runs a step of a TLS handshake away from the shard, and then something on it. */
    public interface Handshakes {
        void run(Runnable work, Runnable then);
    }

    /** The most plaintext in one TLS record. */
    private static final int RECORD_BYTES = 16 * 1024;

    private static final int MAX_SPARE_INBOXES = 4096;
    private static final int SHORT_TURN_OUTPUT_BYTES = 1 << 20;
    private static final DirectBuffer NOTHING = new UnsafeBuffer(new byte[0]);

    final Engine engine;
    final Meter meter;
    final Blocks blocks;
    final Handshakes handshakes;
    final TlsScratch scratch = new TlsScratch();

    /** Drops whatever was half written when an owner failed. */
    private final Runnable afterFailure;

    private final ArrayDeque<Inbox> spareInboxes = new ArrayDeque<>();
    private final Charge output = new Charge(MemoryKind.OUTPUT);
    private long outputBeforeTurnBytes;

    /** Adjacent frames that are being forwarded as one run, from the buffer that they arrived in. */
    private @Nullable Link runLink;

    private DirectBuffer runBuffer = NOTHING;
    private int runOffset;
    private int runLength;

    /** Small writes that will share one TLS record. */
    private final UnsafeBuffer record = new UnsafeBuffer(new byte[RECORD_BYTES]);

    private @Nullable Link recordLink;
    private int recordLength;

    public Transport(Engine engine, Meter meter, Handshakes handshakes, Runnable afterFailure) {
        this.engine = engine;
        this.handshakes = handshakes;
        this.afterFailure = afterFailure;
        this.meter = meter;
        blocks = new Blocks(meter);
    }

    public Link accept(Socket socket, LinkOwner owner) {
        Link link = new Link(this, owner);
        link.adopt(this, socket);
        return link;
    }

    public Link connect(SocketAddress address, SocketOptions options, LinkOwner owner) {
        Link link = new Link(this, owner);
        link.connect(address, options);
        return link;
    }

    /** Hands all gathered output to the engine. */
    public void flush() {
        flushRun();
        Link link = recordLink;
        if (link != null) {
            recordLink = null;
            link.encrypt(record, 0, recordLength);
        }
    }

    /** Counts the output that the engine holds. */
    public void endTurn() {
        outputBeforeTurnBytes = countOutput();
    }

    /**
     * Whether output that no read of this turn accounts for, such as a notification to thousands, should wait for a later
     * one. Each turn allows some, so it never waits for ever.
     */
    public boolean isOutputShort() {
        return countOutput() - outputBeforeTurnBytes > SHORT_TURN_OUTPUT_BYTES
                && meter.budget.hasReached(Pressure.DROPPING_CACHES);
    }

    public long spareBytes() {
        return blocks.spareBytes();
    }

    public void keepSpare(long bytes) {
        blocks.keepSpare(bytes);
    }

    @SuppressWarnings("ReferenceEquality") // Buffers are equal by content.
    void forward(Link link, DirectBuffer buffer, int offset, int length) {
        if (runLink == link && runBuffer == buffer && runOffset + runLength == offset) {
            runLength += length;
            return;
        }
        flushRun();
        runLink = link;
        runBuffer = buffer;
        runOffset = offset;
        runLength = length;
    }

    void send(Link link, DirectBuffer buffer, int offset, int length) {
        flushRun();
        write(link, buffer, offset, length);
    }

    Inbox takeInbox() {
        Inbox spare = spareInboxes.pollLast();
        return spare == null ? new Inbox() : spare;
    }

    void recycle(Inbox inbox) {
        inbox.release(blocks);
        if (spareInboxes.size() < MAX_SPARE_INBOXES) {
            spareInboxes.addLast(inbox);
        }
    }

    /** Clears up after an owner has thrown, and returns what its peer should be told. */
    PgError explain(RuntimeException failure) {
        afterFailure.run();
        if (failure instanceof ProtocolViolation violation) {
            return violation.error();
        }
        Log.error("bug: " + failure + " at " + Arrays.toString(failure.getStackTrace()));
        return PgError.fatal(SqlState.INTERNAL_ERROR, "internal error in pgring; see its log");
    }

    private long countOutput() {
        output.update(meter, engine.memory().spillBytes());
        return output.bytes();
    }

    private void flushRun() {
        Link link = runLink;
        if (link != null) {
            DirectBuffer buffer = runBuffer;
            runLink = null;
            runBuffer = NOTHING;
            write(link, buffer, runOffset, runLength);
        }
    }

    private void write(Link link, DirectBuffer buffer, int offset, int length) {
        if (link.tls() == null) {
            link.write(buffer, offset, length);
            return;
        }
        if (recordLink != link || length > RECORD_BYTES - recordLength) {
            flush();
            recordLength = 0;
        }
        if (length > RECORD_BYTES / 2) {
            flush();
            link.encrypt(buffer, offset, length);
        } else {
            record.putBytes(recordLength, buffer, offset, length);
            recordLength += length;
            recordLink = link;
        }
    }
}
