package pgring.auth;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static pgring.auth.Steps.PENCIL_SALT;
import static pgring.auth.Steps.PENCIL_VERIFIER;
import static pgring.auth.Steps.body;
import static pgring.auth.Steps.bytes;
import static pgring.auth.Steps.frames;
import static pgring.auth.Steps.initialResponse;
import static pgring.auth.Steps.payload;
import static pgring.auth.Steps.settle;

import com.ongres.scram.common.ScramFunctions;
import com.ongres.scram.common.ScramMechanism;
import com.ongres.scram.common.StringPreparation;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ScramVectorsTest {
    private static final String CLIENT_NONCE = "rOprNGfwEbeRWgbNEkqO";
    private static final String SERVER_NONCE = "%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
    private static final String CLIENT_FIRST = "n,,n=user,r=" + CLIENT_NONCE;
    private static final String SERVER_FIRST = "r=" + CLIENT_NONCE + SERVER_NONCE + ",s=" + PENCIL_SALT + ",i=4096";
    private static final String CLIENT_FINAL =
            "c=biws,r=" + CLIENT_NONCE + SERVER_NONCE + ",p=dHzbZapWIk4jUhN+Ute9ytag9zjfMHgsqmmiz7AndVQ=";
    private static final String SERVER_FINAL = "v=6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=";
    private static final byte[] SALT = bytes("salt");

    @Test
    void playsTheServerOfRfc7677() throws Exception {
        ScramChallenge server = new ScramChallenge(
                StoredSecrets.of("user", List.of(Secret.parse(PENCIL_VERIFIER)), true), 1, null, SERVER_NONCE);
        assertThat(payload(server.onMessage(initialResponse("SCRAM-SHA-256", CLIENT_FIRST))))
                .isEqualTo(SERVER_FIRST);
        assertThat(payload(server.onMessage(bytes(CLIENT_FINAL)))).isEqualTo(SERVER_FINAL);
    }

    @Test
    void playsTheClientOfRfc7677() throws Exception {
        ScramResponse client = new ScramResponse(Secret.parse("pencil"), null, false, "user", CLIENT_NONCE);
        assertThat(client.initialResponse()).endsWith(initialResponse("SCRAM-SHA-256", CLIENT_FIRST));
        assertThat(body(settle(client.onServerFirst(SERVER_FIRST)))).isEqualTo(bytes(CLIENT_FINAL));
        assertThat(frames(client.onServerFinal(SERVER_FINAL))).isEmpty();
    }

    @Test
    void hmacHashesALongKeyAsInRfc4231() {
        byte[] key = new byte[131];
        Arrays.fill(key, (byte) 0xaa);
        assertThat(HexFormat.of()
                        .formatHex(Hashes.hmac(key, bytes("Test Using Larger Than Block-Size Key - Hash Key First"))))
                .isEqualTo("60e431591ee0b67f0d8a26aacbf5b77f8e0bc6213728c5140546040f0ee37f54");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 63, 64, 65, 1000})
    void pbkdf2AgreesWithAnotherImplementation(int length) {
        String password = "x".repeat(length);
        assertThat(Hashes.pbkdf2(bytes(password), SALT, 7))
                .isEqualTo(ScramFunctions.saltedPassword(
                        ScramMechanism.SCRAM_SHA_256,
                        StringPreparation.NO_PREPARATION,
                        password.toCharArray(),
                        SALT,
                        7));
    }

    @ParameterizedTest
    @ValueSource(strings = {"I\u00adX", "\u2168"})
    void passwordsArePreparedAsInRfc4013(String password) {
        assertThat(ScramKeys.derive(password.getBytes(UTF_8), SALT, 2).clientKey)
                .isEqualTo(unpreparedClientKey(bytes("IX")));
    }

    /** Invalid UTF-8, a prohibited character, a broken right-to-left rule, and text that maps to nothing. */
    @ParameterizedTest
    @ValueSource(strings = {"61ff", "e285a807", "d8a731", "c2ad"})
    void passwordsThatCannotBePreparedAreUsedAsTheyAre(String hex) {
        byte[] password = HexFormat.of().parseHex(hex);
        assertThat(ScramKeys.derive(password, SALT, 2).clientKey).isEqualTo(unpreparedClientKey(password));
    }

    private static byte[] unpreparedClientKey(byte[] password) {
        return Hashes.hmac(Hashes.pbkdf2(password, SALT, 2), bytes("Client Key"));
    }
}
