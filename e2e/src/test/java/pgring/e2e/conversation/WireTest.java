package pgring.e2e.conversation;

import static pgring.e2e.rig.Checks.background;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.testkit.wire.Frontend.bind;
import static pgring.testkit.wire.Frontend.bindBinary;
import static pgring.testkit.wire.Frontend.bindPortal;
import static pgring.testkit.wire.Frontend.close;
import static pgring.testkit.wire.Frontend.closePortal;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.copyData;
import static pgring.testkit.wire.Frontend.copyDone;
import static pgring.testkit.wire.Frontend.describe;
import static pgring.testkit.wire.Frontend.describePortal;
import static pgring.testkit.wire.Frontend.execute;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.flush;
import static pgring.testkit.wire.Frontend.functionCall;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;
import static pgring.testkit.wire.Frontend.terminate;

import java.util.List;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import pgring.e2e.rig.Database;
import pgring.testkit.wire.WireClient;

/** Pipelines, errors, portals and odd messages: the pooler must know exactly which replies are still owed. */
class WireTest {
    private static final int INT4PL = 177;

    @Conversation
    void pipelineOfThreeSyncs(Stage stage) {
        WireClient a = stage.connect();
        for (String sql : List.of("select 1", "select pg_sleep(0.1)", "select 3")) {
            a.send(extended(sql), sync());
        }
        readies(a, 3);
        stage.swap();
    }

    @Conversation
    void flushWithoutSync(Stage stage) {
        WireClient a = stage.connect();
        a.send(parse("s", "select $1::int"), describe("s"), flush()).until('T');
        a.batch(run("s", 7));
        stage.swap();
    }

    @Conversation
    void errorSkipsASimpleQuery(Stage stage) {
        WireClient a = stage.connect();
        a.send(extended("select 1/0"), query("select 2"), flush()).until('E');
        a.batch();
        stage.swap();
        a.query("select 3");
    }

    @Conversation
    void suspendedPortal(Stage stage) {
        WireClient a = stage.connect();
        a.send(parse("x", "select generate_series(1, 5)"), bindPortal("x", "x"), execute("x", 2), flush())
                .until('s');
        a.batch(execute("x", 2), closePortal("x"));
        stage.swap();
        a.batch(run("x"));
    }

    @Conversation
    void emptyQueries(Stage stage) {
        WireClient a = stage.connect();
        a.query("");
        a.query("-- ping");
        a.batch(parse("", ";"), bind(""), describePortal(""), execute());
        a.batch();
        stage.swap();
    }

    @Conversation
    void fastPathCall(Stage stage) {
        WireClient a = stage.connect();
        a.send(functionCall(INT4PL, 20, 22)).ready();
        stage.swap();
        a.send(functionCall(INT4PL, Integer.MAX_VALUE, 1), functionCall(INT4PL, 1, 1), functionCall(0));
        readies(a, 3);
        stage.swap();
    }

