package pgring.e2e.conversation;

import static pgring.testkit.wire.Frontend.execute;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;

import java.util.List;
import pgring.testkit.wire.WireClient;

/** What a backend keeps beyond its settings, and startup values, which a shared backend never got. */
class BackendStateTest {
    @Conversation
    void resetReturnsToAStartupValueAtOnce(Stage stage) {
        WireClient a = stage.connect(
                "options", "-c work_mem=3MB -c search_path=other,public -c app.x=é'\\\\", "TimeZone", "Asia/Tokyo");
        String show =
                "select current_setting('work_mem'), current_schemas(false), current_setting('app.x'), current_setting('TimeZone')";
        a.query("set work_mem = '9MB'; set search_path = pg_catalog; set app.x = 'y'; set time zone 'UTC'");
        a.query("begin; reset work_mem; set time zone local; set local app.x to default; " + show + "; commit; "
                + show);
        a.query("begin");
        a.query("reset all -- to the end");
        a.query(show);
        a.query("rollback");
        a.batch(parse("r", "reset search_path"), run("r"), extended(show));
        a.query("select 'é'; reset work_mem; select nonsense");
        a.query("reset work_mem; set transaction isolation level serializable; show transaction_isolation");
    }

    @Conversation
    void emptyValueAndRoleNoneAreNoReset(Stage stage) {
        WireClient a = stage.connect("options", "-c app.x=startup -c role=visitor");
        a.query("select set_config('app.x', '', false); set role none");
        stage.swap();
        a.query("select current_setting('app.x'), current_user");
        a.query("discard all");
        a.query("select current_setting('app.x'), current_user");
    }

    @Conversation
    void resetThatNoStatementShowsReturnsToAStartupValue(Stage stage) {
        stage.connect().value("""
                create function forget() returns void language plpgsql as 'begin reset app.x; reset work_mem; end';
                create function step_down() returns void language plpgsql as 'begin reset role; end';
                create function tidy() returns void language sql as 'reset all';
                create function by_default() returns void language sql as 'set app.x to default';
                create function run(sql text) returns void language plpgsql as 'begin execute sql; end';
                create function by_null() returns text return set_config('app.x', null, false)""");
        WireClient a = stage.connect("options", "-c app.x=startup -c role=visitor -c work_mem=3MB");
        String change = "set app.x = 'changed'; set work_mem = '5MB'; set role none";
        String show = "select current_setting('app.x'), current_setting('work_mem'), current_user";
        for (String reset : List.of(
                "select forget()",
                "select step_down()",
                "select tidy()",
                "select by_default()",
                "select from by_null()",
                "select from set_config('app.x', null, false), set_config('role', null, false) role",
                "reset app.x; reset role; select length('" + "x".repeat(70_000) + "')",
                "do $$ begin execute 'reset ' || 'app.x'; execute 'reset role'; end $$",
                "select set_config('app.x', case when random() is not null then '' end, false)",
                "select set_config('app.x', coalesce(nullif('0', '0'), ''), false)",
                "select run('select 1')",
                "do $$ begin set app.x = ''; end $$")) {
            a.query(change);
            a.query(reset);
            a.query(show);
        }
        a.query("set role visitor");
        a.query("select run('reset role')");
        a.query(show);
        for (String value : new String[] {null, ""}) {
            a.query(change);
            a.batch(extended("select from set_config('app.x', $1, false)", value));
            a.query(show);
        }
    }

    @Conversation
    void tempBuffersGetAServerThatHasUsedNoTemporaryTable(Stage stage) {
        WireClient user = stage.connect();
        user.query("create temp table x on commit drop as select 1");
        stage.connect("options", "-c temp_buffers=64MB").query("show temp_buffers");
        user.query("create temp table x on commit drop as select 1");
        stage.connect().query("set temp_buffers = '32MB'; show temp_buffers");
    }

