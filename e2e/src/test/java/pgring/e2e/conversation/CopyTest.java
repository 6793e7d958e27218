package pgring.e2e.conversation;

import static pgring.testkit.wire.Frontend.copyData;
import static pgring.testkit.wire.Frontend.copyDone;
import static pgring.testkit.wire.Frontend.copyFail;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.flush;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import pgring.testkit.wire.WireClient;

/** COPY changes which messages get a reply. */
class CopyTest {
    @Conversation
    void extendedCopySwallowsASync(Stage stage) {
        WireClient a = stage.connect();
        a.send(extended("copy t from stdin"), sync()).until('G');
        a.batch(copyData("1\n2\n"), copyDone());
        stage.swap();
        a.query("copy t to stdout");
    }

    @Conversation
    void copyFailsWhileTheClientSends(Stage stage) {
        WireClient a = stage.connect();
        a.send(query("copy t from stdin")).until('G');
        a.send(copyData("oops\n")).ready();
        a.send(copyData("2\n"), copyDone());
        stage.swap();
        a.query("select count(*) from t");
    }

    @Conversation
    void extendedCopyFailsWhileTheClientSends(Stage stage) {
        WireClient a = stage.connect();
        a.send(extended("copy t from stdin"), sync()).until('G');
        a.send(copyData("oops\n")).until('E');
        a.batch(copyData("2\n"), copyDone());
        stage.swap();
        a.query("select count(*) from t");
    }

    @Conversation
    void clientGivesUpACopy(Stage stage) {
        WireClient a = stage.connect();
        a.send(query("copy t from stdin")).until('G');
        a.send(copyData("1\n"), copyFail("changed my mind")).ready();
        stage.swap();
        a.send(extended("copy t from stdin"), sync()).until('G');
        a.batch(copyData("1\n"), copyFail("again"));
        stage.swap();
        a.query("select count(*) from t");
    }

    @Conversation
    void syncAndFlushInsideACopyAreIgnored(Stage stage) {
        WireClient a = stage.connect();
        a.send(query("copy t from stdin")).until('G');
        a.send(copyData("1\n"), sync(), flush(), copyData("2"), sync(), copyData("3\n"), copyDone())
                .ready();
        stage.swap();
        a.query("table t");
    }

    @Conversation
    void wholeCopyIsSentWithoutWaiting(Stage stage) {
        WireClient a = stage.connect();
        a.send(extended("copy t from stdin"), sync(), copyData("1\n"), copyDone(), sync(), query("table t"));
        WireTest.readies(a, 2);
        stage.swap();
        a.send(query("copy t from stdin"), copyData("2\n"), copyDone(), query("table t"));
        WireTest.readies(a, 2);
        stage.swap();
    }

    @Conversation
    void copyThatNeverStartsLeavesItsSyncsAlone(Stage stage) {
        WireClient a = stage.connect();
        a.send(extended("copy missing from stdin"), sync(), copyData("1\n"), copyDone(), sync());
        WireTest.readies(a, 2);
        stage.swap();
        a.query("select 1");
    }

    @Conversation
    void twoCopiesInOneQuery(Stage stage) {
        WireClient a = stage.connect();
        a.send(query("copy t from stdin; copy t to stdout; copy t from stdin; table t"))
                .until('G');
        a.send(copyData("1\n"), copyDone()).until('G');
        a.send(copyData("2\n"), copyDone()).ready();
        stage.swap();
    }

    @Conversation
    void copyFailsOnlyAtItsEnd(Stage stage) {
        WireClient a = stage.connect();
        a.batch(parse("s", "copy t from stdin"));
        stage.swap();
        a.send(run("s"), sync()).until('G');
        a.batch(copyData("1\n1\n"), copyDone());
        stage.swap();
        a.query("select count(*) from t");
    }

    @Conversation
    void copyOutFailsHalfway(Stage stage) {
        WireClient a = stage.connect();
        a.batch(extended("copy (select 1 / (3000 - i) from generate_series(1, 5000) i) to stdout"));
        stage.swap();
        a.query("select 1");
    }

    @Conversation
    void largeCopyInBothDirections(Stage stage) {
        WireClient a = stage.connect();
        a.query("create table wide(a text)");
        a.send(query("copy wide from stdin")).until('G');
        for (int i = 0; i < 200; i++) {
            a.send(copyData((i + "v".repeat(i * 300) + "\n")));
        }
        a.send(copyDone()).ready();
        stage.swap();
        a.query("copy wide to stdout");
    }

    @Conversation
    void clientVanishesDuringACopy(Stage stage) {
        WireClient a = stage.connect();
        a.send(query("copy t from stdin")).until('G');
        a.send(copyData("1\n")).drop();
        stage.connect().query("select count(*) from t");
    }
}
