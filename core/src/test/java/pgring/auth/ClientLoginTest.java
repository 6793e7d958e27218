package pgring.auth;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.auth.Steps.PENCIL_MD5;
import static pgring.auth.Steps.PENCIL_VERIFIER;
import static pgring.auth.Steps.assertRefused;
import static pgring.auth.Steps.body;
import static pgring.auth.Steps.bytes;
import static pgring.auth.Steps.checker;
import static pgring.auth.Steps.initialResponse;
import static pgring.auth.Steps.learned;
import static pgring.auth.Steps.logIn;
import static pgring.auth.Steps.payload;
import static pgring.auth.Steps.prover;
import static pgring.auth.Steps.request;
import static pgring.auth.Steps.settle;

import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgring.auth.ClientLogin.Method;
import pgring.wire.MessageWriter;
import pgring.wire.PgError;

class ClientLoginTest {
    private static final byte[] BINDING = Hashes.sha256(bytes("our certificate"));
    private static final String ZERO_PROOF = ",p=" + ScramText.base64(new byte[32]);

    private static Secret stored(Secret.Kind kind) {
        return Secret.parse(
                switch (kind) {
                    case PLAINTEXT -> "pencil";
                    case MD5 -> PENCIL_MD5;
                    case SCRAM -> PENCIL_VERIFIER;
                });
    }

    private static AuthStep attempt(Method method, Secret secret, String password) {
        return logIn(checker(method, secret, null), prover(Secret.parse(password), null));
    }

    @ParameterizedTest
    @CsvSource({
        "PLAIN, PLAINTEXT, PLAINTEXT", "PLAIN, MD5, PLAINTEXT", "PLAIN, SCRAM, PLAINTEXT",
        "MD5, PLAINTEXT, PLAINTEXT", "MD5, MD5, MD5", "MD5, SCRAM, SCRAM",
        "SCRAM, PLAINTEXT, PLAINTEXT", "SCRAM, SCRAM, SCRAM"
    })
    void acceptsOnlyTheRightPasswordAndLearnsFromIt(Method method, Secret.Kind kind, Secret.Kind learnedKind) {
        Secret secret = stored(kind);
        assertRefused(attempt(method, secret, "pen"), "28P01", "wrong password");
        assertThat(secret.strongest()).isSameAs(secret);

        Secret learned = learned(attempt(method, secret, "pencil"));
        assertThat(learned.kind()).isEqualTo(learnedKind);
        assertThat(learned.awaitsClientKey()).isFalse();
        assertThat(learned(attempt(method, secret, "pencil"))).isSameAs(learned);
        assertRefused(attempt(method, secret, "pencils"), "28P01", "wrong password");
    }

    @ParameterizedTest
    @EnumSource
    void anUnknownUserLooksLikeAWrongPassword(Method method) {
        PgError wrong = assertRefused(attempt(method, Secret.parse("pencil"), "pen"), "28P01", "wrong password")
                .error();
        assertThat(assertRefused(attempt(method, null, "pen"), "28P01", "no such user")
                        .error())
                .isEqualTo(wrong);
        assertThat(assertRefused(attempt(method, Secret.parse(""), "pen"), "28P01", "no password")
                        .error())
                .isEqualTo(wrong);
    }

    @Test
    void anUnknownUserGetsTheSaltThatAKnownOneWould() {
        String known = serverFirst(checker(Method.SCRAM, Secret.parse("pencil"), null));
        String unknown = serverFirst(checker(Method.SCRAM, null, null));
        String other = serverFirst(ClientLogin.stored(Method.SCRAM, "bob", List.of(), 64, null, new ShardRandom()));
        String saltAndCount = known.substring(known.indexOf(",s="));
        assertThat(unknown).isNotEqualTo(known).endsWith(saltAndCount).endsWith(",i=64");
        assertThat(other).doesNotEndWith(saltAndCount);
    }

