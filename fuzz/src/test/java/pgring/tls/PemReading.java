package pgring.tls;

import java.nio.file.Path;

/** Gives the fuzzers this package's readers of certificates and keys. */
public final class PemReading {
    private PemReading() {}

    /** Reads a text that holds a certificate and its key. */
    public static void readIdentity(String text) {
        PemFile file = new PemFile("client_tls_cert_file", Path.of("fuzzed.pem"), text);
        new Identity(file, file).keyMatches();
    }

    public static String encode(String label, byte[] der) {
        return PemFile.encode(label, der);
    }
}