    @Conversation
    void messagesLargerThanAnyBuffer(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("big", "select md5($1), repeat('y', 3000000) -- " + "z".repeat(300_000)));
        stage.swap();
        a.batch(run("big", "x".repeat(8_000_000)));
    }

    @Conversation
    void requestsWaitBehindMoreSqlThanMayBeUnanswered(Stage stage) {
        WireClient a = stage.connect();
        String padding = " -- " + "x".repeat(5_000_000);
        a.send(query("copy t from stdin" + padding), copyData("1\n"), copyDone(), query("table t"));
        readies(a, 2);
        a.batch(extended("select 1/0"), parse("s", "table t" + padding), run("s"));
        a.batch(parse("s", "table t" + padding), run("s"));
        stage.swap();
        a.batch(run("s"), run("s"));
    }

    @Conversation
    void vanishingClientCommitsNothing(Stage stage) {
        WireClient a = stage.connect();
        a.send(extended("insert into t values (1)"), flush()).until('C');
        a.drop();
        stage.connect().query("select count(*) from t");
    }

    @Conversation
    void terminateCommitsNothing(Stage stage) {
        WireClient a = stage.connect();
        a.send(extended("insert into t values (1)"), flush()).until('C');
        a.send(terminate()).untilClosed();
        stage.connect().query("select count(*) from t");
    }

    @Conversation
    void cancelKeepsTheSession(Stage stage) {
        WireClient a = stage.connect();
        stage.database().closeGate();
        a.send(query(Database.GATED));
        stage.database().awaitAtGate(1);
        a.cancel();
        a.ready();
        stage.swap();
        a.query("select 1");
    }

    @Conversation
    void cancelReachesAStatementThatIsBeingParsedAgain(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("s", "table t"));
        stage.swap();
        try (WireClient locker = stage.database().login().connect()) {
            locker.value("begin; lock table t");
            a.send(run("s"), sync());
            eventuallyEquals(1, () -> stage.database().backends("wait_event = 'relation'"));
            a.cancel();
            a.ready();
        }
        a.batch(run("s"));
    }

    @Conversation
    void closedPortalsCountAgainstNoLimit(Stage stage) {
        WireClient a = stage.connect();
        a.query("begin");
        a.batch(parse("s", "copy t to stdout"));
        a.batch(IntStream.range(0, 1100)
                .mapToObj(i -> concat(bindPortal("p" + i, "s"), closePortal("p" + i)))
                .toArray(byte[][]::new));
        a.query("commit");
    }

    @Conversation
    void cancelEndsOnlyOneBatchOfAPipeline(Stage stage) {
        WireClient a = stage.connect();
        stage.database().closeGate();
        a.send(extended(Database.GATED), parse("s", "select 1"), sync(), parse("s", "select 2"), run("s"), sync());
        stage.database().awaitAtGate(1);
        a.cancel();
        readies(a, 2);
        stage.swap();
        a.batch(run("s"));
    }

    @Conversation
    void errorInTheMiddleOfAPipeline(Stage stage) {
        WireClient a = stage.connect();
        a.send(extended("insert into t values (1)"), sync());
        a.send(
                extended("insert into t values (2)"),
                extended("insert into t values (1)"),
                extended("select 1"),
                sync());
        a.send(extended("insert into t values (3)"), sync(), query("table t"));
        readies(a, 4);
        stage.swap();
    }

    @Conversation
    void errorThatOnlySyncReveals(Stage stage) {
        WireClient a = stage.connect();
        a.query("create table d(a int unique deferrable initially deferred)");
        a.batch(extended("set work_mem = '7MB'"), parse("s", "insert into d values (1), (1)"), run("s"));
        stage.swap();
        a.query("show work_mem");
        a.batch(describe("s"));
    }

    /** Newer versions of PostgreSQL keep the transaction open until the Sync. */
    @Conversation(pins = 1)
    void simpleQueryFollowsAnUnsyncedBatch(Stage stage) {
        WireClient a = stage.connect();
        a.send(extended("insert into t values (1)"), query("select count(*) from t"))
                .ready();
        stage.swap();
        a.query("table t");
        a.batch();
    }

    @Conversation
    void bareSyncsAndFlushes(Stage stage) {
        WireClient a = stage.connect();
        a.send(sync(), flush(), sync(), query("select 1"), sync());
        readies(a, 4);
        a.send(flush());
        stage.swap();
        a.query("select 2");
    }

    @Conversation
    void failedTransactionRefusesAllButItsEnd(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("s", "select 1"), parse("end", "rollback"));
        stage.swap();
        a.query("begin; select 1/0");
        a.batch(run("s"));
        a.batch(describe("s"));
        a.batch(parse("later", "select 2"));
        a.batch(run("end"));
        stage.swap();
        a.batch(run("s"), run("later"));
    }

    @Conversation
    void portalLastsAsLongAsItsTransaction(Stage stage) {
        WireClient a = stage.connect();
        a.query("begin");
        a.batch(parse("s", "select generate_series(1, 5)"), bindPortal("p", "s"), execute("p", 2));
        a.batch(describePortal("p"), execute("p", 1));
        a.query("fetch 1 from p");
        a.query("commit");
        stage.swap();
        a.batch(execute("p", 1));
    }

    @Conversation
    void chainedTransactionsKeepTheirServer(Stage stage) {
        WireClient a = stage.connect();
        a.query("begin isolation level repeatable read; insert into t values (1); commit and chain");
        a.query("show transaction_isolation; insert into t values (2); rollback; begin; insert into t values (3)");
        a.query("commit");
        stage.swap();
        a.query("table t");
    }

    @Conversation
    void noticesArriveAmongRows(Stage stage) {
        WireClient a = stage.connect();
        a.query(
                "create function noisy(i int) returns int as $$ begin raise notice 'n'; return i; end $$ language plpgsql");
        a.batch(extended("select noisy(i) from generate_series(1, 300) i"));
        stage.swap();
        a.query("commit; select noisy(1); select 1/0; select 2");
    }

    @Conversation
    void binaryAndNullValues(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("s", "select $1::int + 1, $2::bytea, $3::text"));
        stage.swap();
        a.batch(
                bindBinary("s", new byte[] {0, 0, 1, 0}, new byte[] {0, 'Z', 0, 0, 0, 5}, null),
                describePortal(""),
                execute());
    }

    @Conversation
    void everythingArrivesAByteAtATime(Stage stage) {
        WireClient a = stage.connect();
        a.trickle(parse("s", "select $1::text"), describe("s"), sync(), query("set work_mem = '5MB'"));
        readies(a, 2);
        stage.swap();
        a.trickle(run("s", "slow"), close("s"), sync(), query("show work_mem"));
        readies(a, 2);
    }

    @Conversation
    void pipelineLongerThanTheSocketsHold(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("s", "select $1::text"));
        stage.swap();
        int batches = 4000;
        Supplier<WireClient> writer = background(() -> a.send(IntStream.range(0, batches)
                .mapToObj(i -> concat(run("s", i + "x".repeat(2000)), sync()))
                .toArray(byte[][]::new)));
        readies(a, batches);
        var _ = writer.get();
        stage.swap();
    }

    @Conversation
    void fatalErrorEndsTheSession(Stage stage) {
        stage.connect()
                .send(query("select pg_terminate_backend(pg_backend_pid()), pg_sleep(30)"))
                .untilClosed();
        stage.swap();
        stage.connect().query("select 1");
    }

    static void readies(WireClient client, int count) {
        for (int i = 0; i < count; i++) {
            client.ready();
        }
    }
}
