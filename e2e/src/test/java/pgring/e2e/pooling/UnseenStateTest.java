package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.sync;

import java.util.List;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.WireClient;

/** Dynamic SQL and C can leave state that no text names. It must stay with its client, and reach no other. */
class UnseenStateTest {
    private static final List<String> MODES = List.of("transaction", "session");
    private static final String BACKEND = "select pg_backend_pid()";

    private static final String DYNAMIC = """
            create function compute(part text, out v text) language plpgsql as $$
              begin execute 'select ' || part || ' from generate_series(1, 1)' into v; end $$;
            create function dispatch(name text, argument text, out v text) language plpgsql as $$
              begin execute format('select %I(%L)', name, argument) into v; end $$;
            create function fill(name text) returns void language plpgsql as $$
              begin execute format('insert into %I values (%L)', name, 'row'); end $$;
            create table plain(v text);""";

    private static final String NOTE = """
            create extension if not exists pltcl;
            create function note(text) returns text language pltcl stable as 'lappend ::seen $1';""";

    private static final String TRIGGER = """
            create table watched(v text);
            create function watch() returns trigger language plpgsql as 'begin perform note(new.v); return new; end';
            create trigger watch before insert on watched for each row execute function watch()""";

    @OnEachEngine
    void stateFromAFragmentStaysWithItsClient(Rig rig) {
        for (String mode : MODES) {
            Site site = rig.site("pool_size=1 pool_mode=" + mode);
            site.database().sql(DYNAMIC + NOTE);
            try (WireClient first = site.connect()) {
                first.value("select compute($$note('first')$$)");
                assertThat(first.value("select compute($$note('again')$$)")).isEqualTo("first again");
            }
            assertThat(site.connect().value("select note('second')")).as(mode).isEqualTo("second");
        }
    }

    @OnEachEngine
    void soDoesStateFromAComputedTablesTrigger(Rig rig) {
        Site site = rig.site("pool_size=2");
        site.database().sql(DYNAMIC + NOTE + TRIGGER);
        WireClient first = site.connect();
        first.value("select fill('watched')");
        assertThat(site.connect().value("select note('second')")).isEqualTo("second");
        assertThat(first.value("select note('again')")).isEqualTo("row again");
    }

    @OnEachEngine
    void soDoesStateFromARoutineThatIsNewOrInAnotherLanguage(Rig rig) {
        Site site = rig.site("pool_size=3");
        site.database().sql(NOTE + """
                create function relay(text) returns text language pltcl stable as 'spi_exec "select $1 as v"; return $v'""");
        List<String> calls = List.of(
                "select relay($$note('first')$$)", "begin; " + DYNAMIC + "select compute($$note('first')$$); commit");
        for (String call : calls) {
            try (WireClient first = site.connect();
                    WireClient second = site.connect()) {
                first.value(call);
                assertThat(second.value("select note('second')")).isEqualTo("second");
                assertThat(first.value("select note('again')")).isEqualTo("first again");
            }
        }
    }

    @OnEachEngine
    void neitherAMentionNorAKnownLibraryNorABuiltUpdatePins(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database()
                .sql(DYNAMIC + NOTE + "create extension if not exists pg_trgm; alter table plain add compute int");
        site.database().sql("insert into plain values ('row')");
        for (String sql : List.of(
                "select compute from plain",
                "grant execute on function compute(text) to public",
                "select set_limit(0.4)",
                "select compute('1'), compute(quote_literal(v)) from plain",
                """
                do $$ declare r record; begin
                  for r in select c.table_name, c.column_name, p.v from information_schema.columns c, plain p
                      where table_name = 'plain' and column_name = 'v' loop
                    execute 'update ' || r.table_name || ' set ' || r.column_name || ' = ' || quote_literal(r.v);
                  end loop; end $$""")) {
            site.connect().value(sql);
            try (WireClient second = site.connect()) {
                assertThat(second.value("select note('second')")).as(sql).isEqualTo("second");
            }
        }
    }

