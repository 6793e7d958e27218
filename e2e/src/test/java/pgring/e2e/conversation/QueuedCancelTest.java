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
    void writeDoesNotRunWithoutWhatWasMeantToPrecedeIt(Rig rig) {
        Site site = rig.site("pool_size=1");
        for (byte[] first : List.of(
                query("begin"),
                concat(extended("start transaction"), sync()),
                query("set role visitor"),
                concat(extended("select set_config($1, 'a', false)", "app.tenant"), sync()))) {
            WireClient client = cancelledWhileQueued(site, first);
            assertThat(client.ready().sqlState()).isEqualTo("57014");
            assertThat(client.value("select count(*) from t")).isEqualTo("0");
        }
    }

    /** Returns a client that is still owed the answer to an insert, which it had pipelined behind the request. */
    private static WireClient cancelledWhileQueued(Site site, byte[] request) {
        WireClient holder = site.holder();
        WireClient client = site.connect().send(concat(request, query("insert into t values (1)")));
        site.awaitWaiting(1);
        client.cancel();
        assertThat(client.ready().sqlState()).isEqualTo("57014");
        holder.value("commit");
        return client;
    }
}
