package pgring.bench.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.ongres.scram.common.ScramFunctions;
import com.ongres.scram.common.ScramMechanism;
import com.ongres.scram.common.StringPreparation;
import java.io.IOException;
import java.util.Base64;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The client's side of one SCRAM exchange. Every target is given the same verifier, so the keys are derived once:
 * otherwise a storm would measure the generator's PBKDF2.
 */
public final class Scram {
    private static final ScramMechanism SHA_256 = ScramMechanism.SCRAM_SHA_256;
    private static final int ITERATIONS = 4096;
    private static final byte[] SALT = "pgring benchmark".getBytes(UTF_8);
    private static final Keys KEYS = Keys.derive(SALT, ITERATIONS);
    private static final Pattern CHALLENGE = Pattern.compile("r=([^,]+),s=([^,]+),i=(\\d{1,7})");

    /** Keys for targets that choose a salt of their own, which usually stays the same between logins. */
    private static volatile Keys latest = KEYS;

    private final String firstBare =
            "n=,r=" + Long.toHexString(ThreadLocalRandom.current().nextLong());
    private String expectedOutcome = "";

    /** The secret as PostgreSQL and PgBouncer store it. */
    public static String verifier() {
        return "SCRAM-SHA-256$%d:%s$%s:%s"
                .formatted(ITERATIONS, base64(SALT), base64(KEYS.stored), base64(KEYS.server));
    }

    String first() {
        return "n,," + firstBare;
    }

    String answer(String challenge) throws IOException {
        Matcher parts = CHALLENGE.matcher(challenge);
        if (!parts.matches()) {
            throw new IOException("malformed SCRAM challenge");
        }
        Keys keys = latest;
        if (!keys.parameters.equals(parts.group(2) + "," + parts.group(3))) {
            keys = Keys.derive(Base64.getDecoder().decode(parts.group(2)), Integer.parseInt(parts.group(3)));
            latest = keys;
        }
        String withoutProof = "c=biws,r=" + parts.group(1);
        String transcript = firstBare + "," + challenge + "," + withoutProof;
        expectedOutcome = "v=" + base64(ScramFunctions.serverSignature(SHA_256, keys.server, transcript));
        byte[] signature = ScramFunctions.clientSignature(SHA_256, keys.stored, transcript);
        return withoutProof + ",p=" + base64(ScramFunctions.clientProof(keys.client, signature));
    }

    void verify(String outcome) throws IOException {
        if (!outcome.equals(expectedOutcome)) {
            throw new IOException("wrong SCRAM server signature");
        }
    }

    private static String base64(byte[] bytes) {
        return Base64.getEncoder().encodeToString(bytes);
    }

    private static final class Keys {
        final String parameters;
        final byte[] client;
        final byte[] stored;
        final byte[] server;

        private Keys(String parameters, byte[] salted) {
            this.parameters = parameters;
            client = ScramFunctions.clientKey(SHA_256, salted);
            stored = ScramFunctions.storedKey(SHA_256, client);
            server = ScramFunctions.serverKey(SHA_256, salted);
        }

        static Keys derive(byte[] salt, int iterations) {
            return new Keys(
                    base64(salt) + "," + iterations,
                    ScramFunctions.saltedPassword(
                            SHA_256, StringPreparation.NO_PREPARATION, Login.PASSWORD.toCharArray(), salt, iterations));
        }
    }
}