    @OnEachEngine
    void serverIsSharedWhereNoSuchRoutineIsInReach(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql(DYNAMIC + NOTE);
        WireClient client = site.connect();
        String server = client.value(BACKEND);
        client.value("select fill('plain')");
        assertThat(site.connect().value(BACKEND)).isEqualTo(server);

        client.value("drop function note");
        client.value("create function run(sql text) returns void language plpgsql as 'begin execute sql; end'");
        server = client.value(BACKEND);
        client.value("select compute('1')");
        assertThat(site.connect().value(BACKEND)).isEqualTo(server);
    }

    @OnEachEngine
    void whatAGivenExpressionSetsStaysWithItsClient(Rig rig) {
        Site site = rig.site("pool_size=2");
        site.database().sql("""
                create function evaluate(part text, out v text) language plpgsql as $$
                  begin execute 'select ' || part into v; end $$""");
        WireClient client = site.connect();
        client.batch(extended("select evaluate($1)", "set_config('app.unheard', 'mine', false)"))
                .orThrow();
        assertThat(site.connect().value("select current_setting('app.unheard', true) is null"))
                .isEqualTo("t");
        assertThat(client.value("show app.unheard")).isEqualTo("mine");
    }

    @OnEachEngine
    void whatAnyUnseenPartSetsStaysWithItsClient(Rig rig) {
        Site site = rig.site("pool_size=2 user=" + Shared.role());
        String state = "concat(setseed(0.5), set_config($$app.unheard$$, $$mine$$, false))";
        site.database().sql(DYNAMIC + """
                create table rules as select '%1$s'::text as part;
                create function by_rule(out v text) language plpgsql as $b$ begin select part into v from rules;
                  execute 'select ' || v || ' from generate_series(1, 1)' into v; end $b$;
                create function relay(n int, out v text, part text) language plpgsql as 'begin v := compute(part); end';
                create function preset(part text default '%1$s') returns text language plpgsql
                  as 'begin return compute(part); end';
                create function shifted(out n int, part text) language sql as 'select length(compute($1))';
                create function hidden(part text) returns text language sql as 'select compute(part) from rules';
                create function atomic(part text) returns text return compute(part);
                create function listed() returns table(v text) language plpgsql as $b$
                  begin for v in select part from rules loop execute 'select ' || v; end loop; end $b$;
                create table tested(v text);
                create function pass() returns trigger language plpgsql as 'begin return new; end';
                create trigger pass before insert on tested for each row when (compute(new.v) = '') execute function pass();
                create view front as select compute(part) from rules;
                create table sink(v text);
                create function obey() returns trigger language plpgsql as $b$
                  begin execute 'select ' || tg_argv[0]; return new; end $b$;
                create trigger obey before insert on sink for each row execute function obey('%1$s');
                grant all on rules, front, sink, tested to public;
                select setseed(0.5)""".formatted(state));
        String seeded = site.database().sql("select random()");
        String look = "select random() || ' ' || coalesce(current_setting('app.un' || 'heard', true), '')";
        for (byte[] call : List.of(
                query("select compute('" + state + "')"),
                concat(extended("select compute($1)", state), sync()),
                concat(extended("select relay($1, $2)", "1", state), sync()),
                query("execute s('" + state + "')"),
                query("select compute(part) from rules"),
                query("select by_rule()"),
                query("select preset()"),
                query("select listed()"),
                query("insert into tested table rules"),
                query("select shifted('" + state + "')"),
                query("select hidden('1')"),
                query("select atomic('" + state + "')"),
                query("table front"),
                query("insert into sink values ('row')"),
                query("do $b$ begin execute 'select ' || (select part from rules); end $b$"))) {
            try (WireClient first = site.connect();
                    WireClient second = site.connect()) {
                first.batch(parse("s", "select compute($1)")).orThrow();
                first.send(call).ready().orThrow();
                assertThat(second.value(look)).doesNotStartWith(seeded).endsWith(" ");
                assertThat(first.value(look)).isEqualTo(seeded + " mine");
            }
        }
    }

    @OnEachEngine
    void routineThatSplicesAndComesToKeepStatePinsAtOnce(Rig rig) {
        Site site = rig.site("pool_size=2");
        site.database().sql(DYNAMIC + "select setseed(0.5)");
        String seeded = site.database().sql("select random()");
        WireClient first = site.connect();
        first.value("select compute('1')");
        first.value("""
                create or replace function compute(part text, out v text) language plpgsql as $$
                  begin perform setseed(0.5); execute 'select ' || part into v; end $$; select compute('1')""");

        assertThat(site.connect().value("select random()")).isNotEqualTo(seeded);
        assertThat(first.value("select random()")).isEqualTo(seeded);
    }

