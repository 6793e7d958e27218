package pgring.tls;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.ongres.scram.common.util.TlsServerEndpoint;
import java.io.ByteArrayInputStream;
import java.security.NoSuchAlgorithmException;
import java.security.cert.CertificateEncodingException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What pgring reads from an X.509 certificate. */
final class Certificates {
    private static final byte[] COMMON_NAME_OID = {0x55, 0x04, 0x03};

    private Certificates() {}

    static X509Certificate parse(byte[] der) throws CertificateException {
        return (X509Certificate)
                CertificateFactory.getInstance("X.509").generateCertificate(new ByteArrayInputStream(der));
    }

    static boolean isCurrent(X509Certificate certificate, Instant now) {
        return !now.isBefore(certificate.getNotBefore().toInstant())
                && !now.isAfter(certificate.getNotAfter().toInstant());
    }

    /** The subject's first common name, as PostgreSQL takes it; null if there is none or it hides a zero byte. */
    static @Nullable String commonName(X509Certificate certificate) {
        for (Der names :
                Der.parse(certificate.getSubjectX500Principal().getEncoded()).children()) {
            for (Der attribute : names.children()) {
                List<Der> typeAndValue = attribute.children();
                if (Arrays.equals(typeAndValue.get(0).content(), COMMON_NAME_OID)) {
                    Der value = typeAndValue.get(1);
                    String name = new String(
                            value.content(),
                            switch (value.tag()) {
                                case Der.UTF8_STRING -> UTF_8;
                                case Der.BMP_STRING -> UTF_16BE;
                                default -> ISO_8859_1;
                            });
                    return name.indexOf(0) < 0 ? name : null;
                }
            }
        }
        return null;
    }

    /** Null where the signature names no hash function, as with Ed25519, for which RFC 5929 defines no binding. */
    static byte @Nullable [] channelBinding(X509Certificate certificate) {
        try {
            return TlsServerEndpoint.getChannelBindingHash(certificate);
        } catch (CertificateEncodingException | NoSuchAlgorithmException e) {
            return null;
        }
    }
}
