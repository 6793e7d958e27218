package pgring.transport;

import static java.util.Objects.requireNonNull;

import java.net.SocketAddress;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.io.EngineMemory;
import pgring.io.Socket;
import pgring.io.SocketHandler;
import pgring.io.SocketOptions;
import pgring.tls.TlsContext;
import pgring.tls.TlsStream;
import pgring.wire.ByteSink;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** One connection as two streams of plaintext. It belongs to one shard at a time, and holds no buffer while idle. */
public final class Link implements SocketHandler, ByteSink {
    /** With this much input waiting the link stops reading. A password or a Query of 64 KB still fits. */
    public static final int HOLD_BYTES = 66 * 1024;

    /** So much input is kept for any connection, however short memory is. It is what a paused waiter can hold. */
    private static final int ASSURED_BYTES = 3 * EngineMemory.SMALL_READ_BYTES;

    private static final int ASSURED_SERVER_BYTES = 256 * 1024;

    private static final PgError NO_MEMORY = PgError.fatal(SqlState.OUT_OF_MEMORY, "no memory left for buffered input");

    private enum State {
        OPEN,
        /** It was handed over, and no engine has its socket yet. To its owner it is open. */
        DORMANT,
        /** On its way to another shard. Input is kept, and offered there. */
        MOVING,
        /** It has sent its last byte, and waits for the peer to close. */
        FINISHING,
        /** The socket is gone, but the TLS handshake still holds the last bytes that came from it. */
        ENDED,

        /** The socket is gone, but the owner is still working through the input that it left. */
        DRAINING,

        CLOSED
    }

    private Transport transport;
    private LinkOwner owner;
    private State state = State.OPEN;
    private int slot;
    private @Nullable LinkTls tls;
    private @Nullable Inbox inbox;
    private @Nullable Dormancy dormancy;

    /** What the peer speaks to an earlier process, which relays it to this one in plaintext. */
    private String relayedTls = "";

    private long sentBytes;
    private boolean offering;
    private boolean offerAgain;
    private boolean blocked;
    private boolean paused;
    private boolean congested;
    private boolean toServer;

    Link(Transport transport, LinkOwner owner) {
        this.transport = transport;
        this.owner = owner;
    }

    Link(Transport transport, LinkOwner owner, Dormancy dormancy) {
        this(transport, owner);
        this.dormancy = dormancy;
        state = State.DORMANT;
    }

    /** Input that the present owner leaves goes to the new one. */
    public void handTo(LinkOwner newOwner) {
        owner = newOwner;
        resume();
    }

    /** Servers are few, and their loss hurts clients that did nothing wrong, so more of their input is kept in any case. */
    public void markAsServer() {
        toServer = true;
    }

    /** Whether so much waiting input should not grow until the owner has a use for it. */
    public boolean shouldStopAt(int waitingBytes) {
        return waitingBytes >= EngineMemory.SMALL_READ_BYTES && transport.blocks.areShort();
    }

    /** The memory that its peer has made it hold, beyond that of an idle link. */
    public long heldBytes() {
        return (inbox == null ? 0 : inbox.block.capacity()) + unsentBytes() + (tls == null ? 0 : tls.heldBytes());
    }

    /** Offers the waiting input again. */
    public void resume() {
        if (offering) {
            offerAgain = true;
        } else if (inbox != null && takesInput()) {
            offerWaiting();
        }
    }

    /** Puts back bytes that the owner had taken. Not while input is being offered. */
    public void unread(DirectBuffer buffer, int length) {
        inbox().prepend(transport.blocks, buffer, length);
    }

    /** Stops reading for as long as whoever gets this link's bytes is too slow for them. */
    public void block(boolean isBlocked) {
        if (blocked != isBlocked) {
            blocked = isBlocked;
            throttle();
        }
    }

    @Override
    public void forward(DirectBuffer buffer, int offset, int length) {
        sentBytes += length;
        if (state != State.DRAINING) {
            transport.forward(this, buffer, offset, length);
        }
    }

    @Override
    public void send(DirectBuffer buffer, int offset, int length) {
        sentBytes += length;
        if (state != State.DRAINING) {
            transport.send(this, buffer, offset, length);
        }
    }

    public void send(byte[] bytes) {
        if (bytes.length > 0) {
            send(new UnsafeBuffer(bytes), 0, bytes.length);
        }
    }

    /** Speaks TLS from here on, as the server. The bytes are those of the handshake that have arrived already. */
    public void acceptTls(TlsContext context, DirectBuffer buffer, int offset, int length) {
        transport.flush();
        tls = new LinkTls(this, context, length > 0);
        if (length > 0) {
            tls.receive(buffer, offset, length);
        }
    }

