package pgring.tls;

import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import pgring.log.Log;

/**
 * The servers that get the JDK's TLS because BoringSSL will not talk to them, though libpq does: those whose certificate
 * has a P-521 or Ed25519 key, or no key usage for signatures. The settings and the checks stay the same. Lock-free.
 */
final class JdkFallback {
    /** No more than the hosts of the configuration. */
    private final Set<String> hosts = new ConcurrentSkipListSet<>();

    boolean covers(String host) {
        return hosts.contains(host);
    }

    void onFailed(String host, TlsChannel channel, String failure) {
        if (!(channel instanceof BoringChannel)) {
            // Then the library was not to blame.
            hosts.remove(host);
        } else if (mayBeTheCertificate(failure) && hosts.add(host)) {
            Log.warn("trying the JDK's TLS, which is slower, for host " + host + ": BoringSSL failed with \"" + failure
                    + "\", as it does if the certificate has a P-521 or Ed25519 key or lacks digitalSignature");
        }
    }

    /** A server that has no signature scheme in common with us says only that the handshake failed. */
    private static boolean mayBeTheCertificate(String failure) {
        return failure.contains("handshake failure") || failure.contains("key usage bit incorrect");
    }
}
