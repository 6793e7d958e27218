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
import pgring.config.ConfigException;

/** A certificate chain and its private key. The library that takes them checks that they belong together. */
final class Identity {
    final PemFile certFile;
    final List<X509Certificate> chain;
    final PrivateKey key;
    private final PemFile keyFile;

    Identity(PemFile certFile, PemFile keyFile) {
        this.certFile = certFile;
        this.keyFile = keyFile;
        chain = certFile.certificates();
        PublicKey publicKey = chain.getFirst().getPublicKey();
        if (!Set.of("RSA", "EC", "EdDSA", "Ed25519").contains(publicKey.getAlgorithm())) {
            throw certFile.error(publicKey.getAlgorithm() + " keys are not supported; use RSA, ECDSA or Ed25519");
        }
        try {
            key = KeyFactory.getInstance(publicKey.getAlgorithm())
                    .generatePrivate(new PKCS8EncodedKeySpec(pkcs8(keyFile, publicKey)));
        } catch (GeneralSecurityException e) {
            throw mismatch();
        }
    }

    ConfigException mismatch() {
        return keyFile.error("the key is damaged or does not belong to the first certificate in " + certFile);
    }

    /** For the JDK, which does not check. Its first elliptic-curve signature is slow enough to delay start-up. */
    boolean keyMatches() {
        PublicKey publicKey = chain.getFirst().getPublicKey();
        if (key instanceof RSAKey ours && publicKey instanceof RSAKey certified) {
            return ours.getModulus().equals(certified.getModulus());
        }
        try {
            Signature signature = Signature.getInstance(key.getAlgorithm().equals("EC") ? "SHA256withECDSA" : "EdDSA");
            signature.initSign(key);
            signature.update(publicKey.getEncoded());
            byte[] signed = signature.sign();
            signature.initVerify(publicKey);
            signature.update(publicKey.getEncoded());
            return signature.verify(signed);
        } catch (GeneralSecurityException e) {
            return false;
        }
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
}
