package pgring.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.auth.Steps.PENCIL_MD5;
import static pgring.auth.Steps.PENCIL_VERIFIER;
import static pgring.auth.Steps.assertRefused;
import static pgring.auth.Steps.body;
import static pgring.auth.Steps.bytes;
import static pgring.auth.Steps.checker;
import static pgring.auth.Steps.learned;
import static pgring.auth.Steps.logIn;
import static pgring.auth.Steps.prover;
import static pgring.auth.Steps.request;
import static pgring.auth.Steps.settle;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgring.auth.ClientLogin.Method;

class ServerLoginTest {
    private static final byte[] OK = request(0, "");
    private static final byte[] SASL = request(10, "SCRAM-SHA-256\0\0");

    @Test
    void aServerThatAsksForNothingNeedsNoSecret() {
        assertThat(prover(null, null).onMessage(OK)).isInstanceOf(AuthStep.Accepted.class);
    }

    @ParameterizedTest
    @ValueSource(strings = {"pencil", PENCIL_MD5})
    void answersAnMd5Challenge(String secret) {
        assertThat(body(prover(Secret.parse(secret), null).onMessage(request(5, "salt"))))
                .isEqualTo(bytes("md5b49de27f011469d6386d334319e95a6a\0"));
    }

    @Test
    void aVerifierLogsInOnceAClientHasRevealedItsKey() {
        Secret verifier = Secret.parse(PENCIL_VERIFIER);
        assertRefused(prover(verifier, null).onMessage(SASL), "28000", "once a client has logged in");
        Secret learned = learned(logIn(checker(Method.SCRAM, verifier, null), prover(Secret.parse("pencil"), null)));

        byte[] binding = Hashes.sha256(bytes("the server's certificate"));
        for (Secret secret : List.of(learned, verifier)) {
            ClientLogin server = checker(Method.SCRAM, Secret.parse(PENCIL_VERIFIER), binding);
            assertThat(logIn(server, prover(secret, binding))).isInstanceOf(AuthStep.Accepted.class);
        }
        ClientLogin otherSalt = checker(Method.SCRAM, Secret.parse("pencil"), null);
        assertRefused(logIn(otherSalt, prover(learned, null)), "28000", "another salt");
    }

    @Test
    void saysWhyItCannotAnswer() {
        Secret md5 = Secret.parse(PENCIL_MD5);
        assertRefused(prover(null, null).onMessage(SASL), "28000", "has none");
        assertRefused(prover(Secret.parse(""), null).onMessage(SASL), "28000", "has none");
        assertRefused(prover(md5, null).onMessage(SASL), "28000", "only an MD5 hash");
        assertRefused(prover(md5, null).onMessage(request(3, "")), "28000", "only an MD5 hash");
        assertRefused(prover(md5, null).onMessage(request(7, "")), "28000", "GSSAPI");
        assertRefused(
                prover(Secret.parse(PENCIL_VERIFIER), null).onMessage(request(5, "salt")), "28000", "only a SCRAM");
        assertRefused(pencil().onMessage(request(10, "OAUTHBEARER\0\0")), "28000", "no supported");
        assertRefused(pencil().onMessage(request(10, "SCRAM-SHA-256-PLUS\0\0")), "28000", "no supported");
        assertRefused(pencil().onMessage(request(5, "s")), "08P01", "wrong length");
        assertRefused(pencil().onMessage(new byte[3]), "08P01", "too short");
    }

    @Test
    void refusesAnEarlyAuthenticationOk() {
        ServerLogin login = pencil();
        login.onMessage(SASL);
        assertRefused(login.onMessage(OK), "08P01", "before proving");
        assertRefused(afterProof().onMessage(OK), "08P01", "before proving");
    }

    @Test
    void refusesAWrongSignatureForGood() {
        ServerLogin login = afterProof();
        assertRefused(login.onMessage(request(12, "v=" + ScramText.base64(new byte[32]))), "28000", "signature");
        assertRefused(login.onMessage(OK), "08P01", "out of turn");
        assertRefused(afterProof().onMessage(request(12, "e=invalid-proof")), "28000", "invalid-proof");
    }

    @Test
    void neverSwitchesToCleartextMidway() {
        assertRefused(afterProof().onMessage(request(3, "")), "08P01", "out of turn");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            NONCE,s=c2FsdA==,i=1            | 08P01 | does not extend
            r=other,s=c2FsdA==,i=1          | 08P01 | does not extend
            NONCEx,s=?,i=1                  | 08P01 | not base64
            NONCEx,s=c2FsdA==,i=0           | 08P01 | not a positive number
            NONCEx,s=c2FsdA==,i=99999999999 | 08P01 | not a positive number
            NONCEx,s=c2FsdA==,i=1000001     | 28000 | the limit is 1000000
            """)
    void refusesABadChallenge(String template, String sqlState, String reason) {
        assertRefused(challenge(pencil(), template), sqlState, reason);
    }

    @Test
    void derivesKeysOffTheShardAndOnlyForANewSalt() {
        Secret secret = Secret.parse("pencil");
        AuthStep first = challenge(prover(secret, null), "NONCEx,s=c2FsdA==,i=2");
        assertThat(first).isInstanceOf(AuthStep.Slow.class);
        assertThat(settle(first)).isInstanceOf(AuthStep.Send.class);
        assertThat(challenge(prover(secret, null), "NONCEx,s=c2FsdA==,i=2")).isInstanceOf(AuthStep.Send.class);
        assertThat(challenge(prover(secret, null), "NONCEx,s=c2FsdQ==,i=2")).isInstanceOf(AuthStep.Slow.class);
    }

    private static ServerLogin pencil() {
        return prover(Secret.parse("pencil"), null);
    }

    private static ServerLogin afterProof() {
        ServerLogin login = pencil();
        assertThat(settle(challenge(login, "NONCEx,s=c2FsdA==,i=2"))).isInstanceOf(AuthStep.Send.class);
        return login;
    }

    private static AuthStep challenge(ServerLogin login, String template) {
        String initial = AuthFrames.text(body(login.onMessage(SASL)), 0);
        return login.onMessage(request(11, template.replace("NONCE", initial.substring(initial.indexOf(",r=") + 1))));
    }
}
