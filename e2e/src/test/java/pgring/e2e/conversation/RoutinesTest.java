package pgring.e2e.conversation;

import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;

import java.util.List;
import pgring.testkit.wire.WireClient;

/** Session state that a client's own SQL does not show. */
class RoutinesTest {
    private static final String ENTER =
            routine("enter(n int)", "bool", "perform set_config('app.tenant', n::text, false); return true");
    private static final String STAMP = routine("stamp()", "trigger", "perform enter(7); return coalesce(new, old)");
    private static final String TENANT = "select coalesce(current_setting('app.tenant', true), '')";

    @Conversation
    void settingFromNestedCallsInAnyForm(Stage stage) {
        define(
                stage,
                ENTER,
                "create function plain() returns bool language sql as 'select public.enter(2)'",
                "create function \"Atomic\"() returns bool begin atomic select plain(); end",
                "create function größe() returns bool return \"Atomic\"()",
                routine("dynamic()", "void", "execute format('select enter(%s)', 3)"),
                "create function step(int, int) returns int return enter($2)::int",
                "create aggregate total(int) (sfunc = step, stype = int)");
        staysWithItsClient(stage, "select enter(1)", "select größe()", "select dynamic()", "select total(4)");
    }

    @Conversation(pins = 3)
    void settingFromCodeThatNoTextShows(Stage stage) {
        define(
                stage,
                ENTER,
                routine("dispatch(name text)", "void", "execute format('select %I(1)', name)"),
                routine("compute(part text)", "void", "execute 'select ' || part || ' from generate_series(1, 1)'"));
        staysWithItsClient(
                stage,
                "select dispatch('enter')",
                "select compute('enter(2)')",
                "do $$ begin execute 'select en' || 'ter(3)'; end $$",
                "select query_to_xml('select enter(4)', true, true, '')");
    }

    @Conversation(pins = 1)
    void settingThatStringsSpellPins(Stage stage) {
        define(stage, routine("compute()", "void", "execute replace('sXet app.tenant = 1', 'X', '')"));
        staysWithItsClient(stage, "select compute()");
    }

    @Conversation
    void settingInAQueryThatAFunctionIsGiven(Stage stage) {
        staysWithItsClient(
                stage, "select query_to_xml($$select set_config('app.tenant', '1', false)$$, true, true, '')");
    }

    @Conversation(pins = 3)
    void sqlThatIsWhollyGivenPins(Stage stage) {
        String run = routine("run(sql text)", "void", "execute sql");
        staysWithItsClient(stage, run + "; select run('set app.tenant = 1')", "select run('set app.tenant = 2')");
    }

    @Conversation(pins = 1)
    void interpretersVariableFromAComputedCallStaysWithItsClient(Stage stage) {
        stage.database().sql("create extension if not exists pltcl");
        stage.database().sql("""
                        create function note(text) returns text language pltcl stable as 'lappend ::seen $1';
                        create function dispatch(name text, inout v text) language plpgsql as $$
                          begin execute format('select %I($1)', name) into v using v; end $$""");
        WireClient a = stage.connect();
        a.query("select dispatch('note', 'a')");
        stage.swap();
        a.query("select dispatch('note', 'again')");
    }

    @Conversation
    void settingFromTriggersCascadesAndPartitions(Stage stage) {
        define(
                stage,
                ENTER,
                STAMP,
                "create table parent(a int primary key); create table child(a int references parent on delete cascade)",
                "create trigger stamp after delete on child for each row execute function stamp()",
                "insert into parent values (1); insert into child values (1)",
                "create table whole(a int) partition by list (a); create table part partition of whole default",
                "create trigger stamp before insert on part for each row execute function stamp()",
                "create view front as table whole");
        staysWithItsClient(stage, "delete from parent", "insert into front values (1)");
    }

    @Conversation
    void settingFromViewsRulesPoliciesDefaultsAndChecks(Stage stage) {
        define(
                stage,
                ENTER,
                "create view near as select set_config('app.tenant', '1', false); create view far as table near",
                "create table ruled(a int); create rule r as on insert to ruled do also select enter(2)",
                "create table guarded as select 1 as a; grant select on guarded to public",
                "alter table guarded enable row level security; create policy p on guarded using (enter(3))",
                "create table filled(a bool default enter(4)); create table checked(a int check (enter(a)))",
                "create domain code as int check (enter(value)); create table coded(a code)");
        staysWithItsClient(
                stage,
                "table far",
                "insert into ruled values (1)",
                "insert into filled default values",
                "insert into checked values (5)",
                "insert into coded values (6)",
                "select 7::code",
                "set local role visitor; table guarded");
    }

    @Conversation
    void settingFromAnOperatorAndAnEventTrigger(Stage stage) {
        define(
                stage,
                ENTER,
                routine("noted()", "event_trigger", "perform enter(2)"),
                "create event trigger noted on ddl_command_end when tag in ('COMMENT') execute function noted()");
        staysWithItsClient(stage, "comment on table t is 'x'");
        define(stage, "create operator @@@ (rightarg = int, function = enter)");
        staysWithItsClient(stage, "select @@@ 1");
    }

    @Conversation
    void settingFromAnExtension(Stage stage) {
        define(stage, "create extension pg_trgm");
        WireClient a = stage.connect();
        a.query("select set_limit(0.9)");
        stage.connect().query("select 'pooler' % 'poolers'");
        stage.swap();
        a.query("select 'pooler' % 'poolers'");
    }