    /** Speaks TLS from here on, as the client. */
    public void connectTls(TlsContext context, String host) {
        transport.flush();
        tls = new LinkTls(this, context, host);
        tls.stream.begin();
    }

    public @Nullable TlsStream tls() {
        return tls == null ? null : tls.stream;
    }

    /** The protocol and cipher, or empty. */
    public String tlsDescription() {
        return tls == null ? relayedTls : tls.stream.description();
    }

    public void setRelayedTls(String description) {
        relayedTls = description.isEmpty() ? "" : description.intern();
    }

    public byte @Nullable [] channelBinding() {
        return tls == null ? null : tls.stream.channelBinding();
    }

    public Socket socket() {
        return dormancy == null ? transport.engine.socket(slot) : dormancy.socketOf(this);
    }

    public boolean isOpen() {
        return state == State.OPEN || state == State.DORMANT;
    }

    public boolean isCongested() {
        return congested;
    }

    /** All that was ever given to it to send. */
    public long sentBytes() {
        return sentBytes;
    }

    public long unsentBytes() {
        return state == State.OPEN ? transport.engine.unsentBytes(slot) : 0;
    }

    /** Begins to leave this shard. The owner then hears {@code onDetached} or {@code onClosed}. */
    public void detach() {
        transport.flush();
        if (state == State.OPEN) {
            state = State.MOVING;
            transport.engine.detach(slot);
        } else if (dormancy != null) {
            dormancy.later(this::detach);
        }
    }

    /** Joins a shard. The caller then calls {@link #resume}. */
    public void adopt(Transport newTransport, Socket socket) {
        transport = newTransport;
        slot = transport.engine.adopt(socket, this);
        state = State.OPEN;
        paused = false;
        congested = false;
    }

    /** Ends the output and ignores further input. The owner hears {@code onClosed} when the peer has closed too. */
    public void finish() {
        if (state == State.OPEN) {
            endTls();
            state = State.FINISHING;
            dropInput();
            transport.engine.resumeReceiving(slot);
            transport.engine.finishSending(slot);
        } else if (dormancy != null) {
            dormancy.later(this::finish);
        }
    }

    /** Sends what is queued and closes. */
    public void close() {
        if (state == State.DRAINING) {
            markClosed();
        } else if (state != State.CLOSED) {
            endTls();
            closeSocket();
            markClosed();
        }
    }

    /** The peer has promised to send no more, so with nothing left to send there is no need to wait for its close. */
    public void closeAfterGoodbye() {
        transport.flush();
        if (state == State.OPEN && tls == null && unsentBytes() == 0) {
            markClosed();
            transport.engine.abort(slot);
        } else {
            close();
        }
    }

    @Override
    public void onConnected() {
        owner.onConnected();
    }

    @Override
    public void onReceived(MutableDirectBuffer buffer, int offset, int length) {
        if (tls == null) {
            accept(buffer, offset, length);
        } else {
            tls.receive(buffer, offset, length);
        }
    }

    @Override
    public void onCongested() {
        setCongested(true);
    }

    @Override
    public void onDrained() {
        setCongested(false);
    }

    @Override
    public void onClosed(@Nullable String failure) {
        if (state == State.OPEN && tls != null && tls.mayHoldLastWords()) {
            state = State.ENDED;
            tls.afterSteps(() -> onClosed(failure));
        } else if (state != State.CLOSED && state != State.DRAINING) {
            state = State.ENDED;
            endTls();
            onPeerGone(failure);
        }
    }

    @Override
    public void onDetached(Socket socket) {
        owner.onDetached(socket);
    }

    void connect(SocketAddress address, SocketOptions options) {
        slot = transport.engine.connect(address, options, this);
    }

    void write(DirectBuffer buffer, int offset, int length) {
        if (state == State.OPEN && length > 0) {
            transport.engine.send(slot, buffer, offset, length);
        } else if (state == State.DORMANT && length > 0) {
            writeOnceAwake(buffer, offset, length);
        }
    }

    private void writeOnceAwake(DirectBuffer buffer, int offset, int length) {
        byte[] bytes = new byte[length];
        buffer.getBytes(offset, bytes);
        requireNonNull(dormancy).later(() -> transport.engine.send(slot, new UnsafeBuffer(bytes), 0, length));
    }

    /** If it has been closed meanwhile, the engine gets the socket for what was put off. */
    void wake(Socket socket) {
        dormancy = null;
        slot = transport.engine.adopt(socket, this);
        if (state == State.DORMANT) {
            state = State.OPEN;
            throttle();
        }
    }

    void encrypt(DirectBuffer buffer, int offset, int length) {
        requireNonNull(tls).stream.send(transport.scratch, buffer, offset, length);
    }

