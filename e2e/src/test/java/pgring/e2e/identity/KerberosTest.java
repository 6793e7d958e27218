package pgring.e2e.identity;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.identity.Identities.replaceRules;
import static pgring.e2e.identity.Identities.withRules;
import static pgring.e2e.rig.Checks.assertFatal;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.security.auth.Subject;
import javax.security.auth.callback.Callback;
import javax.security.auth.callback.NameCallback;
import javax.security.auth.callback.PasswordCallback;
import javax.security.auth.login.AppConfigurationEntry;
import javax.security.auth.login.Configuration;
import javax.security.auth.login.LoginContext;
import javax.security.auth.login.LoginException;
import org.ietf.jgss.GSSContext;
import org.ietf.jgss.GSSManager;
import org.ietf.jgss.GSSName;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.Io;
import pgring.testkit.Kdc;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.Login;

/** Logins with tickets of a real KDC. */
class KerberosTest {
    private static final String USER = Shared.role();
    private static final Kdc KDC = new Kdc(USER);

    @BeforeAll
    static void tellTheJdkOfTheRealm() {
        System.setProperty("java.security.krb5.conf", KDC.configuration().toString());
        Configuration.setConfiguration(new Configuration() {
            @Override
            public AppConfigurationEntry[] getAppConfigurationEntry(String name) {
                return new AppConfigurationEntry[] {
                    new AppConfigurationEntry(
                            "com.sun.security.auth.module.Krb5LoginModule",
                            AppConfigurationEntry.LoginModuleControlFlag.REQUIRED,
                            Map.of())
                };
            }
        });
    }

    @AfterAll
    static void stopKdc() {
        KDC.close();
    }

    @OnEachEngine
    void aTicketOpensOnlyTheRolesThatItsPrincipalMapsTo(Rig rig) {
        Site site = rig.ownSite(
                withRules("host all all all gss map=staff", "staff /^(.*)@EXAMPLE\\.NET$ \\1")
                        .with("krb_server_keyfile", KDC.keytab()),
                "");
        Map<String, String> environment = new HashMap<>(KDC.signIn(USER));
        environment.putAll(Map.of("PGHOST", "localhost", "PGHOSTADDR", Io.LOOPBACK));

        assertThat(psql(site, environment, USER)).isEqualTo(USER + "\n");
        assertThat(Jdbc.whoIs(site, USER, Kdc.PASSWORD)).isEqualTo(USER);
        assertThat(psql(site, environment, "visitor")).contains("GSSAPI authentication failed for user \"visitor\"");

        replaceRules(site, "host all all all gss include_realm=0 krb_realm=" + Kdc.REALM);
        assertThat(psql(site, environment, USER)).isEqualTo(USER + "\n");
        for (String options : List.of("", "include_realm=0 krb_realm=OTHER.NET")) {
            replaceRules(site, "host all all all gss " + options);
            assertThat(psql(site, environment, USER)).contains("GSSAPI authentication failed");
        }

        replaceRules(site, "host all all all gss map=staff");
        Login login = site.login().user(USER);
        byte[] ticket = Frontend.frame('p', Io.get(KerberosTest::token));
        assertThat(rig.open(login).send(login.startupMessage(), ticket).ready().error())
                .isEmpty();
        for (byte[] replayedOrForged : List.of(ticket, Frontend.saslResponse("no ticket"))) {
            assertFatal(rig.open(login).send(login.startupMessage(), replayedOrForged), "28000");
        }
    }

    private static byte[] token() throws LoginException {
        LoginContext user = new LoginContext("test", callbacks -> {
            for (Callback callback : callbacks) {
                if (callback instanceof NameCallback name) {
                    name.setName(USER);
                } else if (callback instanceof PasswordCallback password) {
                    password.setPassword(Kdc.PASSWORD.toCharArray());
                }
            }
        });
        user.login();
        return Subject.callAs(user.getSubject(), () -> {
            GSSManager manager = GSSManager.getInstance();
            GSSName service = manager.createName("postgres/localhost@" + Kdc.REALM, null);
            return manager.createContext(service, null, null, GSSContext.DEFAULT_LIFETIME)
                    .initSecContext(new byte[0], 0, 0);
        });
    }

    private static String psql(Site site, Map<String, String> environment, String user) {
        return site.tool(environment, "psql", "-U", user, "-XAtc", "select current_user")
                .await()
                .output();
    }
}
