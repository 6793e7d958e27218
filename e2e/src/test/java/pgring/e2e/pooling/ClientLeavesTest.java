package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.flush;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.sync;
import static pgring.testkit.wire.Frontend.terminate;

import java.util.List;
import java.util.function.Function;
import pgring.e2e.rig.Database;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** A client that vanishes costs neither a server nor anybody else's time. */
class ClientLeavesTest {
    @OnEachEngine
    void duringAQuery(Rig rig) {
        serverIsReused(rig, site -> {
            site.database().closeGate();
            WireClient client = site.connect().send(query("begin; insert into t values (1); " + Database.GATED));
            site.database().awaitAtGate(1);
            return client;
        });
    }

    @OnEachEngine
    void duringAHugeResult(Rig rig) {
        serverIsReused(rig, site -> {
            WireClient client = site.connect().send(query("select repeat('x', 1000), generate_series(1, 100000000)"));
            client.until('D');
            return client;
        });
    }

    @OnEachEngine
    void insideATransaction(Rig rig) {
        serverIsReused(rig, site -> {
            WireClient client = site.connect();
            client.value("begin; insert into t values (1)");
            return client;
        });
    }

    @OnEachEngine
    void withTerminateBehindARequestItStillGetsTheWholeAnswer(Rig rig) {
        Site site = rig.site("");
        for (int rows : List.of(1, 100, 20_000)) {
            WireClient client = site.connect()
                    .send(query("select repeat('x', 1000), generate_series(1, " + rows + ")"), terminate());
            assertThat(client.ready().ofType('D')).hasSize(rows);
            assertThat(client.untilClosed().ofType('E')).isEmpty();
        }
    }

    @OnEachEngine
    void requestsInFrontOfATerminateRunThoughNobodyWaitsForThem(Rig rig) {
        Site site = rig.site(Profile.SPREAD.withClientTls("allow"), "pool_size=1");
        site.database().sql("create table kept(a int)");
        WireClient holder = site.holder();
        byte[] insert = concat(extended("insert into kept values (1)"), sync());
        List<byte[]> requests = List.of(
                query("insert into kept select 1 from pg_sleep(0.3)"),
                concat(query("set work_mem = '5MB'"), insert),
                concat(query("begin"), insert, extended("commit")),
                concat(query("select repeat('x', 1000) from generate_series(1, 2000)"), insert));
        for (Login login : List.of(site.login(), site.login().tls(Shared.AUTHORITY.context()))) {
            requests.forEach(request -> login.connect().send(request).close());
            // With no Sync, PostgreSQL would not commit this one either.
            login.connect().send(extended("insert into kept values (100)")).close();
        }
        site.awaitWaiting(10);
        holder.value("commit");

        site.awaitWaiting(0);
        eventually(() -> assertThat(site.pools("cl_active")).isOne());
        assertThat(holder.value("select sum(a) from kept")).isEqualTo("8");
    }

    @OnEachEngine
    void whileQueued(Rig rig) {
        Site site = rig.site("pool_size=1");
        WireClient holder = site.holder();
        List<WireClient> waiters = site.connect(3);
        waiters.forEach(waiter -> waiter.send(query("insert into t values (1)")));
        site.awaitWaiting(3);
        waiters.get(0).drop();
        waiters.get(1).reset();
        waiters.get(2).shutdownOutput();
        site.awaitWaiting(0);
        holder.value("commit");
        assertThat(site.connect().value("select count(*) from t")).isEqualTo("0");
    }

    @OnEachEngine
    void backendThatIgnoresCancelsStillCountsAgainstTheCap(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().closeGate();
        // With no Sync to follow, the server cannot be reused and is told to go at once.
        WireClient client = site.connect().send(extended("""
                do $$ begin loop
                  begin perform pg_advisory_xact_lock_shared(999); exit; exception when query_canceled then null; end;
                end loop; end $$"""), flush());
        site.database().awaitAtGate(1);
        WireClient next = site.connect().send(query("select 1"));
        site.awaitWaiting(1);
        client.drop();
        // Longer than pgring waits for a host that says nothing.
        site.database().sql("select pg_sleep(10.5)");
        assertThat(site.database().backends()).isEqualTo(1);
        site.awaitWaiting(1);
        site.database().openGate();
        assertThat(next.ready().value()).isEqualTo("1");
    }

    private static void serverIsReused(Rig rig, Function<Site, WireClient> begin) {
        Site site = rig.site("pool_size=1");
        WireClient next = site.connect();
        String backend = next.value("select pg_backend_pid()");
        begin.apply(site).drop();
        assertThat(next.value("select pg_backend_pid() || ' ' || count(*) from t"))
                .isEqualTo(backend + " 0");
    }
}
