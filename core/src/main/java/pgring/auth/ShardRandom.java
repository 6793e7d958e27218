package pgring.auth;

import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.random.RandomGenerator;

/**
 * A cryptographic generator that one thread owns, so that nonces and cancel keys cost no lock and no system call.
 *
 * <p>It is SHA-256 in counter mode. Each refill replaces the key, and bytes are erased as they are handed out, so its
 * state reveals no earlier output.
 */
public final class ShardRandom implements RandomGenerator {
    private static final int BLOCKS = 8;

    private final MessageDigest digest = Hashes.newSha256();
    private final byte[] key = new byte[Hashes.SHA256_LENGTH];
    private final byte[] pool = new byte[BLOCKS * Hashes.SHA256_LENGTH];
    private int position = pool.length;

    /** Seeds itself from the operating system, which may block: construct it before the shard's loop starts. */
    public ShardRandom() {
        new SecureRandom().nextBytes(key);
        // These likewise read the operating system's generator, and must not do so during some shard's first login.
        UserSalts.prepare();
        Fingerprint.prepare();
    }

    @Override
    public long nextLong() {
        long value = 0;
        for (int i = 0; i < Long.BYTES; i++) {
            value = (value << 8) | (nextByte() & 0xff);
        }
        return value;
    }

    @Override
    public void nextBytes(byte[] bytes) {
        for (int i = 0; i < bytes.length; i++) {
            bytes[i] = nextByte();
        }
    }

    private byte nextByte() {
        if (position == pool.length) {
            refill();
        }
        byte value = pool[position];
        pool[position++] = 0;
        return value;
    }

    private void refill() {
        for (int block = 0; block < BLOCKS; block++) {
            generate(block, pool, block * Hashes.SHA256_LENGTH);
        }
        generate(BLOCKS, key, 0);
        position = 0;
    }

    private void generate(int counter, byte[] out, int offset) {
        digest.update(key);
        digest.update((byte) counter);
        Hashes.finish(digest, out, offset);
    }
}
