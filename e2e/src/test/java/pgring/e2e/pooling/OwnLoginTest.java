package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.query;

import java.util.List;
import java.util.stream.IntStream;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.Reply;
import pgring.testkit.wire.WireClient;

/** A client whose code may reset a startup parameter gets a backend that was itself started with it. */
class OwnLoginTest {
    private static final String PEEK = """
            create function peek() returns text language plpgsql as $$ begin
                reset all; reset role;
                return concat_ws(' ', current_user, nullif(current_setting('app.x', true), ''));
            end $$""";

    private static final String FRAGMENT = """
            create function evaluate(part text) returns text language plpgsql as $$
              declare result text; begin execute 'select ' || part || ' from generate_series(1, 1)' into result; return result; end $$""";

    @OnEachEngine
    void routineFindsItsOwnClientsStartupValuesRightAfterItsReset(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql(PEEK);
        WireClient first = connect(rig, site, "-c app.x=first -c role=visitor");
        WireClient second = connect(rig, site, "-c app.x=second");
        WireClient plain = site.connect();
        for (int i = 0; i < 2; i++) {
            first.value("begin; set app.x = 'changed'; set role none");
            assertThat(first.value("select peek()")).isEqualTo("visitor first");
            first.value("commit");
            assertThat(second.batch(extended("select peek()")).value()).isEqualTo("postgres second");
            assertThat(plain.value("select peek()")).isEqualTo("postgres");
        }
        eventuallyEquals(1, () -> site.database().backends());
    }

    @OnEachEngine
    void sqlThatARoutineIsGivenResetsToTheStartupValuesInEitherMode(Rig rig) {
        for (String mode : List.of("transaction", "session")) {
            Site site = rig.site("pool_size=1 pool_mode=" + mode);
            site.database().sql("""
                    create function run(sql text) returns text language plpgsql as $$ begin execute sql;
                      return concat_ws(' ', current_user, current_setting('work_mem'), current_setting('app.x')); end $$""");
            WireClient client = connect(rig, site, "-c app.x=startup -c role=visitor -c work_mem=3MB");
            client.value("begin; set app.x = 'changed'; set work_mem = '5MB'; set role none");

            assertThat(client.batch(extended("select run($1)", "reset all; reset role"))
                            .value())
                    .isEqualTo("visitor 3MB startup");
        }
    }

    @OnEachEngine
    void nullThatARoutineComputesResetsToTheStartupValue(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql("create function put(n int) returns text return set_config('app.x', n::text, false)");
        WireClient client = connect(rig, site, "-c app.x=5");
        assertThat(client.value("begin; select put(6)")).isEqualTo("6");
        assertThat(client.value("select put(null)")).isEqualTo("5");
        client.value("commit");

        assertThat(site.connect().value("select put(null)")).isEmpty();
        assertThat(client.value("show app.x")).isEqualTo("5");
    }

    @OnEachEngine
    void clientsWithTheSameValuesShareABackendInEitherMode(Rig rig) {
        for (String mode : List.of("transaction", "session")) {
            Site site = rig.site("pool_size=1 pool_mode=" + mode);
            site.database().sql(PEEK);
            List<String> answers = IntStream.range(0, 3)
                    .mapToObj(i -> {
                        try (WireClient client = connect(rig, site, "-c app.x=same -c application_name=" + i)) {
                            return client.value("select peek() || ' ' || pg_backend_pid()");
                        }
                    })
                    .toList();
            assertThat(answers)
                    .containsOnly(answers.getFirst())
                    .first()
                    .asString()
                    .startsWith("postgres same ");
        }
    }

    @OnEachEngine
    void manyTenantsInAFullPoolAreAllServedWithinItsSize(Rig rig) {
        serveTenants(rig, rig.site("pool_size=2"));
        serveTenants(rig, rig.site("pool_size=2 max_route_in_flight=1"));
    }

    @OnEachEngine
    void poolGrowsRatherThanReopenOneServerForTenantsInTurn(Rig rig) {
        Site site = rig.site("pool_size=10");
        site.database().sql(PEEK);
        List<WireClient> tenants =
                List.of(connect(rig, site, "-c app.x=1"), connect(rig, site, "-c app.x=2"), site.connect());
        assertThat(IntStream.range(0, 150)
                        .mapToObj(i -> tenants.get(i % 3).value("select pg_backend_pid()"))
                        .distinct())
                .hasSizeLessThan(30);
    }