    @Conversation
    void libraryFollowsItsClientAndReachesNoOther(Stage stage) {
        WireClient a = stage.connect();
        a.query("begin; load 'auto_explain'; commit");
        stage.connect().query("show auto_explain.log_min_duration");
        stage.swap();
        a.query("show auto_explain.log_min_duration");
    }

    @Conversation(pins = 2)
    void seedAndReplicationOriginPin(Stage stage) {
        WireClient seeded = stage.connect();
        seeded.query("select setseed(0.5)");
        WireClient other = stage.connect();
        other.query("select random() < 2");
        seeded.query("select random()");
        other.query("select from pg_replication_origin_create(current_database())");
        other.query("select pg_replication_origin_session_setup(current_database())");
        stage.connect().query("select pg_replication_origin_session_is_setup()");
        other.query("select pg_replication_origin_session_is_setup()");
        other.query("select pg_replication_origin_session_reset(), pg_replication_origin_drop(current_database())");
    }

    @Conversation
    void listenInABlockHoldsNoServer(Stage stage) {
        WireClient a = stage.connect();
        List.of("begin", "listen jobs", "commit").forEach(a::query);
        stage.connect().query("notify jobs, 'x'");
        a.until('A');
    }

    @Conversation
    void unlistenInARoutineEndsASharedChannelIfItRuns(Stage stage) {
        WireClient a = stage.connect();
        a.query("create function quit(really bool) returns void language plpgsql as"
                + " 'begin if really then unlisten \"é\"; end if; end'");
        a.query("listen \"é\"; listen last");
        a.query("select quit(false)");
        hearsUntilLast(stage, a);
        a.query("begin; select quit(true); rollback");
        a.query("select quit(true), 1 / (random() * 0)::int");
        hearsUntilLast(stage, a);
        a.batch(extended("select quit(true)"));
        hearsUntilLast(stage, a);
        a.query("listen \"é\"");
        List.of(
                        "begin",
                        "savepoint p",
                        "select quit(true)",
                        "rollback to p",
                        "do 'begin unlisten \"é\"; end'",
                        "commit")
                .forEach(a::query);
        hearsUntilLast(stage, a);
    }

    @Conversation
    void unlistenInARoutineCountsBehindARollbackOrAnUnsyncedRequest(Stage stage) {
        WireClient a = stage.connect();
        a.query("create function quit() returns void language plpgsql as 'begin unlisten \"é\"; end'");
        a.query("listen last");
        for (List<String> queries : List.of(
                List.of("rollback; select quit()"),
                List.of("begin", "select 1; rollback; select quit()"),
                List.of("begin; select 1 / 0", "commit; select quit()"),
                List.of("begin; unlisten *", "abort; select quit()"),
                List.of("begin; savepoint p; select 1 / 0", "rollback to p; select quit(); commit"),
                List.of("begin", "select quit(); savepoint p", "rollback to p; select quit() where false; commit"),
                List.of("begin", "select quit(); rollback; select quit() where false"),
                List.of("begin", "select quit(), nowhere", "rollback"))) {
            a.query("listen \"é\"");
            queries.forEach(a::query);
            hearsUntilLast(stage, a);
        }
        a.send(parse("", "select 1"), query("select quit()")).ready();
        hearsUntilLast(stage, a);
    }

    @Conversation
    void deferredBeginLeavesAPortalOnlyIfItWasBound(Stage stage) {
        WireClient a = stage.connect();
        a.query("begin");
        a.batch(execute("", 0));
        a.query("rollback");
        a.batch(extended("begin"));
        a.batch(execute("", 0));
        a.query("rollback");
    }

    @Conversation
    void rollbackToASavepointTakesBackOnlyLaterUnlistens(Stage stage) {
        WireClient a = stage.connect();
        a.query("listen \"é\"; listen last");
        a.query("begin; savepoint p; unlisten *; savepoint q; release q; rollback to p; commit");
        hearsUntilLast(stage, a);
        a.query("begin; unlisten \"é\"");
        a.batch(extended("savepoint p"), extended("unlisten last"), extended("select 1 / 0"));
        a.batch(extended("rollback to savepoint p"), extended("commit"));
        hearsUntilLast(stage, a);
    }

