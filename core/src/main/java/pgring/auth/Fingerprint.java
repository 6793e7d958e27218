package pgring.auth;

import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.security.SecureRandom;

/** Stands for some values, secrets among them, as a key in a table. Nobody outside this process can predict one. */
public final class Fingerprint {
    private static final byte[] KEY = new byte[Hashes.SHA256_LENGTH];

    static {
        new SecureRandom().nextBytes(KEY);
    }

    private Fingerprint() {}

    /** Makes the class initialise on the calling thread. */
    static void prepare() {}

    public static String of(byte[]... parts) {
        MessageDigest digest = Hashes.newSha256();
        for (byte[] part : parts) {
            digest.update(ByteBuffer.allocate(Integer.BYTES).putInt(part.length).array());
            digest.update(part);
        }
        return ScramText.base64(Hashes.hmac(KEY, digest.digest()));
    }
}
