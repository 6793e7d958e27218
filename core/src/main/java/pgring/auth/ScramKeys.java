package pgring.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.security.MessageDigest;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A SCRAM verifier, and the ClientKey where it is known. Immutable. */
final class ScramKeys {
    private static final byte[] CLIENT_KEY = "Client Key".getBytes(UTF_8);
    private static final byte[] SERVER_KEY = "Server Key".getBytes(UTF_8);

    final int iterations;
    final byte[] salt;
    final byte @Nullable [] clientKey;
    private final byte[] storedKey;
    private final byte[] serverKey;

    ScramKeys(int iterations, byte[] salt, byte[] storedKey, byte[] serverKey, byte @Nullable [] clientKey) {
        this.iterations = iterations;
        this.salt = salt;
        this.storedKey = storedKey;
        this.serverKey = serverKey;
        this.clientKey = clientKey;
    }

    /** Runs PBKDF2, so never on a shard. */
    static ScramKeys derive(byte[] password, byte[] salt, int iterations) {
        byte[] salted = Hashes.pbkdf2(SaslPrep.apply(password), salt, iterations);
        byte[] clientKey = Hashes.hmac(salted, CLIENT_KEY);
        return new ScramKeys(iterations, salt, Hashes.sha256(clientKey), Hashes.hmac(salted, SERVER_KEY), clientKey);
    }

    ScramKeys withClientKey(byte[] key) {
        return new ScramKeys(iterations, salt, storedKey, serverKey, key);
    }

    boolean madeWith(byte[] otherSalt, int otherIterations) {
        return iterations == otherIterations && Arrays.equals(salt, otherSalt);
    }

    boolean sameVerifier(ScramKeys other) {
        return MessageDigest.isEqual(storedKey, other.storedKey)
                && MessageDigest.isEqual(serverKey, other.serverKey)
                && madeWith(other.salt, other.iterations);
    }

    byte[] proof(byte[] authMessage) {
        return Hashes.xorInto(Hashes.hmac(storedKey, authMessage), requireNonNull(clientKey));
    }

    /** The ClientKey hidden in a proof, or null if the proof is wrong. */
    byte @Nullable [] recoverClientKey(byte[] proof, byte[] authMessage) {
        byte[] candidate = Hashes.xorInto(Hashes.hmac(storedKey, authMessage), proof);
        return MessageDigest.isEqual(Hashes.sha256(candidate), storedKey) ? candidate : null;
    }

    byte[] serverSignature(byte[] authMessage) {
        return Hashes.hmac(serverKey, authMessage);
    }
}
