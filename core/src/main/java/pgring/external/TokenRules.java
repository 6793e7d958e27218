package pgring.external;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.nimbusds.jose.JOSEException;
import com.nimbusds.jose.JOSEObjectType;
import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.KeySourceException;
import com.nimbusds.jose.jwk.source.JWKSource;
import com.nimbusds.jose.proc.BadJOSEException;
import com.nimbusds.jose.proc.DefaultJOSEObjectTypeVerifier;
import com.nimbusds.jose.proc.JWSVerificationKeySelector;
import com.nimbusds.jose.proc.SecurityContext;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import com.nimbusds.jwt.proc.DefaultJWTClaimsVerifier;
import com.nimbusds.jwt.proc.DefaultJWTProcessor;
import java.text.ParseException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import pgring.config.OAuthOptions;

/** Judges signed JSON web tokens by one rule's options and one issuer's keys. Any number of threads may use it. */
public final class TokenRules {
    /** How far ahead of this host's clock the issuer's may be. Expiry is given no such grace. */
    private static final int CLOCK_SKEW_SECONDS = 60;

    private final OAuthOptions options;
    private final DefaultJWTProcessor<SecurityContext> processor = new DefaultJWTProcessor<>();

    public TokenRules(OAuthOptions options, String issuer, JWKSource<SecurityContext> keys) {
        this.options = options;
        // No shared-secret algorithm: with one, the issuer's public key would serve to sign.
        Set<JWSAlgorithm> algorithms = new HashSet<>(JWSAlgorithm.Family.RSA);
        algorithms.addAll(List.of(JWSAlgorithm.ES256, JWSAlgorithm.ES384, JWSAlgorithm.ES512));
        processor.setJWSKeySelector(new JWSVerificationKeySelector<>(algorithms, keys));
        processor.setJWSTypeVerifier(new DefaultJOSEObjectTypeVerifier<>(
                JOSEObjectType.JWT, new JOSEObjectType("at+jwt"), new JOSEObjectType("application/at+jwt"), null));
        var claims = new DefaultJWTClaimsVerifier<SecurityContext>(
                options.audience(), new JWTClaimsSet.Builder().issuer(issuer).build(), new HashSet<>(List.of("exp")));
        claims.setMaxClockSkew(CLOCK_SKEW_SECONDS);
        processor.setJWTClaimsSetVerifier(claims);
    }

    public Verdict check(byte[] token) throws Unavailable {
        SignedJWT parsed;
        try {
            parsed = SignedJWT.parse(new String(token, ISO_8859_1));
        } catch (ParseException | RuntimeException e) {
            // The message could quote what was sent, and that may be somebody's password.
            return new Verdict.Refused("the token is not a signed JSON web token");
        }
        try {
            return judge(processor.process(parsed, null));
        } catch (KeySourceException e) {
            throw new Unavailable("cannot get the issuer's keys", e);
        } catch (BadJOSEException | JOSEException | ParseException | RuntimeException e) {
            return new Verdict.Refused(String.valueOf(e.getMessage()));
        }
    }

    private Verdict judge(JWTClaimsSet claims) throws ParseException {
        long expiresMs = claims.getExpirationTime().toInstant().toEpochMilli();
        String name = claims.getStringClaim(options.claim());
        if (expiresMs <= System.currentTimeMillis()) {
            return new Verdict.Refused("Expired JWT");
        }
        if (name == null || name.isEmpty()) {
            return new Verdict.Refused("the token has no claim \"" + options.claim() + "\"");
        }
        if (options.claim().equals("email")
                && String.valueOf(claims.getClaim("email_verified")).equals("false")) {
            return new Verdict.Refused("the token's email address is not verified");
        }
        if (!scopes(claims).containsAll(options.requiredScopes())) {
            return new Verdict.Refused("the token does not grant the scopes " + options.requiredScopes());
        }
        return new Verdict.Proven(name, new byte[0], expiresMs);
    }

    /** RFC 9068 has one string in "scope". Some issuers use "scp", or a list. */
    private static List<?> scopes(JWTClaimsSet claims) {
        Object granted = claims.getClaim(claims.getClaim("scope") != null ? "scope" : "scp");
        if (granted instanceof String words) {
            return List.of(words.split(" ", -1));
        }
        return granted instanceof List<?> list ? list : List.of();
    }
}
