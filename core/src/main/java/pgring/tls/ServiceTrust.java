package pgring.tls;

import java.security.GeneralSecurityException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;
import javax.net.ssl.TrustManager;
import pgring.config.ConfigException;

/**
 * TLS on blocking sockets, for the services that pgring asks about its clients. Their certificates are judged as a
 * database server's is under {@code verify-full}. It reads files, so never on a shard.
 */
public final class ServiceTrust {
    /** Parsing the system's roots takes longer than a login. Bounded by the files that the operator has named. */
    private static final Map<String, Parsed> PARSED = new ConcurrentHashMap<>();

    private record Parsed(PemFile file, Authorities authorities) {}

    private ServiceTrust() {}

    /**
     * Sockets that accept only this host, vouched for by the file as it is now.
     *
     * @param caFile empty for the system's roots
     * @throws ConfigException if the file cannot be used
     */
    public static SSLSocketFactory verifying(String host, String caFile) {
        String name = caFile.isEmpty() ? TlsContext.systemCaFile() : caFile;
        PemFile file = PemFile.read("auth_ca_file", name);
        if (file == null) {
            throw new ConfigException("this system has no file of root certificates; set auth_ca_file");
        }
        Authorities authorities = PARSED.compute(
                        name,
                        (_, old) ->
                                old != null && old.file().equals(file) ? old : new Parsed(file, new Authorities(file)))
                .authorities();
        return sockets(() -> new PeerCheck(TlsSettings.Verify.CHAIN_AND_HOST, authorities, host));
    }

    /** Sockets that accept any certificate. */
    public static SSLSocketFactory unverified() {
        return sockets(() -> new PeerCheck(TlsSettings.Verify.NOTHING, null, null));
    }

    private static SSLSocketFactory sockets(Supplier<PeerCheck> checks) {
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(null, new TrustManager[] {new JdkTrustManager(checks)}, null);
            return context.getSocketFactory();
        } catch (GeneralSecurityException e) {
            throw new IllegalStateException(e);
        }
    }
}
