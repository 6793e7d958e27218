package pgring.tls;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.security.cert.CertificateException;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLPeerUnverifiedException;
import org.agrona.DirectBuffer;
import pgring.log.Log;

/** A connection in the JDK's TLS. Unlike BoringSSL it allocates for each record. */
final class JdkChannel implements TlsChannel {
    private static final byte[] NONE = {};

    private final SSLEngine engine;
    /** The start of a record, since the engine takes only whole ones. */
    private byte[] partial = NONE;

    JdkChannel(SSLEngine engine) {
        this.engine = engine;
    }

    @Override
    public boolean handshake(ByteBuffer records, ByteArrayOutputStream output) throws SSLException {
        ByteBuffer work = ByteBuffer.allocate(2 * engine.getSession().getPacketBufferSize());
        try {
            while (engine.getHandshakeStatus() != HandshakeStatus.NOT_HANDSHAKING) {
                switch (engine.getHandshakeStatus()) {
                    case NEED_TASK -> engine.getDelegatedTask().run();
                    case NEED_WRAP -> requireOk(wrapInto(output, work));
                    default -> {
                        if (!records.hasRemaining()) {
                            return false;
                        }
                        requireOk(engine.unwrap(records, work.clear()));
                    }
                }
            }
        } catch (SSLException e) {
            appendAlert(output, work, e);
            throw e;
        }
        checkResumedPeer();
        return true;
    }

    private SSLEngineResult wrapInto(ByteArrayOutputStream output, ByteBuffer work) throws SSLException {
        SSLEngineResult result = engine.wrap(ByteBuffer.wrap(NONE), work.clear());
        output.write(work.array(), work.arrayOffset(), work.position());
        return result;
    }

    private void appendAlert(ByteArrayOutputStream output, ByteBuffer work, SSLException cause) {
        try {
            SSLEngineResult result;
            do {
                result = wrapInto(output, work);
            } while (result.bytesProduced() > 0);
        } catch (SSLException e) {
            Log.debug("no TLS alert to send for " + cause + ": " + e);
        }
    }

    /** The JDK cannot be kept from resuming a client's session, and then does not ask about its certificate. */
    private void checkResumedPeer() throws SSLException {
        if (!PeerCheck.CURRENT.get().sawCertificate()) {
            try {
                JdkTrustManager.check(engine.getSession().getPeerCertificates());
            } catch (SSLPeerUnverifiedException noCertificate) {
                // Whether the peer needed one is for the caller to judge.
            } catch (CertificateException e) {
                throw new SSLException(e);
            }
        }
    }

    @Override
    public String describe() {
        return engine.getSession().getProtocol() + "/"
                + JdkCiphers.openSslName(engine.getSession().getCipherSuite());
    }

    @Override
    public boolean negotiatedAlpn() {
        return TlsSettings.ALPN.equals(engine.getApplicationProtocol());
    }

    @Override
    public boolean decrypt(TlsScratch scratch, DirectBuffer source, int offset, int length, Chunk plaintext)
            throws SSLException {
        Chunk staging = scratch.push();
        try {
            staging.bytes.put(partial);
            staging.append(source, offset, length);
            ByteBuffer records = staging.bytes.flip();
            while (records.hasRemaining()) {
                SSLEngineResult result = engine.unwrap(records, plaintext.bytes);
                if (result.getStatus() == Status.BUFFER_UNDERFLOW) {
                    break;
                }
                if (result.getStatus() == Status.CLOSED) {
                    return false;
                }
                requireProgress(result);
            }
            partial = records.hasRemaining() ? new byte[records.remaining()] : NONE;
            records.get(partial);
            return true;
        } finally {
            scratch.pop();
        }
    }

    @Override
    public void encrypt(TlsScratch scratch, DirectBuffer source, int offset, int length, Chunk ciphertext)
            throws SSLException {
        Chunk staging = scratch.push();
        try {
            staging.append(source, offset, length);
            ByteBuffer plaintext = staging.bytes.flip();
            while (plaintext.hasRemaining()) {
                requireProgress(engine.wrap(plaintext, ciphertext.bytes));
            }
        } finally {
            scratch.pop();
        }
    }

    @Override
    public void shutdown(Chunk ciphertext) {
        engine.closeOutbound();
        try {
            SSLEngineResult result;
            do {
                result = engine.wrap(ByteBuffer.wrap(NONE), ciphertext.bytes);
            } while (result.bytesProduced() > 0);
        } catch (SSLException e) {
            Log.debug("cannot send close_notify: " + e);
        }
    }

    @Override
    public void free() {
        partial = NONE;
    }

    private static void requireProgress(SSLEngineResult result) throws SSLException {
        requireOk(result);
        if (result.getHandshakeStatus() == HandshakeStatus.NEED_TASK
                || result.bytesConsumed() + result.bytesProduced() == 0) {
            throw new SSLException("renegotiation is not supported");
        }
    }

    private static void requireOk(SSLEngineResult result) throws SSLException {
        if (result.getStatus() != Status.OK) {
            throw new SSLException(
                    result.getStatus() == Status.CLOSED
                            ? "the peer closed the connection"
                            : result.getStatus().name());
        }
    }
}
