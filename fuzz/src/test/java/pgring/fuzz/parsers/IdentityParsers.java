package pgring.fuzz.parsers;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jose.jwk.source.ImmutableJWKSet;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.naming.ldap.LdapName;
import pgring.auth.AuthStep;
import pgring.auth.ClientLogin;
import pgring.config.Config;
import pgring.config.ConfigException;
import pgring.config.LdapOptions;
import pgring.config.OAuthOptions;
import pgring.external.Kerberos;
import pgring.external.TokenRules;
import pgring.external.Verdict;
import pgring.testkit.Io;
import pgring.testkit.Scratch;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** What clients and operators give to the methods that ask somebody else. No input may prove an identity. */
final class IdentityParsers {
    private static final String ISSUER = "https://issuer.test";

    private IdentityParsers() {}

    static Parser bearerMessages() {
        AuthStep refusal = new AuthStep.Refused(PgError.fatal(SqlState.INVALID_AUTHORIZATION, "no"), "no");
        return Parser.ofText(
                "oauthbearer",
                input -> {
                    ClientLogin login = ClientLogin.bearer("u", ISSUER, "db", _ -> refusal);
                    for (byte[] body : AuthParsers.bodies(input)) {
                        require(!(login.onMessage(body) instanceof AuthStep.Accepted));
                    }
                },
                "OAUTHBEARER\0\0\0\0\13n,,\1auth=\1\1~\1",
                "OAUTHBEARER\0\377\377\377\377~y,,\1host=h\1auth=Bearer a.b-c==\1\1~\1");
    }

    /** An input is the token itself, and also the JSON of its parts, since mutations rarely get through base64. */
    static Parser tokens() {
        JWKSet keys = new JWKSet(
                Io.get(() -> new ECKeyGenerator(Curve.P_256).keyID("k").generate())
                        .toPublicJWK());
        TokenRules rules = new TokenRules(
                new OAuthOptions(ISSUER, "a", "", List.of(), "sub", true), ISSUER, new ImmutableJWKSet<>(keys));
        return Parser.ofText(
                "token",
                input -> {
                    String encoded = AuthParsers.bodies(input).stream()
                            .map(Base64.getUrlEncoder().withoutPadding()::encodeToString)
                            .collect(Collectors.joining("."));
                    require(Io.get(() -> rules.check(input)) instanceof Verdict.Refused);
                    require(Io.get(() -> rules.check(encoded.getBytes(ISO_8859_1))) instanceof Verdict.Refused);
                },
                "{\"alg\":\"ES256\",\"kid\":\"k\"}~{\"iss\":\"" + ISSUER
                        + "\",\"aud\":[\"a\"],\"sub\":\"u\",\"exp\":9999999999}~" + "\0".repeat(64),
                "eyJhbGciOiJub25lIn0.e30.");
    }

    static Parser tickets() {
        Path keytab = Scratch.directory("keytab").resolve("keytab");
        Io.run(() -> Files.write(keytab, new byte[] {5, 2, 0, 0, 0, 0}));
        return new Parser(
                "kerberos",
                input -> require(Io.get(() -> Kerberos.check(keytab.toString(), input)) instanceof Verdict.Refused),
                Stream.of(
                                "602206092a864886f71201020201006e133011a003020105a10302010ea20503030020" + "00",
                                "601b06062b0601050502a011300fa00d300b06092a864886f712010202")
                        .map(HexFormat.of()::parseHex)
                        .toList());
    }

    /** An input is a rule's options, and also a user's name, which must stay one value in a DN and in a filter. */
    static Parser options() {
        LdapOptions simple = new LdapOptions(List.of(), false, false, "uid=", ",dc=x", null);
        LdapOptions.Search search = new LdapOptions.Search("", LdapOptions.Scope.SUB, "$username", "", "");
        return Parser.ofText(
                "method-options",
                input -> {
                    String text = new String(input, ISO_8859_1);
                    for (String method : List.of("ldap", "pam", "oauth", "gss")) {
                        load(method, text);
                    }
                    LdapName dn = Io.get(() -> new LdapName(simple.dnOf(text)));
                    require(dn.size() == 2 && dn.getRdn(1).size() == 1);
                    require(search.filterFor(text).chars().noneMatch(c -> "*()\0".indexOf(c) >= 0));
                },
                "ldapurl=\"ldaps://h:1/dc=a%20b,dc=c?uid?sub\" ldapbinddn=cn=x ldapbindpasswd=y",
                "ldapserver=\"a [::1]:2\" ldaptls=1 ldapbasedn=dc=a ldapsearchfilter=\"(|(uid=$username))\"",
                "issuer=https://i/.well-known/x audience=a scope=\"a b\" claim=email token_as_password=1",
                "include_realm=0 krb_realm=R");
    }

    private static void load(String method, String options) {
        try {
            // On one line, so that the input can name no file to read.
            Config.parse(
                    "[pgring]\nkrb_server_keyfile=k\nauth_type=%1$s\nauth_%1$s_options=%2$s"
                            .formatted(method, options.replaceAll("[\r\n]", " ")),
                    "");
        } catch (ConfigException refused) {
            require(refused.getMessage() != null);
        }
    }

    private static void require(boolean holds) {
        if (!holds) {
            throw new AssertionError("the input got further than it should");
        }
    }
}