    @Test
    void scramCannotUseAnMd5Hash() {
        assertRefused(attempt(Method.SCRAM, stored(Secret.Kind.MD5), "pencil"), "28P01", "MD5 hash");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", PENCIL_MD5, PENCIL_VERIFIER})
    void theStoredTextIsNotAPassword(String text) {
        ClientLogin login = checker(Method.PLAIN, Secret.parse(text), null);
        assertRefused(settle(login.onMessage(bytes(text + "\0"))), "28P01", "password");
    }

    @Test
    void aLongTokenWorksAsPassword() {
        String token = "t".repeat(60_000);
        assertThat(learned(attempt(Method.PLAIN, Secret.parse(token), token))).isEqualTo(Secret.parse(token));
    }

    @Test
    void aCleartextPasswordIsDerivedOffTheShardUntilItIsKnown() {
        Secret secret = stored(Secret.Kind.SCRAM);
        AuthStep first = checker(Method.PLAIN, secret, null).onMessage(bytes("pencil\0"));
        assertThat(first).isInstanceOf(AuthStep.Slow.class);
        Secret password = learned(settle(first));
        assertThat(learned(checker(Method.PLAIN, secret, null).onMessage(bytes("pencil\0"))))
                .isSameAs(password);
    }

    @Test
    void channelBindingIsOfferedOnlyOverTls() {
        assertThat(payload(checker(Method.SCRAM, null, null).begin())).isEqualTo("SCRAM-SHA-256\0\0");
        assertThat(payload(checker(Method.SCRAM, null, BINDING).begin()))
                .isEqualTo("SCRAM-SHA-256-PLUS\0SCRAM-SHA-256\0\0");
    }

    @Test
    void eitherSideMayLackChannelBinding() {
        Secret secret = stored(Secret.Kind.PLAINTEXT);
        for (byte[][] sides : new byte[][][] {{BINDING, BINDING}, {BINDING, null}, {null, BINDING}}) {
            assertThat(logIn(checker(Method.SCRAM, secret, sides[0]), prover(secret, sides[1])))
                    .isInstanceOf(AuthStep.Accepted.class);
        }
    }

    @Test
    void refusesAClientThatSawAnotherCertificate() {
        Secret secret = stored(Secret.Kind.PLAINTEXT);
        assertRefused(
                logIn(checker(Method.SCRAM, secret, BINDING), prover(secret, new byte[32])),
                "28000",
                "channel binding check failed");
    }

    @Test
    void noticesThatItsOfferOfChannelBindingWasRemoved() {
        Secret secret = stored(Secret.Kind.PLAINTEXT);
        AuthStep answer = prover(secret, BINDING).onMessage(request(10, "SCRAM-SHA-256\0\0"));
        assertRefused(checker(Method.SCRAM, secret, BINDING).onMessage(body(answer)), "28000", "negotiation error");
    }

    @Test
    void theFirstMessageMayFollowAnEmptyInitialResponse() {
        ClientLogin login = checker(Method.SCRAM, null, null);
        byte[] initial = new MessageWriter().string("SCRAM-SHA-256").value(null).toBytes();
        assertThat(payload(login.onMessage(initial))).isEmpty();
        assertThat(payload(login.onMessage(bytes("n,,n=,r=abc,x=extension")))).startsWith("r=abc");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            SCRAM-SHA-1        | n,,n=,r=abc                      | invalid SASL authentication mechanism
            SCRAM-SHA-256-PLUS | n,,n=,r=abc                      | does not fit
            SCRAM-SHA-256-PLUS | p=tls-unique,,n=,r=abc           | does not fit
            SCRAM-SHA-256      | p=tls-server-end-point,,n=,r=abc | does not fit
            SCRAM-SHA-256      | n                                | ends too early
            SCRAM-SHA-256      | n,a=admin,n=,r=abc               | authorization identity
            SCRAM-SHA-256      | n,,m=x,n=,r=abc                  | unknown extension
            SCRAM-SHA-256      | n,,n=                            | expected attribute "r"
            SCRAM-SHA-256      | n,,n=,r=                         | nonce is empty
            SCRAM-SHA-256      | n,,n=,r=a b                      | not printable
            SCRAM-SHA-256      | n,,n=,r=abc,                     | expected an attribute
            """)
    void refusesAMalformedFirstMessage(String mechanism, String message, String reason) {
        assertRefused(
                checker(Method.SCRAM, null, BINDING).onMessage(initialResponse(mechanism, message)), "08P01", reason);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            c=eSws,NONCE+PROOF     | channel-binding attribute
            c=biws,r=abc+PROOF     | nonce does not match
            c=biws,NONCE           | ends too early
            c=biws,NONCE,p=AAAA    | wrong length
            c=biws,NONCE,p=?       | not base64
            c=biws,NONCE+PROOF,x=1 | not last
            """)
    void refusesAMalformedFinalMessage(String template, String reason) {
        ClientLogin login = checker(Method.SCRAM, stored(Secret.Kind.SCRAM), null);
        String first = serverFirst(login);
        String message =
                template.replace("+PROOF", ZERO_PROOF).replace("NONCE", first.substring(0, first.indexOf(',')));
        assertRefused(login.onMessage(bytes(message)), "08P01", reason);
    }

    @Test
    void refusesEveryTruncationAndAnOversizedMessage() {
        byte[] initial = initialResponse("SCRAM-SHA-256", "n,,n=,r=abc");
        for (int length = 0; length < initial.length; length++) {
            assertRefused(checker(Method.SCRAM, null, null).onMessage(Arrays.copyOf(initial, length)), "08P01", "SASL");
        }
        byte[] oversized = initialResponse("SCRAM-SHA-256", "n,,n=,r=" + "a".repeat(1024));
        assertRefused(checker(Method.SCRAM, null, null).onMessage(oversized), "08P01", "longer than 1024");
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "pencil", "pencil\0x\0"})
    void refusesAMalformedPasswordMessageAndGivesNoSecondTry(String body) {
        ClientLogin login = checker(Method.PLAIN, Secret.parse("pencil"), null);
        assertRefused(login.onMessage(bytes(body)), "08P01", "invalid password packet");
        assertRefused(login.onMessage(bytes("pencil\0")), "08P01", "unexpected");
    }

    @ParameterizedTest
    @EnumSource(Method.class)
    void eitherOfTwoSecretsLogsIn(Method method) {
        for (Secret.Kind kind : Secret.Kind.values()) {
            List<Secret> secrets = List.of(Secret.parse("pen"), stored(kind));
            for (String password : List.of("pen", "pencil", "penc")) {
                ClientLogin login = ClientLogin.stored(method, "alice", secrets, 64, null, new ShardRandom());
                boolean fits = password.equals("pen")
                        || (password.equals("pencil") && !(method == Method.SCRAM && kind == Secret.Kind.MD5));
                assertThat(logIn(login, prover(Secret.parse(password), null)))
                        .as("%s against %s", password, kind)
                        .isInstanceOf(fits ? AuthStep.Accepted.class : AuthStep.Refused.class);
            }
        }
    }

    private static String serverFirst(ClientLogin login) {
        return payload(login.onMessage(initialResponse("SCRAM-SHA-256", "n,,n=,r=abc")));
    }
}
