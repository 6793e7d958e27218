package pgring.tls;

import static java.util.Objects.requireNonNull;

import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.tls.Restrictions.Purpose;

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
        if (encodedChain.length > Authorities.MAX_CHAIN) {
            throw new CertificateException("the peer presented more than " + Authorities.MAX_CHAIN + " certificates");
        }
        List<X509Certificate> presented = new ArrayList<>();
        for (byte[] encoded : encodedChain) {
            presented.add(Certificates.parse(encoded));
        }
        String checkedHost = verify == TlsSettings.Verify.CHAIN_AND_HOST ? requireNonNull(host) : null;
        requireNonNull(authorities).verify(presented, host == null ? Purpose.CLIENT : Purpose.SERVER, checkedHost);
        if (checkedHost != null) {
            HostNames.check(checkedHost, own);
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
