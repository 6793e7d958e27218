package pgring.tls;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;

import io.netty.internal.tcnative.SSL;
import java.io.ByteArrayOutputStream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.lang.ref.Reference;
import java.nio.ByteBuffer;
import java.util.Locale;
import javax.net.ssl.SSLException;
import org.agrona.DirectBuffer;

/**
 * A connection in BoringSSL. It calls tcnative itself, because Netty's {@code SSLEngine} on top of the same calls takes
 * a monitor and allocates for every record.
 *
 * <p>The library's I/O goes through a window onto our memory, either a source or a sink. The window is left dangling
 * between calls, so every method sets it before it enters the library.
 */
final class BoringChannel implements TlsChannel {
    /** Holds what the library writes while the window is a source. An alert must fit; a flight need not. */
    private static final int SIDE_BUFFER_BYTES = 128;

    private static final int FLIGHT_BYTES = 4096;

    private final BoringFactory factory;
    private final long ssl;
    private final long bio;

    BoringChannel(BoringFactory factory, long ssl) {
        this.factory = factory;
        this.ssl = ssl;
        this.bio = SSL.bioNewByteBuffer(ssl, SIDE_BUFFER_BYTES);
    }

    @Override
    public boolean handshake(ByteBuffer records, ByteArrayOutputStream output) throws SSLException {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment sink = arena.allocate(FLIGHT_BYTES);
            MemorySegment source = arena.allocate(records.limit() + 1L)
                    .copyFrom(MemorySegment.ofBuffer(records.duplicate().rewind()));
            int status;
            do {
                SSL.bioSetByteBuffer(bio, source.address() + records.position(), records.remaining(), false);
                status = handshakeStatus();
                records.position(records.limit() - SSL.bioLengthByteBuffer(bio));
                do {
                    SSL.bioSetByteBuffer(bio, sink.address(), FLIGHT_BYTES, true);
                    SSL.bioFlushByteBuffer(bio);
                    if (status == SSL.SSL_ERROR_WANT_WRITE) {
                        status = handshakeStatus();
                    }
                    output.writeBytes(sink.asSlice(0, FLIGHT_BYTES - SSL.bioLengthByteBuffer(bio))
                            .toArray(JAVA_BYTE));
                } while (status == SSL.SSL_ERROR_WANT_WRITE);
            } while (status == SSL.SSL_ERROR_WANT_READ && records.hasRemaining());
            if (status != SSL.SSL_ERROR_NONE && status != SSL.SSL_ERROR_WANT_READ) {
                throw failure(status);
            }
            return status == SSL.SSL_ERROR_NONE;
        }
    }

    private int handshakeStatus() {
        int result = SSL.doHandshake(ssl);
        return result == 1 ? SSL.SSL_ERROR_NONE : SSL.getError(ssl, result);
    }

    @Override
    public String describe() {
        String description = SSL.getVersion(ssl) + "/" + SSL.getCipherForSSL(ssl);
        String group;
        try {
            group = SSL.getGroupName(ssl);
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
        for (Curve curve : Curve.values()) {
            if (curve.boringSslName.equals(group)) {
                return description + "/ECDH=" + curve.openSslName;
            }
        }
        return description;
    }

    @Override
    public boolean negotiatedAlpn() {
        return TlsSettings.ALPN.equals(SSL.getAlpnSelected(ssl));
    }

    @Override
    public boolean decrypt(TlsScratch scratch, DirectBuffer source, int offset, int length, Chunk plaintext)
            throws SSLException {
        Chunk staging = scratch.push();
        try {
            SSL.bioSetByteBuffer(bio, address(source, offset, length, staging), length, false);
            // The library never reads ahead and there is room for any record, so an empty window means all is out.
            do {
                int read = SSL.readFromSSL(ssl, plaintext.endAddress(), plaintext.room());
                if (read <= 0) {
                    int status = SSL.getError(ssl, read);
                    if (status != SSL.SSL_ERROR_WANT_READ && status != SSL.SSL_ERROR_ZERO_RETURN) {
                        throw failure(status);
                    }
                    return status == SSL.SSL_ERROR_WANT_READ;
                }
                plaintext.advance(read);
            } while (SSL.bioLengthByteBuffer(bio) > 0);
            return true;
        } finally {
            scratch.pop();
            Reference.reachabilityFence(source);
        }
    }

    @Override
    public void encrypt(TlsScratch scratch, DirectBuffer source, int offset, int length, Chunk ciphertext)
            throws SSLException {
        Chunk staging = scratch.push();
        try {
            SSL.bioSetByteBuffer(bio, ciphertext.endAddress(), ciphertext.room(), true);
            int written = SSL.writeToSSL(ssl, address(source, offset, length, staging), length);
            if (written != length) {
                throw failure(SSL.getError(ssl, written));
            }
            ciphertext.advance(ciphertext.room() - SSL.bioLengthByteBuffer(bio));
        } finally {
            scratch.pop();
            Reference.reachabilityFence(source);
        }
    }

    @Override
    public void shutdown(Chunk ciphertext) {
        SSL.bioSetByteBuffer(bio, ciphertext.endAddress(), ciphertext.room(), true);
        SSL.bioFlushByteBuffer(bio);
        if (SSL.shutdownSSL(ssl) < 0) {
            SSL.clearError();
        }
        ciphertext.advance(ciphertext.room() - SSL.bioLengthByteBuffer(bio));
    }

    @Override
    public void free() {
        try {
            SSL.freeSSL(ssl);
        } finally {
            Reference.reachabilityFence(factory);
        }
    }

    /** Native bytes are used where they lie; those on the heap are copied first. */
    private static long address(DirectBuffer source, int offset, int length, Chunk staging) {
        source.boundsCheck(offset, length);
        if (source.byteArray() == null) {
            return source.addressOffset() + offset;
        }
        long address = staging.endAddress();
        staging.append(source, offset, length);
        return address;
    }

    /** The error queue belongs to the carrier thread, so nothing that can yield may come between a call and this. */
    private static SSLException failure(int status) {
        int code = SSL.getLastErrorNumber();
        SSL.clearError();
        if (code == 0) {
            return new SSLException(
                    status == SSL.SSL_ERROR_ZERO_RETURN ? "the peer closed the connection" : "status " + status);
        }
        // For example "error:100000f0:SSL routines:OPENSSL_internal:UNSUPPORTED_PROTOCOL".
        String text = SSL.getErrorString(code);
        return new SSLException(
                text.substring(text.lastIndexOf(':') + 1).replace('_', ' ').toLowerCase(Locale.ROOT));
    }
}
