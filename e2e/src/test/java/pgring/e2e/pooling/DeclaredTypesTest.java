package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.functionCall;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import java.util.List;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.WireClient;

/** A backend keeps the types that a PL/pgSQL routine's declarations first found. They must not reach a client that would find others. */
class DeclaredTypesTest {
    private static final String TENANTS = """
            create table public.item(price numeric(9, 0)); create type public.mood as enum ('sad');
            create schema other; create table other.item(price numeric(9, 2)); create type other.mood as enum ('glad');
            set check_function_bodies = off;
            create function price() returns text language plpgsql as $$ declare p item.price%type := 1.25; begin return p; end $$;
            create function row_price() returns text language plpgsql as $$
              declare r item%rowtype; begin r.price := 1.25; return r.price; end $$;
            create function moods() returns text language plpgsql as $$ declare m mood; begin return enum_range(m); end $$;
            create view priced as select price()""";

    private static final String ONE_TABLE = """
            create table item(price numeric(9, 0));
            create function price() returns text language plpgsql as $$ declare p item.price%type := 1.25; begin return p; end $$""";

    private static final String ALL = "select concat_ws(' ', price(), row_price(), moods())";

    @OnEachEngine
    void eachTenantGetsItsOwnSchemasTypes(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql(TENANTS);
        WireClient whole = rig.connect(site.login().parameter("search_path", "public"));
        WireClient cents = site.connect();
        cents.value("set search_path = other, public");
        for (int i = 0; i < 2; i++) {
            assertThat(whole.value(ALL)).isEqualTo("1 1 {sad}");
            assertThat(cents.batch(extended(ALL)).value()).isEqualTo("1.25 1.25 {glad}");
            assertThat(whole.value("table priced")).isEqualTo("1");
            assertThat(cents.value("table priced")).isEqualTo("1.25");
        }
        assertThat(cents.value("select pg_backend_pid()")).isEqualTo(cents.value("select pg_backend_pid()"));
    }

    @OnEachEngine
    void soDoesEachSession(Rig rig) {
        Site site = rig.site("pool_size=1 pool_mode=session");
        site.database().sql(TENANTS);
        for (String tenant : List.of("public", "other", "public")) {
            try (WireClient client = site.connect()) {
                client.value("select 1");
                client.value("set search_path = " + tenant + ", public");
                assertThat(client.value("select price()")).isEqualTo(tenant.equals("public") ? "1" : "1.25");
            }
        }
    }

    @OnEachEngine
    void pathThatChangesInTheMidstOfATransactionIsRefusedOnce(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql(TENANTS);
        WireClient whole = rig.connect(site.login().parameter("search_path", "public"));
        assertThat(whole.value(ALL)).isEqualTo("1 1 {sad}");
        for (String outcome : List.of("0A000", "", "")) {
            whole.value("begin; select 1");
            whole.value("set local search_path = other, public");
            assertThat(whole.query(ALL).sqlState()).isEqualTo(outcome);
            whole.value("rollback");
            assertThat(whole.value(ALL)).isEqualTo("1 1 {sad}");
        }
    }

    @OnEachEngine
    void transactionThatBeginsWithItsPathIsNeverRefused(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql(TENANTS);
        WireClient client = site.connect();
        for (int i = 0; i < 2; i++) {
            assertThat(client.value(ALL)).isEqualTo("1 1 {sad}");
            client.value("begin");
            client.value("set local search_path = other, public");
            assertThat(client.value(ALL)).isEqualTo("1.25 1.25 {glad}");
            client.value("commit");
        }
    }

    @OnEachEngine
    void changedColumnCountsAtOnceThroughPgringAndSoonWithoutIt(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql("""
                create table item(price numeric(9, 0));
                create function price() returns text language plpgsql as $$
                  declare p public.item.price%type := 1.25; begin return p; end $$""");
        assertThat(site.connect().value("select price()")).isEqualTo("1");
        site.connect().value("alter table item alter price type numeric(9, 1)");
        assertThat(site.connect().value("select price()")).isEqualTo("1.3");

        site.database().sql("alter table item alter price type numeric(9, 2)");
        WireClient client = site.connect();
        eventuallyEquals("1.25", () -> client.value("select price()"));
    }

