package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventuallyEquals;

import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.Postgres;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** What pgring learns from the catalog, where no client's SQL shows it. */
class CatalogTest {
    private static final String TENANT = "select coalesce(current_setting('app.tenant', true), '')";

    @OnEachEngine
    void routineChangedElsewhereIsLearnedAndWhatItLeftMeanwhileIsRemoved(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql("create function enter() returns text language sql as $$ select '' $$");
        WireClient caller = site.connect();
        WireClient other = site.connect();
        caller.value("select enter()");

        site.database()
                .sql(
                        "create or replace function enter() returns text language sql as $$ select set_config('app.tenant', '1', false) $$");
        caller.value("select enter()");

        eventuallyEquals("", () -> other.value(TENANT));
        caller.value("select enter()");
        assertThat(other.value(TENANT)).isEmpty();
        assertThat(caller.value(TENANT)).isEqualTo("1");
    }

    @OnEachEngine
    void nothingIsTrustedWhereTheCatalogCannotBeRead(Rig rig) {
        Site site = rig.site("pool_size=2");
        site.database().sql("create function claim() returns bool language sql as 'select pg_try_advisory_lock(5)'");
        Login login = site.addUser(Shared.role(), "", "");
        site.database().sql("revoke select on pg_rewrite from public");
        try {
            assertThat(rig.connect(login).value("select claim()")).isEqualTo("t");
            assertThat(rig.connect(login).value("select claim()")).isEqualTo("f");
        } finally {
            site.database().sql("grant select on pg_rewrite to public");
        }
    }

    @OnEachEngine
    void whatALoginTriggerSetSurvivesEveryReset(Rig rig) {
        // Login triggers came with PostgreSQL 17.
        Postgres postgres = rig.own(Postgres.builder().version(18).start());
        Site site = rig.ownSite(postgres, Profile.SPREAD, "pool_size=1");
        site.database().sql("""
                create role limited;
                create function greet() returns event_trigger language plpgsql as $$ begin
                  set role limited; set app.tenant = 't7';
                end $$;
                create event trigger greet on login execute function greet()""");
        WireClient other = site.connect();
        for (String sql : new String[] {"set work_mem = '8MB'", "select pg_advisory_lock(1)"}) {
            try (WireClient client =
                    site.login().parameter("application_name", "first").connect()) {
                client.value(sql);
            }
            assertThat(
                            other.value(
                                    "select concat_ws(' ', current_user, current_setting('app.tenant'), current_setting('work_mem'), current_setting('application_name'))"))
                    .isEqualTo("limited t7 4MB ");
        }
    }
}
