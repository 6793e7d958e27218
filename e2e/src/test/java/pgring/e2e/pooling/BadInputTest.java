package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.assertFatal;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.flush;
import static pgring.testkit.wire.Frontend.frame;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.sync;

import java.util.List;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.Body;
import pgring.testkit.wire.WireClient;

/** A malformed packet ends its own connection with a proper error, and costs nobody else anything. */
class BadInputTest {
    private static final List<byte[]> MALFORMED = List.of(
            frame('?', new byte[0]),
            frame('p', new byte[1]),
            new Body().int8('Q').int32(3).toByteArray(),
            new Body().int8('Q').int32(-1).toByteArray(),
            new Body().int8('P').int32(Integer.MAX_VALUE - 1).toByteArray(),
            frame('S', new byte[1]),
            frame('P', new byte[] {'s'}),
            frame('B', new byte[] {'p'}),
            frame('D', new byte[0]),
            frame('C', new byte[] {'S', 0, 0}));

    @OnEachEngine
    void betweenTransactions(Rig rig) {
        Site site = rig.site("pool_size=1");
        WireClient bystander = site.connect();
        for (byte[] packet : MALFORMED) {
            assertFatal(site.connect().send(packet, sync()), "08P01");
            assertThat(bystander.value("select 1")).isEqualTo("1");
        }
    }

    @OnEachEngine
    void insideATransactionWhichIsRolledBack(Rig rig) {
        Site site = rig.site("pool_size=1");
        WireClient bystander = site.connect();
        for (byte[] packet : MALFORMED) {
            WireClient client = site.connect();
            client.value("begin; insert into t values (1)");
            assertFatal(client.send(packet, query("commit")), "08P01");
            assertThat(bystander.value("select count(*) from t")).isEqualTo("0");
        }
    }

    @OnEachEngine
    void afterAWriteThatNoSyncHasCommitted(Rig rig) {
        Site site = rig.site("pool_size=1");
        WireClient client = site.connect().send(extended("insert into t values (1)"), flush());
        client.until('C');
        assertFatal(client.send(MALFORMED.getFirst(), sync()), "08P01");
        assertThat(site.connect().value("select count(*) from t")).isEqualTo("0");
    }
}