    @OnEachEngine
    void connectQueryRunsAsOnAnyOtherServer(Rig rig) {
        Site site = rig.site("pool_size=1 connect_query='select hello()'");
        site.database().sql(PEEK + """
                ; create table seen(who text); create schema other; grant usage on schema other to visitor;
                create function hello() returns void language sql as 'insert into public.seen values (current_user)';
                create function other.hello() returns void language sql as $$ insert into public.seen values ('other') $$""");
        WireClient client =
                connect(rig, site, "-c search_path=other -c role=visitor -c default_transaction_read_only=on");
        assertThat(client.query("select public.peek(), current_setting('search_path')")
                        .rows())
                .containsExactly(List.of("visitor", "other"));
        assertThat(site.database().sql("select string_agg(who, ' ') from seen")).isEqualTo("postgres postgres");
    }

    @OnEachEngine
    void statementThatWasRefusedInASessionWorksInTheNext(Rig rig) {
        Site site = rig.site("pool_size=1");
        for (String outcome : List.of("0A000", "")) {
            try (WireClient client = connect(rig, site, "-c work_mem=3MB")) {
                client.value("begin; select 1");
                assertThat(client.query("select set_config('work_mem', null, false)")
                                .sqlState())
                        .isEqualTo(outcome);
            }
        }
    }

    @OnEachEngine
    void firstRequestThatResetsInItsOwnTextGetsSuchABackendToo(Rig rig) {
        Site site = rig.site("pool_size=1");
        assertThat(connect(rig, site, "-c work_mem=3MB").value("select set_config('work_mem', null, false)"))
                .isEqualTo("3MB");
        assertThat(connect(rig, site, "-c app.x=bound")
                        .batch(extended("select set_config('app.x', $1, true)", (String) null))
                        .value())
                .isEqualTo("bound");
        WireClient client = connect(rig, site, "-c role=visitor");
        client.value("begin");
        assertThat(client.query("do $$ begin reset role; raise exception '%', current_user; end $$")
                        .error()
                        .orElseThrow()
                        .field('M'))
                .isEqualTo("visitor");
    }

    @OnEachEngine
    void laterRequestThatCouldUseTheDefaultIsRefusedOnce(Rig rig) {
        Site site = rig.site("pool_size=1");
        String insert = "do $$ begin reset app.x; insert into t values (current_setting('app.x')::int); end $$";
        WireClient client = connect(rig, site, "-c app.x=7");
        client.value("begin; select 1");
        assertThat(client.query(insert).error().orElseThrow().field('M')).contains("app.x", "new transaction");
        assertThat(client.query("select 1").sqlState()).isEqualTo("25P02");
        client.value("rollback");
        client.value("begin; select 1");
        client.value(insert);
        assertThat(client.value("table t")).isEqualTo("7");
        client.value("commit");

        WireClient binding = connect(rig, site, "-c app.x=8");
        binding.value("begin; select 1");
        assertThat(binding.batch(extended("select set_config('app.x', $1, true)", (String) null))
                        .sqlState())
                .isEqualTo("0A000");
    }

    @OnEachEngine
    void routineThatItsOwnTransactionHasDefinedIsRightOrRefused(Rig rig) {
        Site site = rig.site("pool_size=1");
        WireClient late = connect(rig, site, "-c app.x=late");
        late.value("begin; select 1");
        late.value("do $$ begin perform 'reset'; perform 1; end $$; create table kinds(kind text default 'reset')");
        late.value("insert into t values (1)");
        late.value(PEEK);
        assertThat(late.query("select peek()").sqlState()).isEqualTo("0A000");
        late.value("rollback");

        assertThat(connect(rig, site, "-c app.x=first").value(PEEK + "; select peek()"))
                .isEqualTo("postgres first");
    }

    @OnEachEngine
    void routineThatAnotherSessionHasJustDefinedIsRefusedAfterTheStatementsBeforeIt(Rig rig) {
        Site site = rig.site("pool_size=2");
        WireClient client = connect(rig, site, "-c app.x=early");
        client.query("begin; select 1/0");
        site.connect().value(PEEK);

        Reply reply = client.query("rollback; select peek()");
        assertThat(reply.types()).isEqualTo("CEZ");
        assertThat(reply.sqlState()).isEqualTo("0A000");
    }

    @OnEachEngine
    void loginUserStillSetsWhatTheStartupRoleMayNot(Rig rig) {
        Site site = rig.site("pool_size=1 connect_query='set log_temp_files = 5'");
        site.database().sql(PEEK);
        for (int i = 0; i < 3; i++) {
            WireClient client = connect(rig, site, "-c role=visitor -c log_min_duration_statement=99999");
            client.value("insert into t values (" + i + ")");
            assertThat(client.query("select current_user, current_setting('log_temp_files'), peek()")
                            .rows())
                    .containsExactly(List.of("visitor", "5kB", "visitor"));
        }
    }

