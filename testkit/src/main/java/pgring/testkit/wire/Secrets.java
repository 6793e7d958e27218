package pgring.testkit.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.crypto.Mac;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import javax.crypto.spec.SecretKeySpec;
import pgring.testkit.Io;

/** Passwords in the forms that PostgreSQL and a userlist store them in. There is no SASLprep: use normalised text. */
public final class Secrets {
    private static final int ITERATIONS = 4096;
    // Remembered so that a storm of logins costs the test little.
    private static final Map<List<Object>, byte[]> SALTED = new ConcurrentHashMap<>();

    private Secrets() {}

    public static String md5(String user, String password) {
        return "md5" + md5Hex((password + user).getBytes(UTF_8));
    }

    /** A SCRAM verifier with a new random salt. */
    public static String scram(String password) {
        String salt = nonce();
        byte[] salted = salted(password, salt, ITERATIONS);
        return "SCRAM-SHA-256$" + ITERATIONS + ":" + salt + "$" + base64(sha256(hmac(salted, "Client Key"))) + ":"
                + base64(hmac(salted, "Server Key"));
    }

    static String md5Hex(byte[] data) {
        return HexFormat.of()
                .formatHex(Io.get(() -> MessageDigest.getInstance("MD5")).digest(data));
    }

    static byte[] salted(String password, String salt, int iterations) {
        return SALTED.computeIfAbsent(
                List.of(password, salt, iterations),
                _ -> Io.get(() -> {
                    var specification = new PBEKeySpec(
                            password.toCharArray(), Base64.getDecoder().decode(salt), iterations, 256);
                    return SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
                            .generateSecret(specification)
                            .getEncoded();
                }));
    }

    static byte[] hmac(byte[] key, String text) {
        return Io.get(() -> {
            Mac mac = Mac.getInstance("HmacSHA256");
            mac.init(new SecretKeySpec(key, "HmacSHA256"));
            return mac.doFinal(text.getBytes(UTF_8));
        });
    }

    static byte[] sha256(byte[] data) {
        return Io.get(() -> MessageDigest.getInstance("SHA-256")).digest(data);
    }

    static String nonce() {
        byte[] random = new byte[16];
        new SecureRandom().nextBytes(random);
        return base64(random);
    }

    static String base64(byte[] data) {
        return Base64.getEncoder().encodeToString(data);
    }
}
