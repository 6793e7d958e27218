package pgring.e2e.conversation;

import static pgring.testkit.wire.Frontend.bind;
import static pgring.testkit.wire.Frontend.bindBinary;
import static pgring.testkit.wire.Frontend.execute;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.functionCall;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import java.util.List;
import pgring.testkit.wire.WireClient;

/** A setting follows its client and reaches no other. */
class SettingsTest {
    private static final int SET_CONFIG = 2078;

    @Conversation
    void setFollowsItsClientOnly(Stage stage) {
        afterQueries(
                stage,
                List.of("set statement_timeout = '7s'", "set time zone 'Asia/Tokyo'"),
                "statement_timeout",
                "TimeZone");
    }

    @Conversation
    void setInAllItsSpellings(Stage stage) {
        afterQueries(
                stage,
                List.of(
                        "/* a /* nested */ comment */ SeT\n\tSESSION \"Work_Mem\" TO 5000",
                        "set schema 'other'",
                        "set names 'LATIN1'",
                        "set xml option document",
                        "set time zone interval '+02:30' hour to minute",
                        "select 1; set datestyle = german, dmy; select 2"),
                "work_mem",
                "search_path",
                "client_encoding",
                "xmloption",
                "TimeZone",
                "DateStyle");
    }

    @Conversation
    void setInTheExtendedProtocol(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("s", "set work_mem = '6MB'"), parse("never", "set lock_timeout = '1s'"), bind("never"));
        stage.swap();
        a.batch(run("s"), extended("set intervalstyle = iso_8601"));
        stage.compareSettings(a, "work_mem", "lock_timeout", "IntervalStyle");
    }

    @Conversation
    void setConfigFollowsItsClientOnly(Stage stage) {
        WireClient a = stage.connect();
        a.query("select pg_catalog.set_config('search_path', '', false)");
        stage.connect().query("select count(*) from t");
        stage.swap();
        a.query("select count(*) from t");
    }

    @Conversation
    void setConfigWithBoundArguments(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("s", "select set_config($1, $2, $3)"));
        stage.swap();
        a.batch(run("s", "app.tenant", "42", "f"), run("s", "app.local", "x", "t"));
        a.batch(bindBinary("s", "app.binary", "yes", new byte[] {0}), execute());
        a.batch(extended("select set_config('work_mem', $1, false)", "6MB"));
        stage.compareSettings(a, "app.tenant", "app.local", "app.binary", "work_mem");
    }

    @Conversation(pins = 1)
    void setConfigWithAComputedName(Stage stage) {
        afterQueries(
                stage,
                List.of("select set_config('app.' || n, n, false) from (values ('x'), ('y')) v(n)"),
                "app.x",
                "app.y");
    }

    @Conversation(pins = 1)
    void setConfigByFastPath(Stage stage) {
        WireClient a = stage.connect();
        a.send(functionCall(SET_CONFIG, "work_mem", "6MB", "f")).ready();
        stage.compareSettings(a, "work_mem");
    }

    @Conversation(pins = 1)
    void updateOfPgSettings(Stage stage) {
        afterQueries(stage, List.of("update pg_settings set setting = '5000' where name = 'work_mem'"), "work_mem");
    }

    @Conversation
    void customSettingsOfTwoTenants(Stage stage) {
        WireClient a = stage.connect();
        WireClient b = stage.connect();
        a.query("set app.tenant = 'a'");
        b.query("set \"App\".\"Tenant\" = 'b'");
        for (int round = 0; round < 2; round++) {
            a.query("show app.tenant");
            b.query("select current_setting('app.tenant')");
            stage.swap();
        }
        a.query("reset app.tenant");
        stage.compareSettings(a, "app.tenant");
    }

    @Conversation
    void valuesStayText(Stage stage) {
        afterQueries(
                stage,
                List.of(
                        "set app.quote = $$'); drop table t; --\\ \" é$$",
                        "set search_path = \"My Schema\", \"a\"\"b\", public",
                        "set app.empty = ''",
                        "set app.long = '" + "x".repeat(5000) + "'",
                        "set random_page_cost = 1.2345"),
                "app.quote",
                "search_path",
                "app.empty",
                "app.long",
                "random_page_cost");
    }

    @Conversation
    void valuesSurviveAChangeOfClientEncoding(Stage stage) {
        afterQueries(
                stage,
                List.of("set app.name = 'Größe'", "set client_encoding = 'LATIN1'"),
                "app.name",
                "client_encoding");
    }

    @Conversation
    void backslashesAreScannedAsTheServerScansThem(Stage stage) {
        afterQueries(
                stage,
                List.of(
                        "select '\\'; set app.plain = 'yes'; --'",
                        "set escape_string_warning = off; set standard_conforming_strings = off",
                        "select '\\''; set app.escaped = 'yes'; --'"),
                "app.plain",
                "app.escaped",
                "standard_conforming_strings");
    }

    @Conversation
    void setAtTheEndOfAHugeQuery(Stage stage) {
        afterQueries(
                stage,
                List.of("select length('" + "x".repeat(3_000_000) + "'); set app.tenant = 'late'"),
                "app.tenant");
    }

    @Conversation
    void setRole(Stage stage) {
        identityAfter(stage, "set role visitor", "reset all", "reset role");
    }

    @Conversation
    void setSessionAuthorization(Stage stage) {
        identityAfter(stage, "set session authorization visitor", "reset all", "reset session authorization");
    }

    @Conversation
    void roleBySetConfigEndsWithDiscardAll(Stage stage) {
        identityAfter(
                stage,
                "select set_config('role', 'visitor', false)",
                "set role none",
                "set role visitor",
                "discard all");
    }

    @Conversation
    void privilegedSettingOutlivesAChangeToAPlainRole(Stage stage) {
        afterQueries(
                stage,
                List.of("set log_min_duration_statement = '1h'", "set role visitor", "set work_mem = '6MB'"),
                "log_min_duration_statement",
                "role",
                "work_mem");
    }

    @Conversation
    void sessionCharacteristics(Stage stage) {
        WireClient a = stage.connect();
        a.query("set session characteristics as transaction isolation level serializable, read only");
        stage.connect().query("insert into t values (1)");
        stage.swap();
        a.query("insert into t values (2)");
        stage.swap();
        a.batch(extended("show transaction_isolation"));
        stage.compareSettings(a, "default_transaction_read_only");
    }

    @Conversation
    void transactionModesComeFirstAndDoNotLast(Stage stage) {
        WireClient a = stage.connect("work_mem", "6MB");
        stage.swap();
        a.query(
                "begin; set transaction isolation level repeatable read, read only; show transaction_isolation; commit");
        stage.swap();
        a.batch(extended("vacuum t"));
        stage.compareSettings(a, "transaction_isolation", "transaction_read_only");
    }

    @Conversation(pins = 1)
    void setInsideADoBlock(Stage stage) {
        afterQueries(
                stage,
                List.of(
                        "do $$ begin set work_mem = '6MB'; perform set_config('app.tenant', 'do', false); set app.other = 1; end $$"),
                "work_mem",
                "app.tenant",
                "app.other");
    }

    @Conversation(pins = 1)
    void dynamicSetInsideADoBlock(Stage stage) {
        afterQueries(stage, List.of("do $$ begin execute format('set app.%s = 1', 'made'); end $$"), "app.made");
    }

    @Conversation(pins = 1)
    void procedureCommitsASettingAndThenFails(Stage stage) {
        stage.database().sql("""
                create procedure p() language plpgsql as $$
                begin set work_mem = '6MB'; commit; set lock_timeout = '2s'; raise 'no'; end $$""");
        afterQueries(stage, List.of("call p()"), "work_mem", "lock_timeout");
    }

    @Conversation
    void setIsTransactional(Stage stage) {
        afterQueries(
                stage,
                List.of(
                        "begin; set work_mem = '9MB'; rollback",
                        "begin; set local lock_timeout = '3s'; set statement_timeout = '8s'; commit",
                        "set work_mem = 'nonsense'",
                        "set time zone 'Asia/Tokyo'; select 1/0"),
                "work_mem",
                "lock_timeout",
                "statement_timeout",
                "TimeZone");
    }

    @Conversation
    void savepointsUndoSettings(Stage stage) {
        afterQueries(
                stage,
                List.of(
                        "begin",
                        "set work_mem = '5MB'",
                        "savepoint p",
                        "set work_mem = '6MB'; set app.x = 1",
                        "select 1/0",
                        "rollback to p",
                        "savepoint q; set time zone 'Europe/Oslo'; release q",
                        "commit"),
                "work_mem",
                "app.x",
                "TimeZone");
    }

    @Conversation
    void setAndItsUseArePipelined(Stage stage) {
        WireClient a = stage.connect();
        a.send(
                query("set work_mem = '5MB'"),
                query("show work_mem"),
                extended("set work_mem = '6MB'"),
                sync(),
                query("show work_mem"));
        WireTest.readies(a, 4);
        stage.compareSettings(a, "work_mem");
    }

    @Conversation
    void settingsOfAClientThatLeftAreGone(Stage stage) {
        WireClient a = stage.connect();
        a.query("set work_mem = '5MB'; set role visitor");
        a.query("begin; set app.tenant = 'x'; commit; begin");
        a.drop();
        stage.compareSettings(stage.connect(), "work_mem", "role", "app.tenant");
    }

    @Conversation
    void startupOptionsApply(Stage stage) {
        WireClient a =
                stage.connect("options", "-c statement_timeout=6s --search_path=other", "extra_float_digits", "2");
        stage.swap();
        a.query("select 1");
        stage.compareSettings(a, "statement_timeout", "search_path", "extra_float_digits");
    }

    @Conversation
    void startupOptionsInAllTheirSpellings(Stage stage) {
        WireClient a = stage.connect(
                "options",
                "  -capp.words=two\\ words\\\\ --lock-timeout=4s -c work_mem=5MB -c role=visitor",
                "work_mem",
                "6MB");
        a.query("select current_user");
        stage.compareSettings(a, "app.words", "lock_timeout", "work_mem");
    }

    @Conversation
    void startupValuesAreReportedAsTheServerSpellsThem(Stage stage) {
        WireClient a = stage.connect(
                "timezone", "asia/tokyo", "datestyle", "iso", "client_encoding", "latin1", "application_name", "shop");
        a.query("select 1");
        stage.compareSettings(a, "TimeZone", "DateStyle", "client_encoding", "application_name");
    }

    @Conversation
    void resetAllReturnsToStartupValues(Stage stage) {
        returnsToStartupValues(stage, "reset all");
    }

    @Conversation
    void resetReturnsToStartupValues(Stage stage) {
        returnsToStartupValues(stage, "reset timezone; set work_mem to default");
    }

    @Conversation
    void discardAllReturnsToStartupValues(Stage stage) {
        returnsToStartupValues(stage, "discard all");
    }

    @Conversation
    void setToTheServersDefaultOverridesAStartupValue(Stage stage) {
        WireClient a = stage.connect("TimeZone", "Europe/Oslo", "work_mem", "6MB");
        a.query("set time zone 'UTC'; set work_mem = '4MB'");
        stage.compareSettings(a, "TimeZone", "work_mem");
    }

    @Conversation
    void shortTimeoutDoesNotHitTheNextClient(Stage stage) {
        WireClient a = stage.connect();
        a.query("set statement_timeout = '400ms'");
        stage.connect().query("select pg_sleep(0.5)");
        stage.swap();
        a.query("select pg_sleep(30)");
    }

    @Conversation
    void everySettingThatASessionCanChangeFollowsItsClient(Stage stage) {
        WireClient a = stage.connect();
        a.query(stage.database().sql("""
                select string_agg(format('select set_config(%L, %L, false) is null', name, setting), ';' order by name)
                from pg_settings where context in ('user', 'superuser')
                  and name !~ '^transaction_|_library_path|_control_path|session_preload'"""));
        String mine = "select name, setting from pg_settings where source = 'session' and name !~ '^transaction_'";
        stage.connect().query(mine);
        stage.swap();
        a.query(mine).orThrow();
    }

    @Conversation(pins = 1)
    void settingThatOnlyASuperuserMayReadOutlastsARole(Stage stage) {
        WireClient a = stage.connect();
        a.query("set dynamic_library_path = '$libdir:/opt'; set role visitor").orThrow();
        stage.connect().query("show dynamic_library_path");
        stage.swap();
        a.query("reset role; show dynamic_library_path").orThrow();
    }

    @Conversation
    void deferrableDefaultsDoNotMakeASetWait(Stage stage) {
        WireClient a = stage.connect();
        try (WireClient writer = stage.database().login().connect()) {
            writer.value("begin isolation level serializable; insert into t values (1)");
            a.query("set session characteristics as transaction isolation level serializable, read only, deferrable");
            stage.swap();
            a.query("show transaction_isolation; show transaction_deferrable");
        }
    }

    private static void afterQueries(Stage stage, List<String> queries, String... settings) {
        WireClient a = stage.connect();
        queries.forEach(a::query);
        stage.compareSettings(a, settings);
    }

    private static void identityAfter(Stage stage, String... commands) {
        WireClient a = stage.connect();
        WireClient b = stage.connect();
        for (String command : commands) {
            a.query(command);
            b.query("select current_user, session_user");
            stage.swap();
            a.query("select current_user, session_user");
            for (String name : List.of("is_superuser", "session_authorization")) {
                stage.reported(a, name);
                stage.reported(b, name);
            }
        }
    }

    private static void returnsToStartupValues(Stage stage, String reset) {
        WireClient a = stage.connect("TimeZone", "Europe/Oslo", "work_mem", "6MB");
        a.query("set time zone 'Asia/Tokyo'; set work_mem = '7MB'");
        a.query(reset);
        stage.reported(a, "TimeZone");
        stage.compareSettings(a, "TimeZone", "work_mem");
    }
}
