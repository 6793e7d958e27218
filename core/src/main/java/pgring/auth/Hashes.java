package pgring.auth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.security.DigestException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;

/**
 * The hash constructions of PostgreSQL's password methods. HMAC is built on a bare digest because {@code Mac} takes
 * locks when it picks a provider, and PBKDF2 because the JDK's accepts only text, while a password is any bytes.
 */
final class Hashes {
    static final int SHA256_LENGTH = 32;

    private static final int BLOCK_LENGTH = 64;
    private static final MessageDigest SHA256 = lookUp("SHA-256");
    private static final MessageDigest MD5 = lookUp("MD5");

    private Hashes() {}

    static MessageDigest newSha256() {
        return copy(SHA256);
    }

    static byte[] sha256(byte[] data) {
        return newSha256().digest(data);
    }

    /** Lower-case hexadecimal digits of the MD5 of both parts. */
    static byte[] md5Hex(byte[] first, byte[] second) {
        MessageDigest md5 = copy(MD5);
        md5.update(first);
        return HexFormat.of().formatHex(md5.digest(second)).getBytes(ISO_8859_1);
    }

    static byte[] hmac(byte[] key, byte[] message) {
        byte[] mac = new byte[SHA256_LENGTH];
        hmac(newSha256(), pad(key, 0x36), pad(key, 0x5c), message, mac);
        return mac;
    }

    /** One block of PBKDF2-HMAC-SHA-256, which RFC 5802 calls Hi. Too slow for a shard. */
    static byte[] pbkdf2(byte[] password, byte[] salt, int iterations) {
        MessageDigest digest = newSha256();
        byte[] innerPad = pad(password, 0x36);
        byte[] outerPad = pad(password, 0x5c);
        byte[] round = new byte[SHA256_LENGTH];
        byte[] firstBlock =
                ByteBuffer.allocate(salt.length + 4).put(salt).putInt(1).array();
        hmac(digest, innerPad, outerPad, firstBlock, round);
        byte[] sum = round.clone();
        for (int i = 1; i < iterations; i++) {
            hmac(digest, innerPad, outerPad, round, round);
            xorInto(sum, round);
        }
        return sum;
    }

    /** Changes and returns the target. */
    static byte[] xorInto(byte[] target, byte[] other) {
        for (int i = 0; i < target.length; i++) {
            target[i] ^= other[i];
        }
        return target;
    }

    static void finish(MessageDigest sha256, byte[] out, int offset) {
        try {
            sha256.digest(out, offset, SHA256_LENGTH);
        } catch (DigestException e) {
            throw new IllegalStateException(e);
        }
    }

    private static void hmac(MessageDigest digest, byte[] innerPad, byte[] outerPad, byte[] message, byte[] out) {
        digest.update(innerPad);
        digest.update(message);
        finish(digest, out, 0);
        digest.update(outerPad);
        digest.update(out);
        finish(digest, out, 0);
    }

    private static byte[] pad(byte[] key, int mask) {
        byte[] block = Arrays.copyOf(key.length > BLOCK_LENGTH ? sha256(key) : key, BLOCK_LENGTH);
        for (int i = 0; i < BLOCK_LENGTH; i++) {
            block[i] = (byte) (block[i] ^ mask);
        }
        return block;
    }

    private static MessageDigest copy(MessageDigest prototype) {
        try {
            return (MessageDigest) prototype.clone();
        } catch (CloneNotSupportedException e) {
            throw new IllegalStateException(e);
        }
    }

    private static MessageDigest lookUp(String algorithm) {
        try {
            return MessageDigest.getInstance(algorithm);
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException(e);
        }
    }
}
