package pgring.tls;

import static java.util.Objects.requireNonNull;

import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import org.jspecify.annotations.Nullable;

/** Judges the certificate of one handshake's peer, in the same way for both libraries, and remembers the verdict. */
final class PeerCheck {
    /** The libraries call back on the thread that runs the handshake step, and find their connection's check here. */
    static final ScopedValue<PeerCheck> CURRENT = ScopedValue.newInstance();

    private final TlsSettings.Verify verify;
    private final @Nullable Authorities authorities;
    /** Null when the peer is a client. */
    private final @Nullable String host;

    private @Nullable X509Certificate leaf;
    private boolean verified;
    private @Nullable String refusal;

    PeerCheck(TlsSettings.Verify verify, @Nullable Authorities authorities, @Nullable String host) {
        this.verify = verify;
        this.authorities = authorities;
        this.host = host;
    }

    /** Returns whether the handshake may go on with this chain of DER certificates, the peer's own first. */
    boolean admit(byte[][] encodedChain) {
        try {
            verify(encodedChain);
        } catch (CertificateException | RuntimeException e) {
            if (verify.isMandatory()) {
                refusal = "certificate verify failed: " + e.getMessage();
            }
        }
        return satisfied();
    }

    private void verify(byte[][] encodedChain) throws CertificateException {
        X509Certificate own = Certificates.parse(encodedChain[0]);
        leaf = own;
        if (verify == TlsSettings.Verify.NOTHING) {
            return;
        }
        X509Certificate[] chain = new X509Certificate[encodedChain.length];
        chain[0] = own;
        for (int i = 1; i < chain.length; i++) {
            chain[i] = Certificates.parse(encodedChain[i]);
        }
        requireNonNull(authorities).verify(chain, host == null);
        if (verify == TlsSettings.Verify.CHAIN_AND_HOST) {
            HostNames.check(requireNonNull(host), own);
        }
        verified = true;
    }

    boolean sawCertificate() {
        return leaf != null;
    }

    boolean satisfied() {
        return verified || !verify.isMandatory();
    }

    @Nullable
    String refusal() {
        return refusal;
    }

    @Nullable
    String verifiedCommonName() {
        return verified ? Certificates.commonName(requireNonNull(leaf)) : null;
    }

    byte @Nullable [] channelBinding() {
        return leaf == null ? null : Certificates.channelBinding(leaf);
    }
}