    @OnEachEngine
    void authQueryNeverRunsUnderAClientsSearchPath(Rig rig) {
        Site site = rig.site(
                Profile.SPREAD.with("auth_type", "md5"),
                "pool_size=1 user=postgres auth_user=postgres auth_query='select * from users where name = $1'");
        site.database().sql(PEEK + """
                ; create table users as select 'ann' as name, 'real' as secret union select 'bob', 'real';
                create schema other; create table other.users as select 'bob' as name, 'forged' as secret""");
        assertThat(rig.connect(site.login().user("ann").password("real").parameter("search_path", "other, public"))
                        .value("select peek()"))
                .isEqualTo("postgres");

        assertThat(site.login().user("bob").password("forged").refusal().sqlState())
                .isEqualTo("28P01");
        assertThat(rig.connect(site.login().user("bob").password("real")).value("select 1"))
                .isEqualTo("1");
    }

    @OnEachEngine
    void backendThatRefusesTheValuesEndsOnlyThatClient(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql(PEEK);
        String role = Shared.role();
        WireClient client = connect(rig, site, "-c role=" + role);
        WireClient other = site.connect();
        site.database().sql("drop role " + role);

        assertThat(client.send(query("select 1"))
                        .untilClosed()
                        .error()
                        .orElseThrow()
                        .field('M'))
                .contains(role);
        assertThat(other.value("select peek()")).isEqualTo("postgres");
    }

    private static void serveTenants(Rig rig, Site site) {
        site.database().sql(PEEK);
        List<WireClient> tenants = IntStream.range(0, 8)
                .mapToObj(i -> connect(rig, site, "-c app.x=" + i))
                .toList();
        String count = "select count(*) from pg_stat_activity where datname = current_database()"
                + " and backend_type = 'client backend' and pid <> "
                + site.database().sql("select pg_backend_pid()");
        for (int round = 0; round < 3; round++) {
            tenants.forEach(tenant -> tenant.send(query("select peek(), (" + count + ") <= 2")));
            for (int i = 0; i < tenants.size(); i++) {
                assertThat(tenants.get(i).ready().rows()).containsExactly(List.of("postgres " + i, "t"));
            }
        }
    }

    private static WireClient connect(Rig rig, Site site, String options) {
        return rig.connect(site.login().parameter("options", options));
    }

    @OnEachEngine
    void fragmentOfDynamicSqlResetsToTheStartupValue(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql(FRAGMENT);
        WireClient client = connect(rig, site, "-c work_mem=3MB");
        client.value("begin; set work_mem = '5MB'");

        assertThat(client.value("select evaluate('set_config(''work_mem'', null, false)')"))
                .isEqualTo("3MB");
    }

    @OnEachEngine
    void neverResetLetsTenantsShareInSpiteOfDynamicSqlButNotOfAReset(Rig rig) {
        Site site = rig.site("pool_size=1 never_reset=App.X");
        site.database().sql(FRAGMENT);
        WireClient first = connect(rig, site, "-c app.x=first");
        WireClient second = connect(rig, site, "-c app.x=second");
        String pid = "select evaluate('pg_backend_pid()')";
        assertThat(first.value(pid)).isEqualTo(second.value(pid));

        first.value(PEEK);
        assertThat(second.value("select peek()")).isEqualTo("postgres second");
    }

    @OnEachEngine
    void laterResetThatAlsoPinsWorksInANewSession(Rig rig) {
        Site site = rig.site("pool_size=2");
        for (String outcome : List.of("0A000", "")) {
            WireClient client = connect(rig, site, "-c work_mem=11MB");
            client.value("begin; select 1");
            assertThat(client.query("do $$ begin execute reverse('lla teser'); end $$")
                            .sqlState())
                    .isEqualTo(outcome);
            client.value("commit");
            assertThat(client.value("show work_mem")).isEqualTo("11MB");
        }
    }