    /** Removes the waiting input and returns it, unless it is being offered. */
    byte[] takeInput() {
        if (inbox == null || offering) {
            return new byte[0];
        }
        byte[] bytes = new byte[inbox.size()];
        inbox.block.getBytes(inbox.start, bytes);
        dropInput();
        return bytes;
    }

    LinkOwner owner() {
        return owner;
    }

    Transport transport() {
        return transport;
    }

    /** The peer has ended its TLS stream, or the stream has failed. */
    void onTlsClosed(@Nullable String failure) {
        if (state != State.CLOSED && state != State.DRAINING) {
            closeSocket();
            onPeerGone(failure);
        }
    }

    private void closeSocket() {
        if (state == State.DORMANT) {
            state = State.ENDED;
            requireNonNull(dormancy).later(() -> transport.engine.close(slot));
        } else if (state != State.ENDED) {
            state = State.ENDED;
            transport.engine.close(slot);
        }
    }

    private void onPeerGone(@Nullable String failure) {
        if (inbox != null && !offering && owner.finishesInput(inbox.block, inbox.start, inbox.size())) {
            state = State.DRAINING;
            setCongested(false);
            resume();
        } else {
            markClosed();
            owner.onClosed(failure);
        }
    }

    private boolean takesInput() {
        return state == State.OPEN || state == State.DRAINING;
    }

    void accept(DirectBuffer buffer, int offset, int length) {
        if (state == State.MOVING) {
            keep(buffer, offset, length);
        } else if (state == State.OPEN && inbox != null) {
            keep(buffer, offset, length);
            resume();
        } else if (state == State.OPEN || state == State.ENDED) {
            int taken = offer(buffer, offset, length);
            if (taken < length && (state == State.OPEN || state == State.MOVING)) {
                keep(buffer, offset + taken, length - taken);
            }
            afterOffer();
            if (offerAgain) {
                resume();
            }
        }
    }

    private void offerWaiting() {
        for (Inbox waiting = inbox; waiting != null && takesInput(); waiting = offerAgain ? inbox : null) {
            waiting.start += offer(waiting.block, waiting.start, waiting.size());
            if (waiting.size() == 0 || state == State.CLOSED || state == State.FINISHING) {
                dropInput();
            }
            afterOffer();
        }
    }

    private int offer(DirectBuffer buffer, int offset, int length) {
        offering = true;
        offerAgain = false;
        try {
            return owner.onInput(buffer, offset, length);
        } catch (RuntimeException failure) {
            owner.onBadInput(transport.explain(failure));
            return length;
        } finally {
            transport.flush();
            offering = false;
        }
    }

    /** The owner may resume from here, which must loop rather than recurse. */
    private void afterOffer() {
        if (takesInput()) {
            offering = true;

            try {
                owner.afterInput();
            } catch (RuntimeException failure) {
                owner.onBadInput(transport.explain(failure));
            } finally {
                offering = false;
            }
        }
        throttle();
    }

    private void keep(DirectBuffer buffer, int offset, int length) {
        if (!inbox().append(transport.blocks, buffer, offset, length, assuredBytes())) {
            owner.onBadInput(NO_MEMORY);
        }
    }

    private int assuredBytes() {
        return state == State.MOVING ? Integer.MAX_VALUE : toServer ? ASSURED_SERVER_BYTES : ASSURED_BYTES;
    }

    /** Only a queued owner is held back for the budget: any other may need more input before it can free what it has. */
    private boolean holdsEnough(Inbox waiting) {
        if (waiting.size() >= HOLD_BYTES) {
            return waiting.size() >= owner.bytesNeeded(waiting.block, waiting.start, waiting.size());
        }
        return owner.isQueued() && shouldStopAt(waiting.size());
    }

    private Inbox inbox() {
        if (inbox == null) {
            inbox = transport.takeInbox();
        }
        return inbox;
    }

    /** Input that is being offered stays until the offer is over. */
    private void dropInput() {
        if (inbox != null && !offering) {
            transport.recycle(inbox);
            inbox = null;
        }
    }

    private void throttle() {
        if (state != State.OPEN) {
            if (state != State.MOVING && state != State.DRAINING) {
                dropInput();
            }
            return;
        }
        boolean full = inbox != null && holdsEnough(inbox);
        if (paused != (full || blocked)) {
            paused = !paused;
            if (paused) {
                transport.engine.pauseReceiving(slot);
            } else {
                transport.engine.resumeReceiving(slot);
            }
        }
    }

    private void setCongested(boolean isCongested) {
        congested = isCongested;
        if (takesInput()) {
            owner.onCongestion(isCongested);
        }
    }

    private void endTls() {
        transport.flush();
        if (tls != null) {
            tls.stream.close(transport.scratch);
        }
    }

    private void markClosed() {
        state = State.CLOSED;
        dropInput();
        if (tls != null) {
            tls.release();
        }
    }
}
