package pgring.external;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.JWSSigner;
import com.nimbusds.jose.crypto.MACSigner;
import com.nimbusds.jose.crypto.RSASSASigner;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.RSAKey;
import com.nimbusds.jose.jwk.gen.RSAKeyGenerator;
import com.nimbusds.jose.jwk.source.ImmutableJWKSet;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.PlainJWT;
import com.nimbusds.jwt.SignedJWT;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import pgring.config.OAuthOptions;

class TokenRulesTest {
    private static final String ISSUER = "https://issuer.test";
    private static final long YEAR_2100 = 4_102_444_800L;

    private static RSAKey key;
    private static TokenRules rules;

    @BeforeAll
    static void makeKey() throws JOSEException {
        key = new RSAKeyGenerator(2048).generate();
        OAuthOptions options = new OAuthOptions(ISSUER, "pgring", "db", List.of("db"), "email", false);
        rules = new TokenRules(options, ISSUER, new ImmutableJWKSet<>(new JWKSet(key.toPublicJWK())));
    }

    @Test
    void aGoodTokenNamesItsHolderAndItsEnd() throws Exception {
        assertThat(check(claims().claim("scope", null).claim("scp", List.of("db"))))
                .isInstanceOfSatisfying(Verdict.Proven.class, proven -> {
                    assertThat(proven.name()).isEqualTo("ada@example.net");
                    assertThat(proven.expiresMs()).isEqualTo(YEAR_2100 * 1000);
                });
    }

    static Stream<Arguments> wrongClaims() {
        return Stream.of(
                Arguments.of("iss", ISSUER + "/other"),
                Arguments.of("iss", null),
                Arguments.of("aud", "other"),
                Arguments.of("aud", null),
                Arguments.of("exp", Instant.now().getEpochSecond() - 1),
                Arguments.of("exp", null),
                Arguments.of("nbf", YEAR_2100 - 1),
                Arguments.of("scope", "dbx"),
                Arguments.of("scope", null),
                Arguments.of("email", null),
                Arguments.of("email", 7),
                Arguments.of("email_verified", false));
    }

    @ParameterizedTest
    @MethodSource("wrongClaims")
    void oneWrongClaimRefusesIt(String claim, Object value) throws Exception {
        assertThat(check(claims().claim(claim, value))).isInstanceOf(Verdict.Refused.class);
    }

    @Test
    void onlyTheIssuersPrivateKeySigns() throws Exception {
        for (String forged : List.of(
                new PlainJWT(claims().build()).serialize(),
                sign(
                        claims(),
                        JWSAlgorithm.HS256,
                        new MACSigner(key.toPublicKey().getEncoded())),
                sign(claims(), JWSAlgorithm.RS256, new RSASSASigner(new RSAKeyGenerator(2048).generate())))) {
            assertThat(rules.check(forged.getBytes(UTF_8))).isInstanceOf(Verdict.Refused.class);
        }
    }

    private static JWTClaimsSet.Builder claims() {
        return new JWTClaimsSet.Builder()
                .issuer(ISSUER)
                .audience(List.of("mail", "pgring"))
                .claim("exp", YEAR_2100)
                .claim("scope", "openid db")
                .claim("email", "ada@example.net");
    }

    private static Verdict check(JWTClaimsSet.Builder claims) throws Exception {
        return rules.check(
                sign(claims, JWSAlgorithm.RS256, new RSASSASigner(key)).getBytes(UTF_8));
    }

    private static String sign(JWTClaimsSet.Builder claims, JWSAlgorithm algorithm, JWSSigner signer)
            throws JOSEException {
        SignedJWT token = new SignedJWT(new JWSHeader(algorithm), claims.build());
        token.sign(signer);
        return token.serialize();
    }
}