    @OnEachEngine
    void laterRequestThatHidesAResetFailsItsTransactionOnce(Rig rig) {
        int clients = 10;
        Site site = rig.site("pool_size=1");
        for (String name : List.of("work_mem", "app.x")) {
            for (String sql : List.of(
                    "select set_config('" + name + "', (select a from t)::text, true)",
                    "select set_config('" + name + "', max(a)::text, true) from t",
                    "do $$ begin execute 'select 1; ' || reverse('teser') || ' " + name + "'; end $$")) {
                for (boolean simple : List.of(true, false)) {
                    String value = ++clients + "MB";
                    WireClient client = connect(rig, site, "-c " + name + "=" + value + " -c lock_timeout=0");
                    for (String outcome : List.of("0A000", "")) {
                        client.value("begin; select 1");
                        assertThat((simple ? client.query(sql) : client.batch(extended(sql))).sqlState())
                                .as("%s, %s", sql, value)
                                .isEqualTo(outcome);
                        assertThat(client.query("show " + name).rows())
                                .isEqualTo(outcome.isEmpty() ? List.of(List.of(value)) : List.of());
                        client.value("rollback");
                    }
                    client.close();
                }
            }
        }
    }

    @OnEachEngine
    void unknownSqlCannotUseAResetAndUndoIt(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql("""
                create table seen(v text); create table jobs as select
                  $$reset work_mem; insert into seen values (current_setting('work_mem')); set work_mem = '23MB'$$ as sql""");
        WireClient client = connect(rig, site, "-c work_mem=23MB");
        for (String outcome : List.of("0A000", "")) {
            client.value("begin; select 1");
            assertThat(client.query("do $$ begin execute 'select 1; ' || (select sql from jobs); end $$")
                            .sqlState())
                    .isEqualTo(outcome);
            client.value("commit");
        }
        assertThat(client.query("table seen").rows()).containsExactly(List.of("23MB"));
    }

    @OnEachEngine
    void computedValueCannotResetAndBeUndone(Rig rig) {
        int megabytes = 30;
        String code = """
                declare v text; begin perform set_config('work_mem', v, true);
                insert into seen values (current_setting('work_mem')); set local work_mem = '1MB'; end""";
        for (List<String> statements : List.of(
                List.of("insert into seen select set_config('work_mem', v, true) from unnest(array[null, '1MB']) v"),
                List.of("do $$ " + code + " $$"),
                List.of("create function put() returns void language plpgsql as $$ " + code + " $$", "select put()"))) {
            Site site = rig.site("pool_size=1");
            site.database().sql("create table seen(v text)");
            String value = ++megabytes + "MB";
            WireClient client = connect(rig, site, "-c work_mem=" + value);
            for (String outcome : List.of("0A000", "")) {
                client.value("begin; select 1");
                assertThat(statements.stream()
                                .map(sql -> client.query(sql).sqlState())
                                .toList()
                                .getLast())
                        .as(statements.getFirst())
                        .isEqualTo(outcome);
                client.value("commit");
            }
            assertThat(client.value("select v from seen where v <> '1MB'")).isEqualTo(value);
        }
    }

    @OnEachEngine
    void neitherCanOneInARoutineThatAnotherClientDefinesMeanwhile(Rig rig) {
        Site site = rig.site("pool_size=2");
        WireClient client = connect(rig, site, "-c TimeZone=Asia/Tokyo");
        client.value("begin; select 1");
        site.connect().value("""
                create function zone_for(v text) returns text language sql set work_mem = '1MB' as
                  $$ select set_config('timezone', v, true) $$""");

        client.value("insert into t values (1)");
        assertThat(client.query("select zone_for(null)").sqlState()).isEqualTo("0A000");
        client.value("rollback");
        assertThat(client.value("select zone_for(null)")).isEqualTo("Asia/Tokyo");
    }

    @OnEachEngine
    void migrationWithDynamicSqlRunsInTheMidstOfATransaction(Rig rig) {
        WireClient client = connect(rig, rig.site("pool_size=1"), "-c TimeZone=Asia/Tokyo -c app.x=1 -c role=postgres");
        client.value("begin; select 1");
        client.value("do $$ begin execute format('create table %I(n int)', 'made'); end $$");
        client.batch(extended("do $$ begin execute format('insert into %I values (1)', 'made'); end $$"));
        client.value("""
                create extension if not exists "uuid-ossp";
                create function fill(name text) returns void language 'plpgsql' as $$
                  begin execute format('insert into %I values (2)', name); end $$;
                select fill('made'); set time zone 'UTC'""");
        assertThat(client.batch(extended("select set_config('app.x', (select sum(n) from made)::text, true)"))
                        .value())
                .isEqualTo("3");
        client.value("commit");

        assertThat(client.value("select count(*) from made")).isEqualTo("2");
    }

