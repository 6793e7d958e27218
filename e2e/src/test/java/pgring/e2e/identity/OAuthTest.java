package pgring.e2e.identity;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.identity.Identities.replaceRules;
import static pgring.e2e.identity.Identities.withRules;

import java.nio.file.Path;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.Certificates;
import pgring.testkit.Command;
import pgring.testkit.Io;
import pgring.testkit.Postgres;
import pgring.testkit.wire.Login;

/** Logins with an issuer's tokens, by libpq 18 and by a driver that knows only passwords. */
class OAuthTest {
    @OnEachEngine
    void aTokenOpensTheRoleThatItsHolderMapsTo(Rig rig) {
        String user = Shared.role();
        TokenIssuer issuer = rig.own(new TokenIssuer());
        String rule = "host all all all oauth audience=pgring scope=db map=staff issuer=" + issuer.url();
        Site site = rig.ownSite(withRules(rule, "staff /^(.*)@example\\.net$ \\1"), "");
        String token = issuer.token(user + "@example.net", "pgring");

        assertThat(libpq(site, issuer, user, token).lines())
                .containsExactly("asked for db at " + issuer.url() + "/.well-known/openid-configuration", user);
        String refused = "OAuth authentication failed for user";
        assertThat(libpq(site, issuer, "visitor", token)).contains(refused);
        assertThat(libpq(site, issuer, user, issuer.token(user + "@example.net", "another")))
                .contains(refused);

        replaceRules(site, rule + " token_as_password=1");
        assertThat(Jdbc.whoIs(site, user, token)).isEqualTo(user);
        Login login = site.login().user(user);
        assertThat(login.password("hunter2").refusal().sqlState()).isEqualTo("28P01");

        int fetches = issuer.keyFetches();
        rig.connect(login.password(issuer.token(user + "@example.net", "pgring")));
        assertThat(issuer.keyFetches()).isEqualTo(fetches);
        issuer.rotateKey();
        rig.connect(login.password(issuer.token(user + "@example.net", "pgring")));
        site.pgring().admin("SET auth_cache_ttl = 0");
        assertThat(login.password(token).refusal().sqlState()).isIn("28P01", "08006");

        site.pgring().admin("SET auth_ca_file = '" + new Certificates().ca() + "'");
        assertThat(login.password(issuer.token(user + "@example.net", "pgring"))
                        .refusal()
                        .sqlState())
                .isEqualTo("08006");
        site.pgring().awaitLog("certificate verify failed");
        assertThat(site.pgring().log()).doesNotContain(token).doesNotContain("hunter2");
    }

    private static String libpq(Site site, TokenIssuer issuer, String user, String token) {
        String script = Io.get(() ->
                Path.of(OAuthTest.class.getResource("token_hook.py").toURI()).toString());
        String connection = "host=%s port=%d dbname=%s user=%s sslmode=disable oauth_client_id=test oauth_issuer=%s"
                .formatted(Io.LOOPBACK, site.pgring().port(), site.name(), user, issuer.url());
        Path libraries = Postgres.libraries(18);
        var python = new ProcessBuilder(
                "python3", script, libraries.resolve("libpq.so.5").toString(), connection, token);
        try (Command command = Command.start(python)) {
            return command.awaitSuccess();
        }
    }
}