    @Conversation(pins = 1)
    void lastIdIsTheClientsOwnInItsNextTransaction(Stage stage) {
        WireClient a = stage.connect();
        WireClient b = stage.connect();
        a.query("create table orders(id serial)");
        a.query("insert into orders default values; select lastval()");
        a.query("select lastval()");
        for (int round = 0; round < 2; round++) {
            a.query("insert into orders default values");
            b.query("insert into orders default values");
            a.query("select 1");
            b.query("select currval('orders_id_seq')");
            a.query("begin; select lastval(); commit");
        }
        stage.connect().query("begin; insert into t values (1); select lastval()");
    }

    @Conversation
    void roleOfASessionThatForcesParallelPlansIsReadBack(Stage stage) {
        WireClient a = stage.connect();
        a.query("set debug_parallel_query = on");
        a.query("set force_parallel_mode = on");
        a.query("set role visitor");
        stage.swap();
        a.query("select current_user");
    }

    @Conversation
    void textInTheBatchThatChangesStringSyntaxIsReadBothWays(Stage stage) {
        WireClient a = stage.connect();
        a.batch(
                extended("set local standard_conforming_strings = off"),
                extended("select 'it\\'s', set_config('app.x', 'a', false)"));
        stage.compareSettings(a, "app.x");
    }

    /** A channel that should have ended would be heard first. */
    private static void hearsUntilLast(Stage stage, WireClient listener) {
        stage.database().sql("notify \"é\"; notify last");
        String heard = "";
        while (!heard.contains("last")) {
            heard = listener.until('A').toString();
        }
    }

    @Conversation
    void resetInCodeReturnsToAStartupValueForTheNextStatement(Stage stage) {
        stage.connect().value("""
                create function forget() returns void language plpgsql as 'begin reset app.x; reset search_path; end';
                create function step_down() returns void language plpgsql as 'begin set role none; reset role; end';
                create function tidy() returns void language sql as 'reset all';
                create function spare() returns void language plpgsql as 'begin if false then reset all; end if; end'""");
        WireClient a = stage.connect(
                "options", "-c app.x=é'$$ -c role=visitor -c search_path=other,public -c timezone=Asia/Tokyo");
        String show =
                "select current_setting('app.x'), current_schemas(false), current_user, current_setting('TimeZone')";
        for (String reset : List.of(
                "select forget()",
                "select step_down()",
                "select tidy()",
                "select spare()",
                "select from set_config('search_path', null, false)",
                "do $$ begin reset app.x; reset time zone; end $$")) {
            a.query("set app.x = 'changed'; set search_path = public");
            a.query("begin; " + reset + "; commit; " + show);
            a.query("set app.x = 'changed'; set search_path = public");
            a.query("begin");
            a.query(reset);
            a.query(show);
            a.query("rollback");
            a.batch(extended("begin"), extended(reset), extended(show), extended("rollback"));
            a.query(show + "; " + reset + "; " + show + "; select 1/0");
            a.query(reset + "; " + show);
            stage.swap();
            a.query(show);
        }
        a.query("set app.x = ''; set search_path = public; begin");
        a.batch(parse("p", "select from set_config($1, $2, false)"), run("p", "search_path", null), extended(show));
        a.query("commit");
        a.query(show);
    }

    @Conversation
    void resetReturnsToAStartupValueAndNotToTheDatabasesDefault(Stage stage) {
        stage.database()
                .sql("do $$ begin execute format('alter database %I set app.preset = 0', current_database()); end $$");
        WireClient a = stage.connect("options", "-c app.preset=7");
        for (String reset :
                List.of("reset app.preset", "reset all", "discard all", "do $$ begin reset app.preset; end $$")) {
            a.query("set app.preset = 8");
            a.query(reset);
            a.query("show app.preset");
        }
    }