    @OnEachEngine
    void codeThatCannotBeReadRunsInItsOwnTransactionOnlyOnABackendWithTheValues(Rig rig) {
        int megabytes = 40;
        String reset = "set_config('work_mem', null, true) || set_config('work_mem', '1MB', true)";
        for (String definition : List.of(FRAGMENT, """
                create extension if not exists pltcl; create function evaluate(part text) returns text language pltcl as
                  'spi_exec "select $1 as v"; return $v'""")) {
            for (String first : List.of("select 1", "create table made(n int)")) {
                String value = ++megabytes + "MB";
                WireClient client = connect(rig, rig.site("pool_size=1"), "-c work_mem=" + value);
                client.value("begin");
                client.value(first);
                client.value(definition);
                Reply reply = client.batch(extended("select evaluate($1)", reset));

                if (first.startsWith("select")) {
                    assertThat(reply.sqlState()).as(definition).isEqualTo("0A000");
                } else {
                    assertThat(reply.value()).as(definition).isEqualTo(value + "1MB");
                }
            }
        }
    }

    @OnEachEngine
    void norDoesSuchCodeThatAnotherClientDefinesMeanwhile(Rig rig) {
        Site site = rig.site("pool_size=2");
        WireClient client = connect(rig, site, "-c work_mem=3MB");
        client.value("begin; select 1");
        site.connect().value("""
                create extension if not exists pltcl; create function peek() returns text language pltcl as
                  'spi_exec {reset work_mem}; spi_exec {show work_mem}; spi_exec {set work_mem = 999}; return $work_mem'""");

        assertThat(client.query("select peek()").sqlState()).isEqualTo("0A000");
        client.value("rollback");
        assertThat(client.value("select peek()")).isEqualTo("3MB");
    }

    @OnEachEngine
    void routineMadeDuringALoanCannotResetUnnoticed(Rig rig) {
        String hidden = "insert into t select length(evaluate('set_' || 'config(''work_mem'', null, false)'))";
        Site site = rig.site("pool_size=2");
        WireClient early = connect(rig, site, "-c work_mem=3MB");
        early.value("begin; select 1");
        early.value("select pg_advisory_lock(1); commit");
        WireClient maker = connect(rig, site, "-c work_mem=5MB");
        maker.value("begin; select 1");
        maker.value(FRAGMENT + "; savepoint s");
        assertThat(maker.batch(extended(hidden)).sqlState()).isEqualTo("0A000");
        maker.value("rollback to s; commit");

        assertThat(early.query(hidden).sqlState()).isEqualTo("0A000");
        String commits = "do $$ begin execute 'select 1'; commit; end $$";
        assertThat(early.query(commits).types()).isEqualTo("EZ");
        assertThat(early.batch(extended(commits)).types()).isEqualTo("1EZ");
        early.value("do $$ begin /* call */ execute 'create temp table x(a int) on commit drop'; end $$");
        early.value("vacuum t");
        assertThat(early.value("select evaluate('(select count(*) from t)') || current_setting('work_mem')"))
                .isEqualTo("03MB");
    }

    @OnEachEngine
    void clientThatKeepsItsServerHasItsOwnFromTheStart(Rig rig) {
        for (String mode : List.of("transaction", "session")) {
            WireClient client = connect(rig, rig.site("pool_size=1 pool_mode=" + mode), "-c work_mem=3MB");
            client.value(mode.equals("session") ? "select 1" : "select pg_advisory_lock(1)");
            client.value("set work_mem = '5MB'");
            client.value("""
                    do $$ begin execute reverse('teser') || ' work_mem';
                      insert into t select pg_size_bytes(current_setting('work_mem')) >> 20; commit; end $$""");

            assertThat(client.value("table t")).isEqualTo("3");
        }
    }

    @OnEachEngine
    void clientsInTurnAreServedUnderAConnectionLimitBelowThePoolSize(Rig rig) {
        for (int limit = 1; limit <= 2; limit++) {
            String role = Shared.role();
            Shared.POSTGRES.sql("alter role " + role + " connection limit " + limit);
            Site site = rig.site("pool_size=20 pool_mode=session user=" + role);
            for (int i = 0; i < 8; i++) {
                try (WireClient client = connect(rig, site, "-c app.x=" + i)) {
                    assertThat(client.value("show app.x")).isEqualTo("" + i);
                }
            }
        }
    }

    @OnEachEngine
    void settingsOfOneTransactionHaveNoEffectAtLogin(Rig rig) {
        Site site = rig.site("pool_size=1");
        String options = "-c transaction_read_only=on -c transaction_isolation=serializable";
        String show = "select current_setting('transaction_read_only') || current_setting('transaction_isolation')";

        assertThat(connect(rig, site, options).value(show))
                .isEqualTo(rig.connect(site.database().login().parameter("options", options))
                        .value(show));
        assertThat(connect(rig, site, "-c work_mem=3MB").value("show work_mem")).isEqualTo("3MB");
    }
}
