package pgring.auth;

import java.security.MessageDigest;
import java.util.random.RandomGenerator;

/** Asks for a salted MD5 hash of the password. */
final class Md5Challenge implements Authenticator {
    private final StoredSecrets stored;
    private final byte[] salt = new byte[4];

    Md5Challenge(StoredSecrets stored, RandomGenerator random) {
        this.stored = stored;
        random.nextBytes(salt);
    }

    @Override
    public byte[] request() {
        return AuthFrames.request(AuthFrames.MD5, salt);
    }

    @Override
    public AuthStep onMessage(byte[] body) throws MalformedMessage {
        byte[] response = AuthFrames.readPassword(body);
        for (Secret secret : stored.usable()) {
            if (MessageDigest.isEqual(response, secret.md5Response(stored.user(), salt))) {
                return new AuthStep.Accepted(AuthFrames.NONE, secret.strongest());
            }
        }
        return stored.refusal();
    }
}