    @Conversation
    void settingThatOnlyCompiledCodeSetsFollowsIfTheDatabaseReadsIt(Stage stage) {
        define(
                stage,
                "create function put(text, text, bool) returns text language internal as 'set_config_by_name'",
                "create policy own on t using (a::text = current_setting('app.tenant', true))",
                "create view org as select current_setting('request.jwt.claim.organization_id', true)",
                routine("region()", "text", "return current_setting('app.region')"));
        WireClient a = stage.connect();
        a.query("select put('app.tenant', '1', false), put('app.region', 'north', false)");
        a.query("select put('request.jwt.claim.organization_id', '7', false)");
        stage.compareSettings(a, "app.tenant", "app.region", "request.jwt.claim.organization_id");
    }

    @Conversation(pins = 2)
    void interpretersVariableStaysWithItsClient(Stage stage) {
        stage.database().sql("create extension if not exists pltcl");
        define(
                stage,
                "create function note(text) returns text language pltcl stable as 'lappend ::seen $1'",
                "create function relay(v text) returns text return note(v)");
        WireClient a = stage.connect();
        a.query("select note('a')");
        stage.swap();
        a.query("select note('again')");
        a.close();
        WireClient b = stage.connect();
        b.query("select relay('b')");
        stage.connect().query("select note('c')");
        b.query("select relay('again')");
    }

    @Conversation
    void foreignRoutineWithLocalVariablesPinsNobody(Stage stage) {
        stage.database().sql("create extension if not exists pltcl");
        define(
                stage,
                ENTER,
                "create function direct(int) returns void language pltcl as $$ set n $1; spi_exec {set app.tenant = 1} $$",
                "create function nested() returns void language pltcl as $$ spi_exec {select enter(2)} $$");
        staysWithItsClient(stage, "select direct(1)", "select nested()");
    }

    @Conversation
    void newDefinitionCountsAtOnceForAStatementThatIsPrepared(Stage stage) {
        define(stage, routine("enter(n int)", "bool", "return true"));
        WireClient a = stage.connect();
        a.batch(parse("s", "select enter(1)"), run("s"));
        define(stage, ENTER.replace("create", "create or replace"));
        a.batch(run("s"));
        compare(stage, a);
    }

    @Conversation
    void routineThatIsCalledInTheTransactionThatMakesIt(Stage stage) {
        staysWithItsClient(stage, ENTER + "; select enter(1)");
    }

    @Conversation(pins = 2)
    void lockAndTemporaryTableFromFunctionsPin(Stage stage) {
        define(
                stage,
                "create function claim() returns bool language sql as 'select pg_try_advisory_lock(5)'",
                routine("stash()", "void", "create temp table basket as select 'private' as item"));
        WireClient a = stage.connect();
        WireClient b = stage.connect();
        a.query("select claim()");
        b.query("select claim()");
        b.query("select stash()");
        stage.connect().query("table basket");
        b.query("table basket");
    }

    @Conversation
    void routinesThatLeaveNothingPinNobody(Stage stage) {
        define(
                stage,
                routine("enter_for_now(name text)", "void", "perform set_config(name, '1', true)"),
                routine("bump(col text)", "void", "execute 'update t ' || ' set ' || col || ' = 1'"));
        for (WireClient client : List.of(stage.connect(), stage.connect())) {
            client.query("select enter_for_now('app.tenant'), bump('a')");
            client.query(TENANT);
        }
    }

    @Conversation
    void deallocateInAFunctionSparesOtherClients(Stage stage) {
        define(stage, routine("tidy()", "void", "execute 'deallocate all'"));
        WireClient a = stage.connect();
        a.batch(parse("s", "select 1"), run("s"));
        stage.connect().query("select tidy()");
        a.batch(run("s"));
    }

    @Conversation
    void textBehindAChangeOfStringSyntaxIsReadWithIt(Stage stage) {
        WireClient a = stage.connect();
        a.send(
                query("begin"),
                query("set local standard_conforming_strings = off"),
                query("select E'', 'it\\'s', set_config('app.tenant', 'a', false)"),
                query("commit"));
        List.of(1, 2, 3, 4).forEach(_ -> a.ready());
        compare(stage, a);
    }

    @Conversation
    void sharedPlanCarriesNoOutputFormat(Stage stage) {
        List<WireClient> clients = List.of(stage.connect(), stage.connect(), stage.connect());
        clients.get(0).query("set bytea_output = escape");
        clients.get(1).query("set extra_float_digits = -5");
        clients.forEach(client -> client.batch(parse("s", "select '\\x41'::bytea::text, pi()::text")));
        clients.forEach(client -> client.batch(run("s")));
    }

    private static String routine(String signature, String result, String body) {
        return "create function %s returns %s language plpgsql as $$ begin %s; end $$"
                .formatted(signature, result, body);
    }

    private static void define(Stage stage, String... statements) {
        stage.connect().value(String.join("; ", statements));
    }

    private static void staysWithItsClient(Stage stage, String... statements) {
        for (String sql : statements) {
            WireClient client = stage.connect();
            client.value(sql);
            compare(stage, client);
        }
    }

    private static void compare(Stage stage, WireClient client) {
        stage.connect().query(TENANT);
        stage.swap();
        client.query(TENANT);
    }
}
