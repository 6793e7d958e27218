package pgring.e2e.conversation;

import static pgring.testkit.wire.Frontend.close;
import static pgring.testkit.wire.Frontend.closePortal;
import static pgring.testkit.wire.Frontend.describe;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;

import java.util.List;
import pgring.testkit.wire.WireClient;

/** Things that cannot move to another server, and notifications. */
class SessionObjectsTest {
    @Conversation(pins = 1)
    void advisoryLock(Stage stage) {
        WireClient a = stage.connect();
        WireClient b = stage.connect();
        a.query("select pg_advisory_lock(1)");
        b.query("select pg_try_advisory_xact_lock(1)");
        stage.swap();
        a.query("select pg_advisory_unlock(1)");
    }

    @Conversation(pins = 1)
    void advisoryLockIsCountedAndSurvivesARollback(Stage stage) {
        WireClient a = stage.connect();
        WireClient b = stage.connect();
        a.batch(extended("select pg_try_advisory_lock($1::int)", 1), run("", 1), extended("select 1/0"));
        for (int round = 0; round < 3; round++) {
            b.query("select pg_try_advisory_xact_lock(1)");
            stage.swap();
            a.query("select pg_advisory_unlock(1)");
        }
    }

    @Conversation(pins = 1)
    void temporaryTable(Stage stage) {
        staysWithItsClient(stage, "create temp table scratch as select 1 as x", "select * from scratch");
    }

    @Conversation(pins = 1)
    void temporaryTableByItsSchema(Stage stage) {
        staysWithItsClient(stage, "select 1 as x into pg_temp.scratch", "select * from scratch");
    }

    @Conversation(pins = 1)
    void temporaryTableBySearchPath(Stage stage) {
        staysWithItsClient(stage, "set search_path = pg_temp; create table scratch(x int)", "select * from scratch");
    }

    @Conversation(pins = 1)
    void temporaryTableFromADoBlock(Stage stage) {
        staysWithItsClient(
                stage, "do $$ begin execute 'create te' || 'mp table scratch(x int)'; end $$", "table scratch");
    }

    @Conversation(pins = 1)
    void temporarySequence(Stage stage) {
        staysWithItsClient(stage, "create temporary sequence n", "select nextval('n')");
    }

    @Conversation(pins = 1)
    void temporaryFunction(Stage stage) {
        staysWithItsClient(
                stage, "create function pg_temp.f() returns int as 'select 1' language sql", "select pg_temp.f()");
    }

    @Conversation(pins = 1)
    void temporaryTableHidesARealOneFromItsOwnerOnly(Stage stage) {
        WireClient a = stage.connect();
        WireClient b = stage.connect();
        a.query("create temp table t as select 'mine' as b");
        a.batch(parse("s", "select * from t"), describe("s"), run("s"));
        b.batch(parse("s", "select * from t"), describe("s"), run("s"));
        a.query("drop table t");
        stage.swap();
        b.batch(run("s"));
    }

    @Conversation(pins = 1)
    void heldCursor(Stage stage) {
        staysWithItsClient(stage, "declare c cursor with hold for select generate_series(1, 9)", "fetch 2 from c");
    }

    @Conversation(pins = 1)
    void sqlPrepare(Stage stage) {
        staysWithItsClient(stage, "prepare plus(int) as select $1 + 1", "execute plus(1)");
    }

    @Conversation(pins = 1)
    void sqlPrepareSharesItsNamesWithTheProtocol(Stage stage) {
        WireClient a = stage.connect();
        a.query("prepare plus(int) as select $1 + 1");
        stage.swap();
        a.batch(describe("plus"), run("plus", 1));
        a.batch(parse("plus", "select 1"));
        a.batch(close("plus"));
        a.query("execute plus(1)");
    }

    @Conversation(pins = 1)
    void settingsChangedWhilePinnedFollowAfterwards(Stage stage) {
        WireClient a = stage.connect();
        a.query("create temp table scratch(x int)");
        a.query("set work_mem = '6MB'");
        a.query("discard temp");
        stage.compareSettings(a, "work_mem");
    }

