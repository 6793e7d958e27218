package pgring.e2e.conversation;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.sync;

import java.util.List;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.WireClient;

/** A cancel of a pipeline that waits for a server hits its first request, which directly would long have ended. */
class QueuedCancelTest {
    @OnEachEngine
    void statementsOfACancelledBeginNeverRunHoweverLateTheyCome(Rig rig) {
        Site site = rig.site("pool_size=1 defer_begin=0");
        for (byte[] first : List.of(query("begin"), concat(extended("start transaction"), sync()))) {
            WireClient client = cancelWhileQueued(site, first);
            assertThat(List.of(client.ready().sqlState(), client.ready().sqlState()))
                    .containsExactly("57014", "25P02");
            assertThat(client.batch(extended("insert into t values (2)")).sqlState())
                    .isEqualTo("25P02");
            assertThat(client.batch(extended("commit"))
                            .orThrow()
                            .ofType('C')
                            .getFirst()
                            .strings(0))
                    .containsExactly("ROLLBACK");
            assertThat(client.value("select count(*) from t")).isEqualTo("0");
        }
    }

    @OnEachEngine
    void writeNeverRunsWithoutTheSettingThatWasMeantToPrecedeIt(Rig rig) {
        Site site = rig.site("pool_size=1 defer_begin=0");
        for (byte[] first : List.of(
                query("set role visitor"),
                concat(extended("select set_config($1, 'a', false)", "app.tenant"), sync()))) {
            assertThat(cancelWhileQueued(site, first).untilClosed().sqlState()).isEqualTo("57014");
            assertThat(site.connect().value("select count(*) from t")).isEqualTo("0");
        }
    }

    /** Returns a client that has pipelined an insert behind the request. */
    private static WireClient cancelWhileQueued(Site site, byte[] request) {
        WireClient holder = site.holder();
        WireClient client = site.connect().send(concat(request, query("insert into t values (1)")));
        site.awaitWaiting(1);
        client.cancel();
        holder.value("commit");
        return client;
    }
}
