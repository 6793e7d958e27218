package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.assertFatal;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;

import java.util.List;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.WireClient;

class DeferredBeginTest {
    @OnEachEngine
    void loneBeginTakesNoServerAndStillOpensTheTransaction(Rig rig) {
        Site site = rig.site("pool_size=1");
        List<WireClient> clients = site.connect(3);
        clients.get(0).query("BEGIN;").orThrow();
        clients.get(1)
                .batch(extended("start transaction isolation level repeatable read read only"))
                .orThrow();
        assertThat(clients.get(2).value("select 1")).isEqualTo("1");

        clients.get(0).value("insert into t values (1)");
        clients.get(0).value("rollback");
        assertThat(site.database().rows()).isZero();
        assertThat(
                        clients.get(1)
                                .value(
                                        "select current_setting('transaction_isolation') || current_setting('transaction_read_only')"))
                .isEqualTo("repeatable readon");
    }

    @OnEachEngine
    void refusedFirstStatementFailsTheTransaction(Rig rig) {
        Site site = rig.site("pool_size=1");
        WireClient client = site.connect();
        WireClient holder = site.holder();
        client.value("begin");
        client.send(query("insert into t values (1)"));
        site.awaitWaiting(1);
        client.cancel();
        assertThat(client.ready().sqlState()).isEqualTo("57014");
        holder.value("commit");

        assertThat(client.query("insert into t values (2)").sqlState()).isEqualTo("25P02");
        client.value("commit");
        assertThat(site.database().rows()).isZero();
    }

    @OnEachEngine
    void transactionSurvivesTheLossOfIdleServersBeforeItsFirstStatement(Rig rig) {
        Site site = rig.site("pool_size=1");
        WireClient client = site.connect();
        client.value("begin");
        site.database().killBackends();
        eventually(() -> assertThat(site.show("SERVERS")).isEmpty());

        client.value("insert into t values (1)");
        client.value("rollback");
        assertThat(site.database().rows()).isZero();
    }

    @OnEachEngine
    void clientCanPrepareAndEndItsTransactionWhileThePoolIsFull(Rig rig) {
        Site site = rig.site("pool_size=1");
        WireClient client = site.connect();
        site.holder();
        client.value("begin");
        assertThat(client.batch(parse("s", "select 1")).toString()).contains("1, Z T");

        client.send(query("rollback"));
        site.awaitWaiting(1);
        client.cancel();
        assertThat(client.ready().toString()).contains("57014").contains("Z I");
    }

    @OnEachEngine
    void idleTransactionTimeoutCountsFromTheBegin(Rig rig) {
        WireClient client = rig.ownSite(Profile.SPREAD.with("idle_transaction_timeout", "0.2"), "")
                .connect();
        client.value("begin");
        assertFatal(client, "25P03");
    }
}
