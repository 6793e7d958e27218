package pgring.tls;

import static java.util.Objects.requireNonNull;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.SSLException;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A handshake in progress. The shard prepares a step, another thread runs it, and the shard collects the outcome. The
 * channel belongs to that other thread while a step is out, so whichever of the two lets go last frees it.
 */
final class Handshake implements Runnable {
    /** What a step produced. With neither a failure nor a result, the handshake waits for the peer. */
    record Outcome(
            DirectBuffer output,
            @Nullable String failure,
            @Nullable Negotiated negotiated) {}

    private enum State {
        IDLE,
        OFFLOADED,
        RETURNED,
        ABANDONED
    }

    final Backlog backlog = new Backlog();

    private final TlsContext context;
    /** Null when the peer is a client. */
    private final @Nullable String host;

    private final boolean requireAlpn;
    private final PeerCheck peer;
    private final AtomicReference<State> state = new AtomicReference<>(State.IDLE);

    private @Nullable TlsChannel channel;
    private @Nullable ByteBuffer input;
    private @Nullable Outcome outcome;

    Handshake(TlsContext context, @Nullable String host, boolean requireAlpn) {
        if (context.accepts() != (host == null)) {
            throw new IllegalArgumentException("this TLS context is for the other side");
        }
        this.context = context;
        this.host = host;
        this.requireAlpn = requireAlpn;
        this.peer = context.newPeerCheck(host);
    }

    /** Returns whether there is a step to run. If so, the caller must have it run. */
    boolean prepareStep() throws SSLException {
        if (state.get() != State.IDLE) {
            return false;
        }
        byte[] records = backlog.takeWholeRecords();
        boolean speaksFirst = host != null && channel == null;
        if (records.length == 0 && !speaksFirst) {
            return false;
        }
        input = ByteBuffer.wrap(records);
        state.set(State.OFFLOADED);
        return true;
    }

    @Override
    public void run() {
        // In a storm many clients give up while queued. Spend no signature on them.
        if (state.get() == State.OFFLOADED) {
            outcome = step(requireNonNull(input));
        }
        if (!state.compareAndSet(State.OFFLOADED, State.RETURNED)) {
            freeChannel();
        }
    }

    Outcome collect() {
        if (!state.compareAndSet(State.RETURNED, State.IDLE)) {
            throw new IllegalStateException("resumed while " + state.get());
        }
        Outcome result = requireNonNull(outcome);
        backlog.putBack(requireNonNull(input));
        outcome = null;
        input = null;
        return result;
    }

    /** The channel of a finished handshake, which the caller now owns. */
    TlsChannel channel() {
        return requireNonNull(channel);
    }

    void abandon() {
        if (state.getAndSet(State.ABANDONED) != State.OFFLOADED) {
            freeChannel();
        }
    }

    private Outcome step(ByteBuffer records) {
        ByteArrayOutputStream output = new ByteArrayOutputStream(0);
        Negotiated negotiated = null;
        String failure = null;
        try {
            if (channel == null) {
                channel = context.open(host);
            }
            TlsChannel opened = channel;
            if (ScopedValue.where(PeerCheck.CURRENT, peer).call(() -> opened.handshake(records, output))) {
                negotiated = finish(opened);
            }
        } catch (SSLException e) {
            failure = Objects.requireNonNullElse(peer.refusal(), String.valueOf(e.getMessage()));
            if (host != null && channel != null) {
                context.onHandshakeFailed(host, channel, failure);
            }
        } catch (RuntimeException e) {
            // The JDK's engine throws these for some malformed input.
            failure = e.toString();
        }
        return new Outcome(new UnsafeBuffer(output.toByteArray()), failure, negotiated);
    }

    private Negotiated finish(TlsChannel opened) throws SSLException {
        if (requireAlpn && !opened.negotiatedAlpn()) {
            throw new SSLException("a direct TLS connection needs the ALPN protocol \"" + TlsSettings.ALPN + "\"");
        }
        if (!peer.satisfied()) {
            throw new SSLException("the peer presented no certificate");
        }
        // Connections share a handful of descriptions, and keep theirs for life.
        return new Negotiated(
                opened.describe().intern(),
                peer.verifiedCommonName(),
                host == null ? context.channelBinding() : peer.channelBinding());
    }

    private void freeChannel() {
        if (channel != null) {
            channel.free();
            channel = null;
        }
    }
}