    @OnEachEngine
    void libraryThatAnUnseenPartLoadsReachesNobody(Rig rig) {
        for (String mode : MODES) {
            Site site = rig.site("pool_size=1 pool_mode=" + mode);
            site.database().sql("create table jobs as select $$load 'auto_explain'$$ as sql");
            String isLoaded = "select count(*) from pg_settings where name = 'auto_explain.log_analyze'";
            try (WireClient first = site.connect()) {
                first.value("do $$ begin execute 'select 1; ' || (select sql from jobs); end $$");
                assertThat(first.value(isLoaded)).isEqualTo("1");
            }
            assertThat(site.connect().value(isLoaded)).isEqualTo("0");
        }
    }

    @OnEachEngine
    void namesAndNumbersInDynamicSqlPinNobody(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.connect().value("""
                create table orders(id int); create table history(id int);
                create function keep() returns trigger language plpgsql as $$
                  begin execute 'insert into ' || tg_argv[0] || ' select $1.*' using new; return new; end $$;
                create trigger keep after insert on orders for each row execute function keep('public.history');
                create function search(term text, sort varchar default 'id', n int default 5) returns setof orders language plpgsql as $$
                  declare sql text := 'select * from orders where id::text <> $1';
                  begin return query execute sql || ' order by ' || sort || ' limit ' || n using term; end $$;
                create function by_id() returns bigint return (select count(*) from search('', 'id'));
                grant execute on function search(text, varchar, int) to public; insert into history values (0)""");
        WireClient client = site.connect();
        String server = client.value(BACKEND);
        client.value("insert into orders values (1); select by_id()");
        client.value("select search(version(), 'abs(id) desc', id) from orders");
        client.batch(extended("select search($1, $2, $3)", "set x; f()", "id", "5"))
                .orThrow();
        assertThat(site.connect().value(BACKEND)).isEqualTo(server);

        client.value("""
                create or replace trigger keep after insert on orders for each row
                  execute function keep('history values (1); set app.unheard = 1; insert into history')""");
        client.value("insert into orders values (2)");
        assertThat(site.pools("sv_active")).isOne();
        assertThat(client.value("show app.unheard")).isEqualTo("1");
    }

    @OnEachEngine
    void unknownSqlPinsUntilItsRoutineIsVouchedFor(Rig rig) {
        Site site = rig.ownSite(Profile.SPREAD, "pool_size=2");
        site.database().sql("""
                create function echo() returns trigger language plpgsql as $$
                  begin execute 'select ' || new.a; return new; end $$;
                create table source(a int);
                create trigger echo before insert on source for each row execute function echo()""");
        String write = "insert into source values (1)";
        try (WireClient client = site.connect()) {
            client.value(write);
            assertThat(site.pools("sv_active")).isOne();
        }

        site.pgring().reload(files -> files.set("stateless_routines", "other, echo"));
        site.connect().value(write);
        eventuallyEquals(0, () -> site.pools("sv_active"));
    }

    @OnEachEngine
    void seedByAComputedNameReachesNobody(Rig rig) {
        String visitor = Shared.role();
        for (String settings : List.of("", "pool_mode=session", "session_isolation=strict")) {
            Site site = rig.site("pool_size=1 user=" + visitor + " " + settings);
            site.database().sql(DYNAMIC + """
                    create extension if not exists pltcl;
                    create function sow() returns void language pltcl as 'spi_exec {set seed = 0.5}';
                    select setseed(0.5)""");
            String seeded = site.database().sql("select random()");
            for (byte[] call : List.of(
                    query("select set_config(n, '0.5', false) from (values ('seed')) v(n)"),
                    concat(extended("select set_config(lower($1), '0.5', true)", "seed"), sync()),
                    query("select sow()"),
                    query("do $$ begin execute format('select (0.5).%I', reverse('deestes')); end $$"),
                    query("do $$ begin execute format('set local %I = 0.5', reverse('dees')); end $$"))) {
                String server;
                try (WireClient first = site.connect()) {
                    server = first.value(BACKEND);
                    first.send(call).ready().orThrow();
                }
                try (WireClient second = site.connect()) {
                    assertThat(second.value("select random()")).as(settings).isNotEqualTo(seeded);
                    assertThat(second.value(BACKEND)).as(settings).isEqualTo(server);
                }
            }
        }
    }