    @OnEachEngine
    void tenantsShareABackendUntilTheirTablesDiffer(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql(TENANTS + "; alter table other.item alter price type numeric(9, 0)");
        WireClient whole = rig.connect(site.login().parameter("search_path", "public"));
        WireClient cents = rig.connect(site.login().parameter("search_path", "other, public"));
        whole.value("""
                create function same(n int) returns int language plpgsql as $$
                  <<here>> declare a same.n%type; b here.a%type := n; begin return b; end $$""");
        String sql = "select concat_ws(' ', price(), row_price(), same(1), pg_backend_pid())";
        assertThat(whole.value(sql)).isEqualTo(cents.value(sql));

        cents.value("alter table item alter price type numeric(9, 2)");
        assertThat(cents.value(sql)).startsWith("1.25 1.25 ");
        assertThat(whole.value(sql)).startsWith("1 1 ");
    }

    @OnEachEngine
    void replacedOrTemporaryTableLeavesNoTypeBehind(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql("""
                create table item(price numeric(9, 0)); set check_function_bodies = off;
                create function row_price() returns text language plpgsql as $$
                  declare r item%rowtype; begin r.price := 1.25; return r; end $$;
                create function scratch_price() returns text language plpgsql as $$
                  declare p scratch.price%type := 1.25; begin return p; end $$""");
        assertThat(site.connect().value("select row_price()")).isEqualTo("(1)");
        site.connect().value("drop table item; create table item(price numeric(9, 2))");
        assertThat(site.connect().value("select row_price()")).isEqualTo("(1.25)");

        for (int scale : List.of(0, 2)) {
            try (WireClient client = site.connect()) {
                client.value("create temp table scratch(price numeric(9, " + scale + "))");
                assertThat(client.value("select scratch_price()")).isEqualTo(scale == 0 ? "1" : "1.25");
            }
        }
    }

    @OnEachEngine
    void rowTypesWithTheSameColumnsDifferOnceARoutineTakesOne(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql("""
                create schema other; create table other.t(a int);
                create function owner_of(public.t) returns text return 'public';
                create function owner_of(other.t) returns text return 'other';
                create function owner() returns text language plpgsql as $$ declare r t%rowtype; begin return owner_of(r); end $$""");

        assertThat(site.connect().value("select owner()")).isEqualTo("public");
        assertThat(rig.connect(site.login().parameter("search_path", "other, public"))
                        .value("select owner()"))
                .isEqualTo("other");
    }

    @OnEachEngine
    void callThatNoTextShowsCountsToo(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql(TENANTS + """
                ; create function compute(out v text) language plpgsql as $$
                  begin execute format('select * from %I', reverse('secirp')) into v; end $$;
                create view prices as select price()""");
        WireClient whole = site.connect();
        WireClient cents = site.connect();
        cents.value("set search_path = other, public");
        int oid = Integer.parseInt(whole.value("select 'price'::regproc::oid"));
        for (byte[] call : List.of(query("select compute()"), functionCall(oid))) {
            whole.send(call).ready().orThrow();
            assertThat(cents.value("select price()")).isEqualTo("1.25");
            assertThat(whole.value("select compute()")).isEqualTo("1");
            cents.send(call).ready().orThrow();
            assertThat(whole.value("select price()")).isEqualTo("1");
        }
    }

    @OnEachEngine
    void soDoesAChangeOfThePathInABoundValue(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql(TENANTS + """
                ; create function run(sql text, out v text) language plpgsql as 'begin execute sql into v; end'""");
        assertThat(site.connect().value("select price()")).isEqualTo("1");

        assertThat(site.connect()
                        .batch(extended("select run($1)", "set search_path = other, public; select price()"))
                        .value())
                .isEqualTo("1.25");
    }

    @OnEachEngine
    void soDoesASessionsPreparedStatement(Rig rig) {
        Site site = rig.site("pool_size=1 pool_mode=session");
        site.database().sql(TENANTS);
        for (String tenant : List.of("public", "other")) {
            try (WireClient client = site.connect()) {
                client.value("set search_path = " + tenant + ", public");
                client.batch(parse("s", "select price()")).orThrow();
                assertThat(client.batch(run("s")).value()).isEqualTo(tenant.equals("public") ? "1" : "1.25");
            }
        }
    }

