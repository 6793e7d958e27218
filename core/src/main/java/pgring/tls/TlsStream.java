package pgring.tls;

import javax.net.ssl.SSLException;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;

/**
 * TLS for one connection, without I/O: ciphertext goes in through {@link #receive}, plaintext through {@link #send},
 * and the results come out through {@link Events} before the call returns.
 *
 * <p>One shard owns it at a time and passes its own scratch to each call. It may move to another shard between calls,
 * but not from inside a callback. A callback may call {@link #send} or {@link #close} on this or any other stream.
 * Every stream must be closed, or its native memory is lost.
 */
public final class TlsStream {
    /** Called on the shard, from inside the stream's methods. Buffers are valid only during the call. */
    public interface Events {
        /** Bytes for the socket, which the callee copies. */
        void sendCiphertext(DirectBuffer buffer, int offset, int length);

        /** Bytes from the peer, which the callee may change in place. */
        void onPlaintext(MutableDirectBuffer buffer, int offset, int length);

        /** Comes before any plaintext. From here on the stream can send. */
        void onHandshakeDone();

        /** The peer ended TLS cleanly (null) or TLS failed. The stream is closed already, and calls nothing more. */
        void onTlsClosed(@Nullable String failure);

        /** Run the work on another thread, even if the stream is closed meanwhile, then call {@link #resume}. */
        void offload(Runnable work);
    }

    private final Events events;
    /** Set until the handshake is over or the stream is closed. */
    private @Nullable Handshake handshake;
    /** Set while the stream is open. */
    private @Nullable TlsChannel channel;

    private Negotiated negotiated = Negotiated.NOTHING;

    private TlsStream(Handshake handshake, Events events) {
        this.handshake = handshake;
        this.events = events;
    }

    /**
     * A stream from a client.
     *
     * @param context {@link TlsContexts#forClients}
     * @param direct the client sent no SSLRequest first, so it must name the protocol "postgresql" in ALPN
     */
    public static TlsStream accept(TlsContext context, boolean direct, Events events) {
        return new TlsStream(new Handshake(context, null, direct), events);
    }

    /**
     * A stream to a server.
     *
     * @param context {@link TlsContexts#forServers}
     * @param host this one server's name or address as configured, for SNI and {@code verify-full}
     */
    public static TlsStream connect(TlsContext context, String host, Events events) {
        return new TlsStream(new Handshake(context, host, false), events);
    }

    /** Starts the handshake. A stream from a client has nothing to do until it receives. */
    public void begin() {
        if (handshake != null) {
            advance(handshake);
        }
    }

    /** Takes bytes from the socket, split anywhere. Not to be called from this stream's own callbacks. */
    public void receive(TlsScratch scratch, DirectBuffer buffer, int offset, int length) {
        Handshake current = handshake;
        if (current == null) {
            for (int done = 0; done < length && channel != null; done += Chunk.MAX_INPUT) {
                decrypt(channel, scratch, buffer, offset + done, Math.min(length - done, Chunk.MAX_INPUT));
            }
        } else if (current.backlog.append(buffer, offset, length)) {
            advance(current);
        } else {
            end("TLS handshake failed: the peer sent more than " + Backlog.LIMIT + " bytes ahead");
        }
    }

    /**
     * Encrypts the bytes at once. Each call makes at least one record, so gather small writes first. Bytes are dropped
     * unless the stream {@link #isOpen}, since there is no safe way to send them.
     */
    public void send(TlsScratch scratch, DirectBuffer buffer, int offset, int length) {
        for (int done = 0; done < length && channel != null; done += Chunk.MAX_INPUT) {
            Chunk ciphertext = scratch.push();
            try {
                channel.encrypt(scratch, buffer, offset + done, Math.min(length - done, Chunk.MAX_INPUT), ciphertext);
                events.sendCiphertext(ciphertext.view, 0, ciphertext.length());
            } catch (SSLException e) {
                fail(scratch, e);
            } finally {
                scratch.pop();
            }
        }
    }

    /** Continues after offloaded work has run. Does nothing if the stream was closed meanwhile. */
    public void resume(TlsScratch scratch) {
        Handshake current = handshake;
        if (current == null) {
            return;
        }
        Handshake.Outcome outcome = current.collect();
        if (outcome.output().capacity() > 0) {
            events.sendCiphertext(outcome.output(), 0, outcome.output().capacity());
            if (handshake == null) {
                return;
            }
        }
        if (outcome.failure() != null) {
            end("TLS handshake failed: " + outcome.failure());
        } else if (outcome.negotiated() == null) {
            advance(current);
        } else {
            handshake = null;
            channel = current.channel();
            negotiated = outcome.negotiated();
            events.onHandshakeDone();
            byte[] early = current.backlog.takeAll();
            receive(scratch, new UnsafeBuffer(early), 0, early.length);
        }
    }

    /** Sends close_notify if the stream is open, and frees it. Safe at any time and more than once. */
    public void close(TlsScratch scratch) {
        TlsChannel open = channel;
        if (open == null) {
            release();
            return;
        }
        Chunk ciphertext = scratch.push();
        try {
            open.shutdown(ciphertext);
            release();
            if (ciphertext.length() > 0) {
                events.sendCiphertext(ciphertext.view, 0, ciphertext.length());
            }
        } finally {
            scratch.pop();
        }
    }

    /** True from the end of the handshake until the stream is closed. */
    public boolean isOpen() {
        return channel != null;
    }

    /** For example {@code TLSv1.3/TLS_AES_128_GCM_SHA256/ECDH=X25519}; empty before the handshake is done. */
    public String description() {
        return negotiated.description;
    }

    /** The common name in the peer's certificate, only if that certificate was verified against the CA file. */
    public @Nullable String peerCommonName() {
        return negotiated.peerCommonName;
    }

    /** The tls-server-end-point data (RFC 5929), or null if the certificate defines none. Shared: do not change it. */
    public byte @Nullable [] channelBinding() {
        return negotiated.channelBinding;
    }

    private void advance(Handshake current) {
        try {
            if (current.prepareStep()) {
                events.offload(current);
            }
        } catch (SSLException e) {
            end("TLS handshake failed: " + e.getMessage());
        }
    }

    private void decrypt(TlsChannel open, TlsScratch scratch, DirectBuffer buffer, int offset, int length) {
        Chunk plaintext = scratch.push();
        try {
            boolean more = false;
            SSLException failure = null;
            try {
                more = open.decrypt(scratch, buffer, offset, length, plaintext);
            } catch (SSLException e) {
                failure = e;
            }
            // Records before a bad one are genuine, and often say why the peer is leaving.
            if (plaintext.length() > 0) {
                events.onPlaintext(plaintext.view, 0, plaintext.length());
            }
            if (channel != null && failure != null) {
                fail(scratch, failure);
            } else if (channel != null && !more) {
                end(null);
            }
        } finally {
            scratch.pop();
        }
    }

    private void fail(TlsScratch scratch, SSLException cause) {
        close(scratch);
        events.onTlsClosed("TLS error: " + cause.getMessage());
    }

    private void end(@Nullable String failure) {
        release();
        events.onTlsClosed(failure);
    }

    private void release() {
        if (handshake != null) {
            handshake.abandon();
            handshake = null;
        }
        if (channel != null) {
            channel.free();
            channel = null;
        }
    }
}
