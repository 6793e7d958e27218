package pgring.e2e.identity;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.identity.Identities.replaceRules;
import static pgring.e2e.identity.Identities.withRules;
import static pgring.e2e.rig.Checks.background;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.e2e.rig.Checks.inParallel;

import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.function.Supplier;
import org.junit.jupiter.api.AfterAll;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.Certificates;
import pgring.testkit.GatedRelay;
import pgring.testkit.Io;
import pgring.testkit.Slapd;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.Secrets;
import pgring.testkit.wire.WireClient;

/** Logins that a real OpenLDAP server judges. */
class LdapTest {
    private static final String PASSWORD = "sécret-4711";
    private static final String ODD_NAME = "o'b(r)i*en, j+\\é";
    private static final String USER = Shared.role("scram", _ -> Secrets.scram(PASSWORD));
    private static final String SIMPLE = "ldapprefix=uid= ldapsuffix=\"," + Slapd.BASE + "\"";
    private static final String SEARCHER =
            "ldapbinddn=\"" + Slapd.SEARCHER + "\" ldapbindpasswd=" + Slapd.SEARCHER_PASSWORD;
    private static final String SEARCH = "ldapbasedn=\"" + Slapd.BASE + "\" " + SEARCHER;
    private static final Slapd DIRECTORY =
            new Slapd(Shared.AUTHORITY.issue("ldap", "IP:127.0.0.1"), Map.of(USER, PASSWORD, ODD_NAME, PASSWORD));

    @AfterAll
    static void stopDirectory() {
        DIRECTORY.close();
    }

    @OnEachEngine
    void theDirectoryDecidesHoweverItIsReached(Rig rig) {
        Site site = rig.ownSite(withRules("", "").with("auth_failure_delay", 0), "");
        Login login = site.login().user(USER).password(PASSWORD);
        String plain = "ldapserver=127.0.0.1 ldapport=" + DIRECTORY.port() + " ";
        String ldaps = "127.0.0.1:" + DIRECTORY.ldapsPort();
        for (String options : List.of(
                plain + SIMPLE,
                plain + SEARCH + " ldaptls=1",
                "ldapscheme=ldaps ldapserver=\"127.0.0.1:" + Io.freePort() + " " + ldaps + "\" " + SIMPLE,
                "ldapurl=\"ldaps://" + ldaps + "/" + Slapd.BASE + "??sub?(|(uid=$username)(mail=$username))\" "
                        + SEARCHER)) {
            replaceRules(site, "host all all all ldap " + options);
            // PostgreSQL asks for the same password, which pgring has only from this login.
            assertThat(rig.connect(login).value("select current_user"))
                    .as(options)
                    .isEqualTo(USER);
            assertThat(login.password("wrong").refusal())
                    .hasToString("E FATAL 28P01 LDAP authentication failed for user \"" + USER + "\"");
            assertThat(login.password("").refusal().sqlState()).isEqualTo("28P01");
            assertThat(login.user("stranger").refusal().sqlState()).isEqualTo("28P01");
        }
        assertThat(Jdbc.whoIs(site, USER, PASSWORD)).isEqualTo(USER);

        site.redefine("user=postgres");
        for (String options : List.of(plain + SIMPLE, plain + SEARCH)) {
            replaceRules(site, "host all all all ldap " + options);
            assertThat(rig.connect(login.user(ODD_NAME)).value("select 1")).isEqualTo("1");
            for (String pattern :
                    List.of(USER + "*", USER + ")(sn=Staff", USER + "+uid=" + USER, "\\73" + USER.substring(1))) {
                assertThat(login.user(pattern).refusal().sqlState()).as(pattern).isEqualTo("28P01");
            }
        }
        replaceRules(site, "host all all all ldap " + plain + SEARCH + " ldapsearchattribute=sn");
        assertThat(login.user("Staff").refusal().sqlState()).isEqualTo("28P01");
        site.pgring().awaitLog("more than one entry matches");

        assertUnavailable(site, plain + SEARCH + " ldapbindpasswd=wrong-4711", "refused ldapbinddn");
        assertUnavailable(
                site,
                "ldapserver=localhost ldaptls=1 ldapport=" + DIRECTORY.port() + " " + SIMPLE,
                "certificate verify failed");
        site.pgring().rewrite(files -> files.set("auth_ca_file", new Certificates().ca()));
        assertUnavailable(site, "ldapscheme=ldaps ldapserver=" + ldaps + " " + SIMPLE, "is not in");
        assertThat(site.pgring().log()).doesNotContain("-4711");
    }

    @OnEachEngine
    void overlappingLoginsShareOneCheckAndAHungDirectoryStopsNobodyElse(Rig rig) {
        Semaphore answers = new Semaphore(0);
        GatedRelay relay = rig.own(new GatedRelay(DIRECTORY.port(), answers::acquire));
        Site site = rig.ownSite(
                withRules("host all all all ldap ldapserver=127.0.0.1:" + relay.port() + " " + SIMPLE, "")
                        .with("auth_check_timeout", 60)
                        .with("auth_cache_ttl", 60),
                "user=postgres");
        Login login = site.login().user(USER).password(PASSWORD);
        WireClient established = site.connect();

        Supplier<List<WireClient>> storm = background(() -> inParallel(20, _ -> rig.connect(login)));
        eventuallyEquals(1, relay::connections);
        assertThat(established.value("select 1")).isEqualTo("1");
        answers.release();
        assertThat(storm.get()).hasSize(20);
        assertThat(relay.connections()).isEqualTo(1);

        site.pgring().admin("SET auth_check_timeout = 0.2");
        assertThat(login.refusal())
                .hasToString("E FATAL 08006 LDAP authentication is unavailable; pgring's log has the cause");
        assertThat(established.value("select 1")).isEqualTo("1");
    }

    private static void assertUnavailable(Site site, String options, String cause) {
        replaceRules(site, "host all all all ldap " + options);
        assertThat(site.login().user(USER).password(PASSWORD).refusal().sqlState())
                .isEqualTo("08006");
        site.pgring().awaitLog(cause);
    }
}
