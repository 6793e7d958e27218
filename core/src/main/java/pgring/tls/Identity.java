package pgring.tls;

import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.security.interfaces.RSAKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A certificate chain and the private key that was checked to belong to it. */
final class Identity {
    final PemFile certFile;
    final List<X509Certificate> chain;
    final PrivateKey key;

    Identity(PemFile certFile, PemFile keyFile) {
        this.certFile = certFile;
        chain = certFile.certificates();
        PublicKey publicKey = chain.getFirst().getPublicKey();
        if (!Set.of("RSA", "EC", "EdDSA", "Ed25519").contains(publicKey.getAlgorithm())) {
            throw certFile.error(publicKey.getAlgorithm() + " keys are not supported; use RSA, ECDSA or Ed25519");
        }
        PrivateKey matching = parseIfMatching(pkcs8(keyFile, publicKey), publicKey);
        if (matching == null) {
            throw keyFile.error("the key is damaged or does not belong to the first certificate in " + certFile);
        }
        key = matching;
    }

    private static byte[] pkcs8(PemFile file, PublicKey publicKey) {
        for (PemFile.Block block : file.blocks()) {
            if (block.label().equals("ENCRYPTED PRIVATE KEY") || block.body().contains("Proc-Type:")) {
                throw file.error("the key is encrypted; remove the passphrase with \"openssl pkey\"");
            }
            if (block.label().equals("PRIVATE KEY")) {
                return file.decode(block);
            }
            if (block.label().equals("RSA PRIVATE KEY") || block.label().equals("EC PRIVATE KEY")) {
                // PKCS#8 is a PKCS#1 or SEC1 key behind the algorithm identifier that the certificate also carries.
                Der algorithm = Der.parse(publicKey.getEncoded()).children().getFirst();
                Der version = new Der(Der.INTEGER, new byte[1]);
                return Der.sequence(version, algorithm, new Der(Der.OCTET_STRING, file.decode(block)))
                        .encode();
            }
        }
        throw file.error("it holds no PEM private key");
    }

    private static @Nullable PrivateKey parseIfMatching(byte[] pkcs8, PublicKey publicKey) {
        try {
            PrivateKey key =
                    KeyFactory.getInstance(publicKey.getAlgorithm()).generatePrivate(new PKCS8EncodedKeySpec(pkcs8));
            if (key instanceof RSAKey ours && publicKey instanceof RSAKey certified) {
                return ours.getModulus().equals(certified.getModulus()) ? key : null;
            }
            Signature signature = Signature.getInstance(key.getAlgorithm().equals("EC") ? "SHA256withECDSA" : "EdDSA");
            signature.initSign(key);
            signature.update(publicKey.getEncoded());
            byte[] signed = signature.sign();
            signature.initVerify(publicKey);
            signature.update(publicKey.getEncoded());
            return signature.verify(signed) ? key : null;
        } catch (GeneralSecurityException e) {
            return null;
        }
    }
}