    @OnEachEngine
    void stateThatRearrangedStringsMakeStaysWithItsClient(Rig rig) {
        for (String sql : List.of(
                "replace('select setsXeed(0.5)', 'X', '')",
                "'select 1 as \"' || 'a' || '\", setseed(0.5) as \"' || 'b\"'",
                "'update t set a = 1; ' || (select 'select setseed(' || max(a) || '.5)' from t)")) {
            Site site = rig.site("pool_size=2");
            site.database().sql("insert into t values (0); select setseed(0.5)");
            String seeded = site.database().sql("select random()");
            WireClient client = site.connect();
            client.value("do $$ begin execute " + sql + "; end $$");

            assertThat(site.connect().value("select random()")).as(sql).isNotEqualTo(seeded);
            assertThat(client.value("select random()")).as(sql).isEqualTo(seeded);
        }
    }

    @OnEachEngine
    void computedSettingBehindAComputedTableStaysWithItsClient(Rig rig) {
        Site site = rig.site("pool_size=2");
        site.database().sql("""
                create table wish(name text);
                create function fulfil() returns trigger language plpgsql as $$
                  begin perform set_config(new.name, 'on', false); return new; end $$;
                create trigger fulfil before insert on wish for each row execute function fulfil()""");
        WireClient client = site.connect();
        client.value("do $$ begin execute format('insert into %I values (%L)', reverse('hsiw'), 'app.wish'); end $$");

        assertThat(site.connect().value("select current_setting('app.wish', true) = 'on' is true"))
                .isEqualTo("f");
        assertThat(client.value("show app.wish")).isEqualTo("on");
    }

    @OnEachEngine
    void originOrSlotByAComputedNameStaysWithItsClient(Rig rig) {
        for (String mode : MODES) {
            Site site = rig.site("pool_size=2 pool_mode=" + mode);
            String name = Shared.uniqueName("unseen");
            site.database().sql(DYNAMIC + "select pg_replication_origin_create('" + name + "')");
            String holds = """
                    select pg_replication_origin_session_is_setup()
                      or exists (select from pg_replication_slots where active_pid = pg_backend_pid())""";
            for (String call : List.of(
                    "select dispatch('pg_replication_origin_session_setup', '%s')",
                    "select compute($$pg_create_physical_replication_slot('%s', false, true)$$)")) {
                String pid;
                try (WireClient first = site.connect();
                        WireClient second = site.connect()) {
                    first.value(call.formatted(name));
                    assertThat(second.value(holds)).as(call).isEqualTo("f");
                    assertThat(first.value(holds)).as(call).isEqualTo("t");
                    pid = first.value(BACKEND);
                }
                eventuallyEquals(0, () -> site.database().backends("pid = " + pid));
            }
            String server;
            try (WireClient giving = site.connect()) {
                server = giving.value("begin; " + BACKEND);
                giving.value("select dispatch('pg_replication_origin_session_setup', '" + name
                        + "'); set role visitor; commit");
            }
            eventuallyEquals(0, () -> site.database().backends("pid = " + server));
            site.database().sql("select pg_replication_origin_drop('" + name + "')");
        }
    }

    @OnEachEngine
    void unknownLibraryPinsUntilItIsVouchedFor(Rig rig) {
        Site site = rig.ownSite(Profile.SPREAD, "pool_size=2");
        site.database()
                .sql(
                        "create function apart(point, point) returns float8 language c as 'earthdistance', 'geo_distance'");
        String call = "select apart('(0,0)', '(1,1)')";
        try (WireClient client = site.connect()) {
            client.value(call);
            assertThat(site.pools("sv_active")).isOne();
        }
        site.pgring().awaitLog("the C library earthdistance may keep values");

        site.pgring().reload(files -> files.set("stateless_libraries", "other, earthdistance"));
        site.connect().value(call);
        eventuallyEquals(0, () -> site.pools("sv_active"));
    }
}