    @Conversation(pins = 1)
    void listen(Stage stage) {
        WireClient a = stage.connect();
        WireClient b = stage.connect();
        a.query("listen jobs");
        stage.swap();
        b.query("notify jobs, 'hello'");
        a.until('A');
    }

    @Conversation(pins = 1)
    void channelsAreSeparateAndUnlistenEndsOne(Stage stage) {
        WireClient a = stage.connect();
        WireClient b = stage.connect();
        a.batch(extended("LISTEN Jobs"));
        a.query("listen \"Odd \"\"name\"; listen jobs; listen last");
        b.query("notify jobs, '1'; notify other; select pg_notify('Odd \"name', '2'); notify last");
        List.of(1, 2, 3).forEach(_ -> a.until('A'));
        a.query("unlisten jobs");
        stage.swap();
        b.query("notify jobs, '3'; notify last, '4'");
        a.until('A');
    }

    @Conversation(pins = 2)
    void listenIsTransactional(Stage stage) {
        WireClient a = stage.connect();
        a.query("begin; listen undone; rollback");
        a.query("begin");
        a.query("listen kept");
        a.query("commit");
        a.query("begin; unlisten *; rollback");
        stage.swap();
        stage.connect().query("notify undone; notify kept");
        a.until('A');
    }

    @Conversation(pins = 1)
    void notificationWaitsForTheEndOfATransaction(Stage stage) {
        WireClient a = notifiedInATransaction(stage);
        a.query("select pg_sleep(0.1)");
        a.send(query("commit")).until('A');
    }

    @Conversation(pins = 2)
    void listenerHearsItsOwnNotificationOnce(Stage stage) {
        WireClient a = stage.connect();
        a.query("listen jobs");
        stage.swap();
        a.query("notify jobs, 'mine'");
        stage.database().sql("notify jobs, 'next'");
        a.until('A');
    }

    @Conversation(pins = 1)
    void discardAllStopsListening(Stage stage) {
        WireClient a = stage.connect();
        a.query("listen old");
        a.query("discard all");
        a.query("listen fresh");
        stage.connect().query("notify old; notify fresh");
        a.until('A');
    }

    @Conversation(pins = 1)
    void unlistenDropsWhatWaitedForTheTransaction(Stage stage) {
        WireClient a = notifiedInATransaction(stage);
        a.query("unlisten jobs");
        a.query("commit");
        stage.database().sql("notify last");
        a.until('A');
    }

    @Conversation(pins = 1)
    void listeningAgainKeepsWhatWaitedForTheTransaction(Stage stage) {
        WireClient a = notifiedInATransaction(stage);
        a.query("unlisten *; listen jobs");
        a.query("commit");
        stage.database().sql("notify last; notify jobs, 'late'");
        a.until('A');
        a.query("select 1");
    }

    @Conversation
    void closeMessageEndsAPin(Stage stage) {
        WireClient a = stage.connect();
        a.query("declare c cursor with hold for select 1");
        a.batch(closePortal("c"));
        stage.swap();
        a.query("prepare p as select 1");
        a.batch(close("p"));
        stage.swap();
    }

    @Conversation
    void stringsThatADoBlockNeverExecutesDoNotPin(Stage stage) {
        WireClient a = stage.connect();
        a.query("do $$ begin perform 'load', 'Set up complete'; end $$");
        stage.swap();
        a.query("select 1");
    }

    /** A listener on jobs and last, whose open transaction keeps it from a notification that another has heard. */
    private static WireClient notifiedInATransaction(Stage stage) {
        WireClient a = stage.connect();
        WireClient witness = stage.connect();
        a.query("listen jobs; listen last");
        witness.query("listen jobs");
        a.query("begin");
        stage.database().sql("notify jobs, 'early'");
        witness.until('A');
        return a;
    }

    private static void staysWithItsClient(Stage stage, String create, String use) {
        WireClient a = stage.connect();
        WireClient b = stage.connect();
        a.query(create);
        for (int round = 0; round < 2; round++) {
            b.query(use);
            stage.swap();
            a.query(use);
        }
    }
}
