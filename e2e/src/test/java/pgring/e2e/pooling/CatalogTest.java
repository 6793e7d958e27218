package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventuallyEquals;

import java.util.List;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.Postgres;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** What pgring learns from the catalog, where no client's SQL shows it. */
class CatalogTest {
    private static final String TENANT = "select coalesce(current_setting('app.tenant', true), '')";

    @OnEachEngine
    void routineChangedElsewhereIsLearnedAndReachesNobodyMeanwhile(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql("create function enter() returns text language sql as $$ select '' $$");
        WireClient caller = site.connect();
        WireClient other = site.connect();
        caller.value("select enter()");

        site.database()
                .sql(
                        "create or replace function enter() returns text language sql as $$ select set_config('app.tenant', '1', false) $$");
        caller.value("select enter()");

        eventuallyEquals("1", () -> {
            caller.value("select enter()");
            assertThat(other.value(TENANT)).isEmpty();
            return caller.value(TENANT);
        });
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
    void whatWasKnownToPinStillDoesOnceTheCatalogCannotBeRead(Rig rig) {
        Site site = rig.site("pool_size=2");
        site.database().sql("create function sow() returns void language sql as 'select setseed(0.5)'");
        WireClient client = rig.connect(site.addUser(Shared.role(), "", ""));
        client.value("select 1");
        site.database().sql("revoke select on pg_rewrite from public");
        try {
            // DDL has the catalog read again at once.
            client.value("create view renewed as select 1");
            client.value("select sow()");
            assertThat(site.show("PINNING"))
                    .extracting(row -> row.get("reason"))
                    .containsExactly("backend_state");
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

    @OnEachEngine
    void whatAWriteLeavesReachesNobodyHoweverStaleTheKnowledge(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql("""
                create function stamp() returns trigger language plpgsql as $$ begin return new; end $$;
                create trigger stamp before insert on t for each row execute function stamp()""");
        WireClient writer = rig.connect(site.login().parameter("work_mem", "5MB"));
        WireClient other = rig.connect(site.login().parameter("work_mem", "5MB"));
        for (int i = 0; i < 3; i++) {
            writer.value("insert into t values (" + (100 + i) + ")");
            other.value("select 1");
        }
        site.database().sql("""
                create or replace function stamp() returns trigger language plpgsql as $$ begin
                  set app.tenant = 7; set work_mem = '9MB'; create temp table if not exists scratch(a int);
                  perform pg_advisory_lock(1); execute 'prepare left_behind as select 1'; set role visitor; return new;
                end $$""");
        writer.value("insert into t values (200)");
        writer.close();

        assertThat(
                        other.value(
                                "select concat_ws(' ', current_user, current_setting('work_mem'), nullif(current_setting('app.tenant', true), ''),"
                                        + " to_regclass('scratch'), (select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()))"))
                .isEqualTo("postgres 5MB 0");
        assertThat(other.query("execute left_behind").sqlState()).isEqualTo("26000");
    }

    @OnEachEngine
    void routineMadeElsewhereIsLookedUpAtItsFirstCall(Rig rig) {
        Site site = rig.site("pool_size=1");
        WireClient caller = site.connect();
        assertThat(caller.query("select enter()").sqlState()).isEqualTo("42883");
        site.database()
                .sql(
                        "create function enter() returns text language sql as $$ select set_config('app.tenant', '1', false) $$");
        caller.value("select enter()");

        assertThat(site.connect().value(TENANT)).isEmpty();
        assertThat(caller.value(TENANT)).isEqualTo("1");
        assertThat(site.show("ROUTINES"))
                .singleElement()
                .satisfies(
                        row -> assertThat(row).containsEntry("name", "enter").containsEntry("settings", "app.tenant"));
    }

    @OnEachEngine
    void clientsThatTakeTurnsDoNotBurnThroughACachedSequence(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql("create table orders(id int generated always as identity (cache 1000))");
        List<WireClient> clients = site.connect(2);
        for (int i = 0; i < 40; i++) {
            clients.get(i % 2).value("insert into orders default values");
        }

        assertThat(site.database().sql("select max(id) from orders")).isEqualTo("40");
        assertThat(clients.getFirst().query("select lastval()").sqlState()).isEqualTo("55000");
    }

    @OnEachEngine
    void roleWithoutSetConfigOrPgSettingsKeepsItsSession(Rig rig) {
        Site site = rig.ownSite(rig.own(Postgres.builder().start()), Profile.SPREAD, "pool_size=1");
        site.database().sql("create user web");
        Login login = site.addUser("web", "", "").parameter("search_path", "\"$user\", \"A b\", public");
        site.database()
                .sql(
                        "create sequence n; grant all on n to public; revoke execute on function set_config, pg_advisory_unlock_all from public");
        WireClient a = rig.connect(login);
        WireClient b = rig.connect(login);
        a.value("set app.tenant = 'it''s é'; select nextval('n')");
        assertThat(b.value(TENANT)).isEmpty();
        assertThat(a.value("select current_setting('app.tenant') || current_setting('search_path')"))
                .isEqualTo("it's é\"$user\", \"A b\", public");

        site.database().sql("revoke select on pg_settings from public");
        a.value("set work_mem = '7MB'");
        assertThat(a.value("show work_mem")).isEqualTo("7MB");
        a.close();
        assertThat(b.value("show work_mem")).isEqualTo("4MB");
    }

    @OnEachEngine
    void settingSurvivesATurkishCollation(Rig rig) {
        Postgres postgres = rig.own(Postgres.builder().version(18).start());
        postgres.sql("create database turkish template template0 locale_provider icu icu_locale 'tr-TR'");
        Site site = rig.ownSite(postgres, Profile.SPREAD, "pool_size=1 dbname=turkish");
        WireClient a = site.connect();
        a.value("set intervalstyle = iso_8601");

        assertThat(site.connect().value("select interval '1 day'")).isEqualTo("1 day");
        assertThat(a.value("select interval '1 day'")).isEqualTo("P1D");
    }

    @OnEachEngine
    void kindOfPinThatADatabaseRulesOutIsDiscardedWithAWarning(Rig rig) {
        Site site = rig.site("pool_size=1 never_pin=advisory_lock");
        assertThat(site.connect().query("select pg_advisory_lock(1)").toString())
                .contains("never_pin): advisory_lock");

        assertThat(site.connect()
                        .value("select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()"))
                .isEqualTo("0");
    }

    @OnEachEngine
    void clientThatKeepsInsertingGivesUpTheServerThatItKeptForItsLastId(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql("create table orders(id serial)");
        WireClient writer = site.connect();
        WireClient other = site.connect();
        writer.value("insert into orders default values; select lastval()");
        writer.value("select lastval()");
        writer.value("insert into orders default values");
        other.send(Frontend.query("select 7"));

        for (int inserts = 0; !other.hasInput(); inserts++) {
            assertThat(inserts).isLessThan(100_000);
            writer.value("insert into orders default values");
        }
        assertThat(other.ready().value()).isEqualTo("7");
    }

    @OnEachEngine
    void sessionUserThatAnUnknownTriggerSetReachesNobody(Rig rig) {
        Site site = rig.site("pool_size=1");
        WireClient writer = site.connect();
        WireClient other = site.connect();
        for (int i = 0; i < 3; i++) {
            writer.value("insert into t values (" + (100 + i) + ")");
            other.value("select 1");
        }
        site.database().sql("""
                create function stamp() returns trigger language plpgsql as 'begin set session authorization visitor; return new; end';
                create trigger stamp after insert on t for each row execute function stamp()""");
        // The local value hides the change from what the server reports.
        writer.value("begin; insert into t values (200); commit; begin; set local session authorization postgres");
        writer.close();

        assertThat(other.value("select session_user")).isEqualTo("postgres");
    }

    /** Later versions treat a batch as a transaction block. */
    @OnEachEngine
    void ownQueriesWriteNoWarningToTheOldestServersLog(Rig rig) {
        Postgres oldest = Postgres.builder().version(14).start();
        WireClient client = rig.ownSite(oldest, Profile.SPREAD, "pool_size=1").connect();
        client.value("create view v as select 1");
        client.value("set work_mem = '5MB'");

        assertThat(client.value("show work_mem")).isEqualTo("5MB");
        assertThat(oldest.log()).doesNotContain("WARNING");
    }
}
