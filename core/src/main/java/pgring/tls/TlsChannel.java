package pgring.tls;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLException;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;

/** One connection's state in a TLS library. One thread at a time uses it, and none after {@link #free}. */
interface TlsChannel {
    /**
     * Advances the handshake, away from the shard.
     *
     * @param records whole records; those that follow the handshake are left in it
     * @param output receives what to send, which after a failure is the alert
     * @return whether the handshake is complete
     */
    boolean handshake(ByteBuffer records, ByteArrayOutputStream output) throws SSLException;

    /** Protocol, cipher and, where known, curve, in PgBouncer's notation. */
    String describe();

    boolean negotiatedAlpn();

    /** Consumes all of up to {@link Chunk#MAX_INPUT} bytes. Returns false once the peer has sent close_notify. */
    boolean decrypt(TlsScratch scratch, DirectBuffer source, int offset, int length, Chunk plaintext)
            throws SSLException;

    /** Consumes all of up to {@link Chunk#MAX_INPUT} bytes. */
    void encrypt(TlsScratch scratch, DirectBuffer source, int offset, int length, Chunk ciphertext) throws SSLException;

    /** Writes close_notify, or the alert that a failure has left to send. */
    void shutdown(Chunk ciphertext);

    void free();

    /** A library set up with one side's settings. Any thread but a shard may open channels. */
    interface Factory {
        /** The name, if any, is sent in SNI. */
        TlsChannel open(@Nullable String serverName) throws SSLException;
    }
}