    @OnEachEngine
    void pathThatChangesUnderACursorIsRefused(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql(TENANTS);
        assertThat(site.connect().value("select price()")).isEqualTo("1");
        WireClient client = site.connect();
        client.value("begin; declare c cursor for select price()");
        assertThat(client.query("set local search_path = other, public").sqlState())
                .isEqualTo("0A000");
        client.value("rollback");
        client.value("begin; declare c cursor for select price()");
        client.value("set local search_path = other, public");
        assertThat(client.value("fetch c")).isEqualTo("1.25");
    }

    @OnEachEngine
    void soIsAFetchAfterAFastPathCallHasChangedIt(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql(TENANTS);
        int setConfig = Integer.parseInt(site.database().sql("select 'set_config'::regproc::oid"));
        assertThat(site.connect().value("select price()")).isEqualTo("1");
        WireClient client = site.connect();
        client.value("begin; declare c cursor for select price()");
        client.send(functionCall(setConfig, "search_path", "other, public", "true"))
                .ready()
                .orThrow();

        assertThat(client.query("fetch c").sqlState()).isEqualTo("0A000");
    }

    @OnEachEngine
    void soIsOneThatChangesBeforeADeferredTrigger(Rig rig) {
        for (byte[] change : List.of(
                query("set local search_path = other, public"),
                concat(extended("select set_config($1, $2, true)", "search_path", "other, public"), sync()))) {
            Site site = rig.site("pool_size=1");
            site.database().sql(TENANTS + """
                    ; create table prices(p text);
                    create function record_price() returns trigger language plpgsql as $$
                      begin insert into public.prices values (price()); return new; end $$;
                    create constraint trigger later after insert on t initially deferred
                      for each row execute function record_price()""");
            assertThat(site.connect().value("select price()")).isEqualTo("1");
            WireClient client = site.connect();
            for (String outcome : List.of("0A000", "")) {
                client.value("begin; insert into t values (1)");
                client.batch(extended("select set_config($1, $2, true)", "app.tenant", "1"))
                        .orThrow();
                assertThat(client.send(change).ready().sqlState()).isEqualTo(outcome);
                client.value("commit");
            }
            assertThat(client.value("select string_agg(p, ' ') from prices")).isEqualTo("1.25");
        }
    }

    @OnEachEngine
    void overloadIsNoCopyOfARoutine(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql(TENANTS + """
                ; create function price(n int) returns text language plpgsql as $$ declare p item.price%type := n; begin return p; end $$""");
        assertThat(site.connect().value("select price()")).isEqualTo("1");
        assertThat(rig.connect(site.login().parameter("search_path", "other, public"))
                        .value("select price()"))
                .isEqualTo("1.25");
    }

    @OnEachEngine
    void changeCountsBesideANewSchemaWhichAloneDoesNot(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql(ONE_TABLE);
        String sql = "select price() || ' ' || pg_backend_pid()";
        String before = site.connect().value(sql);
        site.connect().value("create schema a; create table a.item(price numeric(9, 0))");
        assertThat(site.connect().value(sql)).isEqualTo(before).startsWith("1 ");
        site.connect().value("""
                alter table item alter price type numeric(9, 2); alter table a.item alter price type numeric(9, 2);
                create schema b; create table b.item(price numeric(9, 2))""");
        assertThat(site.connect().value(sql)).startsWith("1.25 ");
    }

    @OnEachEngine
    void temporaryTableThatHidesATableLeavesNoTypeBehind(Rig rig) {
        String hide = "create temp table if not exists item(price numeric(9, 2)) on commit drop";
        for (String sql : List.of(hide, "select hide()")) {
            Site site = rig.site("pool_size=1");
            site.database()
                    .sql(ONE_TABLE + "; create function hide() returns void language plpgsql as 'begin " + hide
                            + "; end'");
            WireClient client = site.connect();
            client.value("begin; " + sql);
            assertThat(client.value("select price()")).isEqualTo("1.25");
            client.value("commit");
            assertThat(site.connect().value("select price()")).isEqualTo("1");
        }
    }
}
