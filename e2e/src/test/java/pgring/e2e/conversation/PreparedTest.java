package pgring.e2e.conversation;

import static pgring.testkit.wire.Frontend.bind;
import static pgring.testkit.wire.Frontend.bindPortal;
import static pgring.testkit.wire.Frontend.close;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.describe;
import static pgring.testkit.wire.Frontend.describePortal;
import static pgring.testkit.wire.Frontend.execute;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.functionCall;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import java.util.List;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import pgring.testkit.wire.WireClient;

/** Prepared statements belong to their client. Each server holds at most eight here. */
class PreparedTest {
    private static final int INT4 = 23;
    private static final int TEXT = 25;
    private static final String TWO_SCHEMAS =
            "create schema other; create table other.t as select 'other'::text as b; insert into t values (1)";
    private static final String NOON = """
            create function noon() returns float8 language plpgsql as $$
              begin return extract(epoch from '2020-01-01 12:00'::timestamptz); end $$""";
    private static final String IN_OSLO = """
            create function in_oslo() returns float8 language plpgsql set timezone = 'Europe/Oslo'
              as 'begin return noon(); end'""";

    @Conversation
    void followsItsClient(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("s", "select $1::int + 1"));
        stage.swap();
        a.batch(describe("s"));
        stage.swap();
        a.batch(run("s", 1));
    }

    @Conversation
    void unnamedSurvivesASync(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("", "select 'mine'"), describe(""));
        stage.swap();
        a.batch(run(""));
    }

    @Conversation
    void unnamedIsNeverAnotherClients(Stage stage) {
        WireClient a = stage.connect();
        WireClient b = stage.connect();
        a.batch(extended("select 'a'"));
        b.batch(run(""));
        b.batch(describe(""));
        b.batch(extended("select 'b'"));
        a.batch(run(""));
    }

    @Conversation
    void unnamedEndsWithASimpleQueryAFailedParseOrAClose(Stage stage) {
        WireClient a = stage.connect();
        for (byte[] ending :
                List.of(query("select 2"), concat(parse("", "nonsense"), sync()), concat(close(""), sync()))) {
            a.batch(parse("", "select 1"));
            stage.swap();
            a.send(ending).ready();
            stage.swap();
            a.batch(run(""));
        }
    }

    @Conversation
    void unnamedSurvivesTheReadingBackOfSettings(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("set", "set work_mem = '6MB'"), run("set"), parse("", "show work_mem"));
        a.batch(run(""));
        stage.swap();
        a.batch(run(""));
    }

    @Conversation
    void parseAfterAnErrorNeverHappened(Stage stage) {
        WireClient a = stage.connect();
        a.batch(extended("select 1/0"), parse("s", "select 1"));
        a.batch(parse("s", "select 2"), run("s"));
    }

    @Conversation
    void closeAfterAnErrorNeverHappened(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("s", "select 1"));
        a.send(extended("select 1/0"), close("s"), parse("s", "select 2"), sync(), run("s"), sync());
        WireTest.readies(a, 2);
        stage.swap();
        a.batch(run("s"));
    }

    @Conversation
    void skippedBindPreparesNothing(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("s", "select 1"));
        stage.swap();
        a.send(extended("select 1/0"), run("s"), sync(), run("s"), sync());
        WireTest.readies(a, 2);
    }

    @Conversation
    void failedParseCanBeRetried(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("s", "select * from later"));
        a.query("create table later(x int)");
        a.batch(parse("s", "select * from later"), run("s"));
    }

    @Conversation
    void failedParseIsKnownToTheNextBatchOfThePipeline(Stage stage) {
        WireClient a = stage.connect();
        a.send(parse("s", "nonsense"), sync(), run("s"), sync(), parse("s", "select 1"), sync(), run("s"), sync());
        WireTest.readies(a, 4);
    }

    @Conversation
    void duplicateAndUnknownNames(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("s", "select 1"));
        stage.swap();
        a.batch(parse("s", "select 2"));
        a.batch(run("missing"));
        a.batch(close("missing"), run("s"));
    }

    @Conversation
    void nameErrorsAbortTheTransaction(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("s", "select 1"));
        for (byte[] mistake : List.of(parse("s", "select 2"), bind("missing"), describe("missing"))) {
            stage.swap();
            a.query("begin; insert into t values (1)");
            a.batch(mistake);
            a.query("commit");
            a.batch(extended("insert into t values (2)"), mistake);
            a.query("table t");
        }
    }

    @Conversation
    void nameIsUsedAgainWithinOneBatch(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("s", "select 1"), run("s"), close("s"), parse("s", "select 'two'"), run("s"));
        stage.swap();
        a.batch(run("s"), close("s"), run("s"));
    }

    @Conversation
    void namesAreComparedByTheirFirst63Bytes(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("n".repeat(63) + "a", "select 1"), parse("Größe \"x\"", "select 2"));
        stage.swap();
        a.batch(run("n".repeat(63) + "b"), run("Größe \"x\""));
    }

    @Conversation
    void clientsUseOneNameForDifferentTexts(Stage stage) {
        WireClient a = stage.connect();
        WireClient b = stage.connect();
        a.batch(parse("s", "select 'a'"), parse("same", "select 1"));
        b.batch(parse("s", "select 'b'"), parse("same", "select 1"));
        a.batch(run("s"), close("same"));
        stage.swap();
        b.batch(run("s"), run("same"));
        a.batch(run("s"), run("same"));
    }

    @Conversation
    void survivesARollback(Stage stage) {
        WireClient a = stage.connect();
        a.query("begin");
        a.batch(parse("s", "select 1"));
        a.query("rollback");
        stage.swap();
        a.batch(run("s"));
    }

    @Conversation
    void freshParseSeesNewSchema(Stage stage) {
        stage.connect().batch(parse("s", "select * from t"), run("s"));
        WireClient b = stage.connect();
        b.query("alter table t add column b text");
        b.batch(parse("s", "select * from t"), describe("s"), run("s"));
    }

    @Conversation
    void freshParseInfersNewParameterTypes(Stage stage) {
        stage.connect().batch(parse("s", "insert into t values ($1)"), describe("s"));
        WireClient b = stage.connect();
        b.query("alter table t alter a type text");
        b.batch(parse("s", "insert into t values ($1)"), describe("s"), run("s", "word"));
    }

    @Conversation
    void staleStatementIsRefusedBeforeItRuns(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("s", "insert into t values (1) returning *"), describe("s"));
        a.query("alter table t add column b text");
        a.batch(run("s"));
        stage.swap();
        a.batch(run("s"));
        a.query("select count(*) from t");
        a.batch(close("s"), parse("s", "insert into t values (1) returning *"), describe("s"), run("s"));
    }

    @Conversation
    void staleStatementStaysStaleBesideAFreshOne(Stage stage) {
        WireClient a = stage.connect();
        WireClient b = stage.connect();
        a.batch(parse("s", "select * from t"), bind("s"), describePortal(""), execute());
        b.query("alter table t add column b text; insert into t values (1, 'x')");
        b.batch(parse("s", "select * from t"), describe("s"), run("s"));
        a.batch(run("s"));
        b.batch(run("s"));
        stage.swap();
        a.batch(run("s"));
        b.batch(run("s"));
    }

    @Conversation
    void droppedTableIsReportedAndItsReturnForgiven(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("s", "select a from t"), describe("s"));
        a.query("drop table t");
        stage.swap();
        a.batch(run("s"));
        a.query("create table t(a int)");
        a.batch(run("s"));
    }

    @Conversation
    void sameTextUnderAnotherSearchPath(Stage stage) {
        stage.database().sql(TWO_SCHEMAS);
        WireClient a = stage.connect();
        WireClient b = stage.connect("search_path", "other");
        for (WireClient client : List.of(a, b)) {
            client.batch(parse("s", "select * from t"), describe("s"));
        }
        for (int round = 0; round < 2; round++) {
            a.batch(run("s"));
            b.batch(run("s"));
            stage.swap();
        }
    }

    @Conversation
    void planThatHoldsOneTenantServesNoOther(Stage stage) {
        stage.database()
                .sql("create function tenant() returns text immutable language plpgsql"
                        + " as $$ begin return current_setting('app.tenant'); end $$");
        WireClient a = stage.connect("app.tenant", "first");
        WireClient b = stage.connect();
        b.query("set app.tenant = 'second'");
        for (WireClient client : List.of(a, b)) {
            client.batch(parse("s", "select tenant()"));
        }
        for (int round = 0; round < 3; round++) {
            a.batch(run("s"));
            b.batch(run("s"));
            stage.swap();
        }
    }

    @Conversation
    void planThatHoldsALocalValueServesNoOtherClient(Stage stage) {
        stage.database().sql("""
                create function setting() returns text stable return current_setting('app.tenant');
                create function tenant() returns text immutable language plpgsql as 'begin return setting(); end';
                create view mine as select tenant()""");
        List<WireClient> clients = List.of(stage.connect(), stage.connect());
        for (String sql : List.of("select tenant()", "table mine", "select quote_ident('a')")) {
            clients.forEach(client -> client.batch(parse(sql, sql)));
            for (int i = 0; i < 6; i++) {
                WireClient client = clients.get(i % 2);
                client.query("begin; set local app.tenant = " + i % 2);
                client.query(sql.contains("quote") && i % 2 == 0 ? "set local quote_all_identifiers = on" : "");
                client.batch(run(sql));
                client.query("commit");
            }
        }
    }

    @Conversation
    void plansInsideRoutinesHoldNoOtherClientsSettings(Stage stage) {
        stage.database().sql("""
                create function tenant() returns text immutable return current_setting('app.tenant', true);
                create function whose() returns text language plpgsql as 'begin return tenant(); end';
                create function noon() returns float8 language plpgsql as $$
                  begin return extract(epoch from '2020-01-01 12:00'::timestamptz); end $$;
                create procedure tell() language plpgsql as $$ begin commit; raise notice '%', noon(); end $$""");
        WireClient tokyo = stage.connect("TimeZone", "Asia/Tokyo", "app.tenant", "first");
        WireClient plain = stage.connect("app.tenant", "second");
        WireClient local = stage.connect();
        for (int round = 0; round < 2; round++) {
            for (String sql : List.of("select noon()", "call tell()", "select whose()")) {
                tokyo.query(sql);
                plain.batch(extended(sql));
                tokyo.batch(extended(sql));
                plain.query(sql);
            }
            plain.query("select noon()");
            local.query(
                    "begin isolation level repeatable read; set local time zone 'Europe/Oslo'; select noon(); commit");
            plain.query("begin");
            plain.query("set transaction isolation level serializable; select noon(); commit");
            local.query("begin");
            local.batch(extended("select set_config($1, 'Europe/Oslo', true)", "TimeZone"), extended("select noon()"));
            local.query("commit");
        }
    }

    @Conversation
    void routineThatFoldsATenantHasItsOwnClientsInEveryPlace(Stage stage) {
        stage.database().sql("""
                create function tenant() returns text immutable return current_setting('app.tenant');
                create function returned() returns text language plpgsql as 'begin return tenant(); end';
                create view seen as select current_setting('app.tenant') as a;
                create function viewed() returns text immutable language sql as 'select a from seen';
                create function by_view() returns text language plpgsql as 'begin return viewed(); end';
                create table owned(a text);
                create function stamp() returns trigger language plpgsql as 'begin new.a := tenant(); return new; end';
                create trigger stamp before insert on owned for each row execute function stamp()""");
        List<WireClient> clients = List.of(stage.connect("app.tenant", "a"), stage.connect("app.tenant", "b"));
        for (String sql :
                List.of("select returned()", "select by_view()", "insert into owned values ('') returning a")) {
            clients.forEach(client -> client.query(sql));
        }
    }

    @Conversation
    void domainThatFoldsATenantChecksForItsOwnClient(Stage stage) {
        // No call shows in the text, so DDL that bypassed pgring would count only a second later.
        try (WireClient owner = stage.connect()) {
            owner.value("""
                    create function tenant() returns text immutable return current_setting('app.tenant');
                    create domain own text check (value = tenant())""");
        }
        for (String tenant : List.of("a", "b")) {
            try (WireClient client = stage.connect("app.tenant", tenant)) {
                client.query("select 'a'::own");
            }
        }
    }

    @Conversation
    void othersPlansAreGoneBeforeALongQueryOrAFastPathCall(Stage stage) {
        stage.database().sql(NOON + ";" + IN_OSLO);
        WireClient usual = stage.connect();
        WireClient client = stage.connect();
        usual.query("select noon()");
        client.query(
                "begin; set local time zone 'Asia/Tokyo'; select noon(); commit /*" + " ".repeat(1_100_000) + "*/");

        String inTokyo = "set local time zone 'Asia/Tokyo'; select noon()";
        for (String sql : List.of(
                inTokyo + " ".repeat(1_100_000),
                "select in_oslo()" + " ".repeat(1_100_000),
                " ".repeat(200_000) + inTokyo,
                "set transaction isolation level serializable;" + " ".repeat(200_000) + inTokyo,
                "set transaction isolation level serializable; select noon()" + " ".repeat(1_100_000))) {
            usual.query("select noon()");
            WireClient fresh = stage.connect();
            fresh.query("begin");
            fresh.query(sql);
            fresh.query("commit");
        }
        for (String sql : List.of("rollback; begin; " + inTokyo, inTokyo)) {
            usual.query("select noon()");
            client.query("begin; select 1/0");
            client.send(close("none"), query(sql + " ".repeat(200_000))).ready();
            client.query("rollback");
        }

        usual.query("select noon()");
        int oid = Integer.parseInt(stage.database().sql("select 'noon'::regproc::oid"));
        client.send(extended("begin"), extended("set local time zone 'Asia/Tokyo'"), functionCall(oid))
                .ready();
        client.query("commit");
    }

    @Conversation
    void routineWithASettingOfItsOwnLeavesNoPlanEvenAtItsFirstCall(Stage stage) {
        stage.database().sql(NOON);
        WireClient client = stage.connect();
        client.query("select noon() where false");
        stage.database().sql(IN_OSLO);
        client.query("select in_oslo()");
        stage.connect().query("select noon()");
    }

    @Conversation
    void othersPlansAreGoneWhereverAClientChangesItsZone(Stage stage) {
        stage.database().sql(NOON + ";" + IN_OSLO);
        WireClient usual = stage.connect();
        byte[] zone = extended("set local time zone 'Asia/Tokyo'");
        byte[] noon = extended("select noon()");
        List<Consumer<WireClient>> ways = List.of(
                client -> client.query("select in_oslo()"),
                client -> client.send(extended("begin"), zone, query("select noon()"), query("rollback"))
                        .until('C'),
                client -> client.send(
                                extended("begin"),
                                zone,
                                query("select noon() /*" + " ".repeat(100_000) + "*/"),
                                query("rollback"))
                        .until('C'),
                client -> client.send(extended("select 1/0"), zone, noon, sync(), zone, noon, sync())
                        .until('E'));
        for (int i = 0; i < ways.size(); i++) {
            usual.query("select noon()");
            WireClient client = stage.connect();
            ways.get(i).accept(client);
            for (int answers = i == 0 ? 0 : 2; answers > 0; answers--) {
                client.ready();
            }
        }
        usual.query("select noon()");
    }

    @Conversation
    void searchPathChangesInsideTheTransaction(Stage stage) {
        stage.database().sql(TWO_SCHEMAS);
        WireClient a = stage.connect();
        WireClient b = stage.connect();
        b.batch(parse("s", "select * from t"), describe("s"), run("s"));
        a.query("begin; set local search_path = other");
        a.batch(parse("s", "select * from t"), describe("s"), run("s"));
        a.query("commit");
        b.batch(run("s"));
    }

    @Conversation
    void literalsKeepTheMeaningTheyWereParsedWith(Stage stage) {
        WireClient a = stage.connect("DateStyle", "ISO, DMY", "TimeZone", "Asia/Tokyo");
        WireClient b = stage.connect("DateStyle", "ISO, MDY");
        String sql = "select '01/02/2020'::date, extract(epoch from '2020-01-01 00:00'::timestamptz)";
        a.batch(parse("s", sql));
        b.batch(parse("s", sql));
        for (int round = 0; round < 2; round++) {
            a.batch(run("s"));
            b.batch(run("s"));
            stage.swap();
        }
    }

    @Conversation
    void sameTextWithOtherParameterTypes(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("int", "select $1", INT4), parse("text", "select $1", TEXT));
        stage.swap();
        a.batch(describe("int"), run("int", "007"), describe("text"), run("text", "007"));
    }

    @Conversation
    void sqlDeallocateInATransaction(Stage stage) {
        WireClient a = stage.connect();
        a.query("begin");
        a.batch(parse("stmt_1", "insert into t values (1)"), run("stmt_1"));
        a.query("DEALLOCATE stmt_1");
        a.query("commit");
        a.query("select count(*) from t");
    }

    @Conversation
    void sqlDeallocateInAllItsSpellings(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("a", "select 1"), parse("B", "select 2"), parse("c", "select 3"), parse("d", "select 4"));
        stage.swap();
        a.query("/* tidy */ deallocate prepare A;");
        a.query("deallocate B");
        a.batch(extended("deallocate \"B\""));
        a.query("select 1; deallocate c; select 2");
        a.query("select 1/0; deallocate d");
        stage.swap();
        List.of("a", "B", "c", "d").forEach(name -> a.batch(run(name)));
    }

    @Conversation
    void deallocateAllIsPerClient(Stage stage) {
        oneClientForgets(stage, "deallocate all");
    }

    @Conversation
    void discardAllIsPerClient(Stage stage) {
        oneClientForgets(stage, "discard all");
    }

    @Conversation
    void refusedDiscardAllForgetsNothing(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("s", "select 1"));
        a.query("begin; discard all");
        a.query("rollback");
        stage.swap();
        a.batch(run("s"));
    }

    @Conversation
    void pipelineGoesOnAfterDeallocateAll(Stage stage) {
        WireClient a = stage.connect();
        a.send(parse("s", "select 1"), run("s"), sync(), query("deallocate all"));
        a.send(run("s"), sync(), parse("s", "select 1"), run("s"), sync());
        WireTest.readies(a, 4);
    }

    @Conversation
    void evictionIsInvisible(Stage stage) {
        WireClient a = stage.connect();
        a.batch(thirty(i -> parse("s" + i, "select " + i)));
        stage.swap();
        a.batch(thirty(i -> run("s" + i)));
    }

    @Conversation
    void skippedEvictionsAreInvisibleToo(Stage stage) {
        WireClient a = stage.connect();
        a.batch(thirty(i -> parse("s" + i, "select " + i)));
        a.send(extended("select 1/0"), thirty(i -> run("s" + i)), sync(), thirty(i -> run("s" + (29 - i))), sync());
        WireTest.readies(a, 2);
        a.batch(thirty(i -> run("s" + i)));
    }

    @Conversation
    void openPortalOutlivesTheEvictionOfItsStatement(Stage stage) {
        WireClient a = stage.connect();
        a.batch(
                parse("s", "select generate_series(1, 4)"),
                bindPortal("p", "s"),
                execute("p", 2),
                thirty(i -> parse("s" + i, "select " + i)),
                execute("p", 0));
    }

    private static void oneClientForgets(Stage stage, String command) {
        WireClient a = stage.connect();
        WireClient b = stage.connect();
        a.batch(parse("s", "select 1"), run("s"));
        b.batch(parse("s", "select 1"), run("s"));
        a.query(command);
        b.batch(run("s"));
        a.batch(parse("s", "select 2"), run("s"));
    }

    private static byte[] thirty(IntFunction<byte[]> message) {
        return concat(IntStream.range(0, 30).mapToObj(message).toArray(byte[][]::new));
    }

    @Conversation
    void invalidStatementIsDescribedUpToItsParameters(Stage stage) {
        WireClient a = stage.connect();
        a.query("create table gone(a int)");
        a.batch(parse("changed", "select * from t where a = $1"), parse("dropped", "select * from gone where a = $1"));
        a.query("alter table t add b text; drop table gone");
        stage.swap();
        a.batch(describe("changed"));
        a.batch(describe("dropped"));
        a.query("begin; select 1 / 0");
        a.batch(describe("dropped"));
        a.query("rollback");
    }

    @Conversation
    void newStatementFindsATableThatHidesTheOneOfAnOlderCopy(Stage stage) {
        WireClient a = stage.connect("search_path", "public,other");
        a.query("create table other.shadowed as select 'old' as a");
        a.batch(parse("s", "table shadowed"), run("s"));
        stage.swap();
        a.batch(run("s"));
        a.query("create table public.shadowed as select 'new' as a");

        WireClient b = stage.connect("search_path", "public,other");
        b.batch(parse("s", "table shadowed"), run("s"));
        stage.swap();
        b.batch(run("s"));
    }
}
