package pgring.tls;

import java.net.Socket;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.function.Supplier;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedTrustManager;

/** Leaves every decision to the handshake's {@link PeerCheck}. */
final class JdkTrustManager extends X509ExtendedTrustManager {
    private final Supplier<PeerCheck> checks;

    JdkTrustManager() {
        this(PeerCheck.CURRENT::get);
    }

    JdkTrustManager(Supplier<PeerCheck> checks) {
        this.checks = checks;
    }

    static void check(Certificate[] chain) throws CertificateException {
        check(chain, PeerCheck.CURRENT.get());
    }

    private static void check(Certificate[] chain, PeerCheck check) throws CertificateException {
        byte[][] encoded = new byte[chain.length][];
        for (int i = 0; i < chain.length; i++) {
            encoded[i] = chain[i].getEncoded();
        }
        if (!check.admit(encoded)) {
            throw new CertificateException(check.refusal());
        }
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine) throws CertificateException {
        check(chain, checks.get());
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine) throws CertificateException {
        check(chain, checks.get());
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket) throws CertificateException {
        check(chain, checks.get());
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket) throws CertificateException {
        check(chain, checks.get());
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
        check(chain, checks.get());
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
        check(chain, checks.get());
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return new X509Certificate[0];
    }
}
