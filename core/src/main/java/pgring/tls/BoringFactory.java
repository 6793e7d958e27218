package pgring.tls;

import io.netty.internal.tcnative.CertificateVerifier;
import io.netty.internal.tcnative.SSL;
import io.netty.internal.tcnative.SSLContext;
import java.lang.foreign.Arena;
import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.security.cert.X509Certificate;
import java.util.Objects;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import pgring.config.ConfigException;

/**
 * A BoringSSL context. Connections outlive a reload, so each channel keeps its factory reachable, and the native side
 * is freed once the last has gone.
 */
final class BoringFactory implements TlsChannel.Factory {
    private static final Cleaner CLEANER = Cleaner.create(Thread.ofVirtual().factory());
    private static final String DEFAULT_CIPHERS = "HIGH:!3DES:!PSK";
    /** Contexts come from one memory pool, which threads must not change at once. No shard makes or frees one. */
    private static final Object POOL_LOCK = new Object();

    private final Handles handles = new Handles();
    private final boolean accepts;

    /** Apart from the factory, so that the cleaner does not keep that alive. */
    private static final class Handles implements Runnable {
        volatile long context;
        volatile long chain;
        volatile long key;

        @Override
        public void run() {
            if (context != 0) {
                synchronized (POOL_LOCK) {
                    SSLContext.free(context);
                }
            }
            if (chain != 0) {
                SSL.freeX509Chain(chain);
            }
            if (key != 0) {
                SSL.freePrivateKey(key);
            }
        }
    }

    private static final class Verifier extends CertificateVerifier {
        @Override
        public int verify(long ssl, byte[][] chain, String authAlgorithm) {
            return PeerCheck.CURRENT.get().admit(chain) ? X509_V_OK : X509_V_ERR_CERT_REJECTED;
        }
    }

    private interface PemParser {
        long parse(long bio) throws Exception;
    }

    BoringFactory(TlsSettings settings, @Nullable Identity identity) {
        accepts = settings.accepts();
        CLEANER.register(this, handles);
        try {
            configure(settings);
            if (identity != null) {
                install(identity);
            }
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    @Override
    public TlsChannel open(@Nullable String serverName) throws SSLException {
        long ssl = 0;
        try {
            ssl = SSL.newSSL(handles.context, accepts);
            if (handles.key != 0) {
                SSL.setKeyMaterial(ssl, handles.chain, handles.key);
            }
            if (serverName != null) {
                SSL.setTlsExtHostName(ssl, serverName);
            }
            return new BoringChannel(this, ssl);
        } catch (Exception e) {
            if (ssl != 0) {
                SSL.freeSSL(ssl);
            }
            throw new SSLException(e.getMessage(), e);
        } finally {
            Reference.reachabilityFence(this);
        }
    }

    private void configure(TlsSettings settings) {
        long context = newContext();
        handles.context = context;
        // PostgreSQL's clients do not resume sessions, so tickets would only cost time.
        int options = SSL.SSL_OP_NO_TICKET | SSL.SSL_OP_CIPHER_SERVER_PREFERENCE | SSL.SSL_OP_NO_SSLv3;
        int[] switches = {SSL.SSL_OP_NO_TLSv1, SSL.SSL_OP_NO_TLSv1_1, SSL.SSL_OP_NO_TLSv1_2, SSL.SSL_OP_NO_TLSv1_3};
        for (int i = 0; i < switches.length; i++) {
            if (!settings.enabledProtocols().contains(TlsSettings.ALL_PROTOCOLS.get(i))) {
                options |= switches[i];
            }
        }
        SSLContext.setOptions(context, options);
        SSLContext.setAlpnProtos(context, new String[] {TlsSettings.ALPN}, SSL.SSL_SELECTOR_FAILURE_NO_ADVERTISE);
        SSLContext.setCertVerifyCallback(context, new Verifier());
        SSLContext.setVerify(context, verifyLevel(settings), Authorities.MAX_CHAIN);
        String[] curves =
                settings.curves().stream().map(curve -> curve.boringSslName).toArray(String[]::new);
        if (!SSLContext.setCurvesList(context, curves)) {
            throw settings.invalid("_ecdhcurve", settings.curve(), "BoringSSL does not support it");
        }
        try {
            SSLContext.setCipherSuite(
                    context, Objects.requireNonNullElse(settings.cipherList(), DEFAULT_CIPHERS), false);
        } catch (Exception e) {
            SSL.clearError();
            throw settings.invalid("_ciphers", settings.ciphers(), "it is malformed or selects no cipher of BoringSSL");
        }
    }

    private long newContext() {
        try {
            synchronized (POOL_LOCK) {
                return SSLContext.make(SSL.SSL_PROTOCOL_ALL, accepts ? SSL.SSL_MODE_SERVER : SSL.SSL_MODE_CLIENT);
            }
        } catch (Exception e) {
            throw new ConfigException("cannot create a TLS context: " + e.getMessage());
        }
    }

    /** A server's certificate always goes to the verifier, which also takes the channel binding from it. */
    private static int verifyLevel(TlsSettings settings) {
        if (!settings.accepts() || settings.verify().isMandatory()) {
            return SSL.SSL_CVERIFY_REQUIRED;
        }
        return settings.verify() == TlsSettings.Verify.NOTHING ? SSL.SSL_CVERIFY_NONE : SSL.SSL_CVERIFY_OPTIONAL;
    }

    private void install(Identity identity) {
        try {
            StringBuilder chain = new StringBuilder();
            for (X509Certificate certificate : identity.chain) {
                chain.append(PemFile.encode("CERTIFICATE", certificate.getEncoded()));
            }
            handles.chain = parse(chain.toString(), SSL::parseX509Chain);
            handles.key = parse(
                    PemFile.encode("PRIVATE KEY", identity.key.getEncoded()), bio -> SSL.parsePrivateKey(bio, null));
            // BoringSSL judges the pair only when a connection takes it.
            open(null).free();
        } catch (Exception e) {
            SSL.clearError();
            throw String.valueOf(e.getMessage()).contains("MISMATCH")
                    ? identity.mismatch()
                    : identity.certFile.error("BoringSSL cannot use the certificate or its key: " + e.getMessage());
        }
    }

    private static long parse(String pem, PemParser parser) throws Exception {
        long bio = SSL.newMemBIO();
        try (Arena arena = Arena.ofConfined()) {
            SSL.bioWrite(bio, arena.allocateFrom(pem).address(), pem.length());
            return parser.parse(bio);
        } finally {
            SSL.freeBIO(bio);
        }
    }
}