    @Conversation
    void resetInCodeSucceedsForARoleThatMayNotSetTheStartupValue(Stage stage) {
        WireClient a = stage.connect("options", "-c log_lock_waits=on -c plpgsql.variable_conflict=use_column");
        a.query("load 'plpgsql'");
        a.query("begin; set local role visitor; do $$ begin reset all; end $$; select 1; commit");
        a.query("show log_lock_waits; show plpgsql.variable_conflict");
    }

    @Conversation
    void resetReturnsToAStartupValueThatSetCannotName(Stage stage) {
        String longName = "app." + "x".repeat(70);
        WireClient a = stage.connect("options", "-c app.ténant=5 -c " + longName + "=6");
        for (String reset : List.of("reset all", "begin; reset all; commit")) {
            a.query(reset);
            a.query("select current_setting('app.ténant'), current_setting('" + longName + "')");
        }
    }

    @Conversation
    void localOrComputedResetInCodeReturnsToAStartupValueForTheNextStatement(Stage stage) {
        stage.connect().value("""
                create function lapse() returns void language plpgsql as 'begin set local work_mem to default; end';
                create function lapse_x() returns text return set_config('app.x', null, true);
                create function forget(name text) returns void language plpgsql as $$ begin execute 'reset ' || name; end $$;
                create function tidy() returns trigger language plpgsql as 'begin reset work_mem; return null; end';
                create trigger tidy after truncate on t execute function tidy()""");
        WireClient a = stage.connect("options", "-c app.x=startup -c work_mem=3MB");
        String show = "select current_setting('app.x'), current_setting('work_mem')";
        for (String reset : List.of(
                "select lapse()",
                "select from lapse_x()",
                "select from set_config('work_mem', null, true)",
                "select forget('work_mem')",
                "select forget('app.x')",
                "truncate t",
                "reset all; select length('" + "x".repeat(1_000_000) + "')")) {
            a.query("set app.x = 'changed'; set work_mem = '5MB'");
            a.query("begin; " + reset + "; " + show + "; commit");
            stage.swap();
            a.query(show);
        }
        a.query("set app.x = 'changed'; set work_mem = '5MB'; begin");
        a.batch(extended("select from set_config('work_mem', $1, true)", (String) null), extended(show));
        a.batch(extended("select from set_config($1, $2, true)", "app.x", null), extended(show));
        a.query("commit");
        a.query(show);
    }

    @Conversation
    void resetThatNoStatementCanFollowReturnsToAStartupValueWithItsTransaction(Stage stage) {
        stage.connect().value("""
                create function late() returns trigger language plpgsql as 'begin reset role; reset app.x; return null; end';
                create constraint trigger late after insert on t initially deferred for each row execute function late();
                create function masked() returns void language sql as 'reset app.x; set local app.x = 3';
                grant insert on t to visitor""");
        WireClient a = stage.connect("options", "-c app.x=7 -c role=visitor");
        String show = "select current_setting('app.x'), current_user";
        a.query("begin; insert into t values (1); commit");
        a.query(show);
        a.batch(extended("select masked()"));
        a.query(show);
        a.query("select 1; select masked(), 'open");
        a.query("select 1; select masked() /* open");
        a.query("set role none; set app.x = ''");
        a.query("create index concurrently on t(a)");
        a.query("drop function masked()");
        a.query(show);
    }

    @Conversation
    void localResetLeavesTheSessionsValue(Stage stage) {
        WireClient a = stage.connect("options", "-c work_mem=7MB");
        a.query("set work_mem = 9999");
        a.query("begin; select from set_config('work_mem', null, true); commit");
        a.query("show work_mem");
        a.batch(parse("p", "select from set_config($1, $2, $3)"), run("p", "work_mem", null, "true"));
        a.query("show work_mem");
        a.query("set work_mem = 8888; begin; select from set_config('work_mem', null, true); commit");
        stage.swap();
        a.query("show work_mem");
    }
}
