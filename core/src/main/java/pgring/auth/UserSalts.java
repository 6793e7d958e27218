package pgring.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.SecureRandom;
import java.util.Arrays;

/**
 * SCRAM salts for users who have no stored verifier. A name gets the same salt for the life of the process, whether or
 * not the user exists, so the salt gives nothing away and keys derived with it can be kept.
 */
final class UserSalts {
    private static final int SALT_LENGTH = 16;
    private static final byte[] KEY = new byte[Hashes.SHA256_LENGTH];

    static {
        new SecureRandom().nextBytes(KEY);
    }

    private UserSalts() {}

    /** Makes the class initialise on the calling thread. */
    static void prepare() {}

    static byte[] of(String user) {
        return Arrays.copyOf(Hashes.hmac(KEY, user.getBytes(UTF_8)), SALT_LENGTH);
    }
}
