package pgring.e2e.identity;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.identity.Identities.withRules;
import static pgring.e2e.rig.Checks.eventually;

import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.Secrets;

/** Logins that PostgreSQL itself judges. */
class PassthroughTest {
    private static final Profile PROFILE =
            withRules("host all all all passthrough", "").with("auth_cache_ttl", 0);

    @OnEachEngine
    void theServersCurrentPasswordIsTheOnlyOne(Rig rig) {
        String user = Shared.role("scram", _ -> Secrets.scram("first"));
        Site site = rig.site(PROFILE, "max_db_connections=1");
        Login login = site.login().user(user);
        assertThat(rig.connect(login.password("first")).value("select current_user"))
                .isEqualTo(user);

        Shared.POSTGRES.sql("alter role " + user + " password 'second'");
        assertThat(login.password("first").refusal())
                .hasToString("E FATAL 28P01 password authentication failed for user \"" + user + "\"");
        assertThat(rig.connect(login.password("second")).value("select current_user"))
                .isEqualTo(user);
        assertThat(login.user("stranger").refusal().sqlState()).isEqualTo("28P01");
    }

    @OnEachEngine
    void aServerThatAsksForNoPasswordVouchesForNobody(Rig rig) {
        Site site = rig.site(PROFILE, "");
        assertThat(site.login().user(Shared.role()).refusal().sqlState()).isEqualTo("28P01");
        site.pgring().awaitLog("the server asked for no password");
    }

    @OnEachEngine
    void madeUpNamesLeaveNoPoolBehind(Rig rig) {
        Site site = rig.site(PROFILE, "min_pool_size=1");
        assertThat(site.login().user("madeup").refusal().sqlState()).isEqualTo("28P01");
        eventually(() -> assertThat(site.show("POOLS")).isEmpty());
    }

    @OnEachEngine
    void aForcedUsersPasswordIsNotTheClients(Rig rig) {
        String user = Shared.role("scram", _ -> Secrets.scram("own"));
        String forced = Shared.role("scram", _ -> Secrets.scram("shared"));
        Login login =
                rig.site(PROFILE, "user=" + forced + " password=shared").login().user(user);
        assertThat(rig.connect(login.password("own")).value("select current_user"))
                .isEqualTo(forced);
        assertThat(login.password("shared").refusal().sqlState()).isEqualTo("28P01");
    }
}
