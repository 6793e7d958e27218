package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.assertFatal;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.testkit.wire.Frontend.query;

import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import pgring.e2e.rig.Database;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** Each timeout ends what it should, with PostgreSQL's own SQLSTATE, and leaves the pool usable. */
class TimeoutsTest {
    private static final Profile SHORT = Profile.SPREAD
            .with("server_idle_timeout", 1)
            .with("query_wait_notify", 1)
            .with("server_check_delay", 0)
            .with("server_check_query", "select nextval('checks')");

    @OnEachEngine
    void queryWaitTimeoutEndsAWaiterWhoseQueryNeverRuns(Rig rig) {
        Site site = rig.site("pool_size=1 query_wait_timeout=0.3");
        WireClient holder = patiently(site::holder);
        WireClient waiter = site.connect().send(query("insert into t values (1)"));
        assertThat(assertFatal(waiter, "57014").text()).contains("query_wait_timeout");
        holder.value("commit");
        assertThat(patiently(site::holder).value("select count(*) from t")).isEqualTo("0");
    }

    @OnEachEngine
    void queryTimeoutStopsTheQueryOnTheServer(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().closeGate();
        String role = Shared.role();
        WireClient client = rig.connect(site.addUser(role, "", "")).send(query(Database.GATED));
        site.database().awaitAtGate(1);
        site.addUser(role, "", "query_timeout=1");
        assertThat(assertFatal(client, "57014").text()).isEqualTo("query timeout");
        site.database().awaitAtGate(0);
        assertThat(rig.connect(site.addUser(role, "", "query_timeout=60")).value("select 1"))
                .isEqualTo("1");
    }

    @OnEachEngine
    void idleTransactionTimeoutRollsBack(Rig rig) {
        Site site = rig.site("pool_size=1");
        Login login = site.addUser(Shared.role(), "", "idle_transaction_timeout=1");
        WireClient client = rig.connect(login);
        client.value("begin; insert into t values (1); select pg_sleep(1.3)");
        assertFatal(client, "25P03");
        assertThat(rig.connect(login).value("select count(*) from t")).isEqualTo("0");
    }

    @OnEachEngine
    void transactionTimeoutEndsABusyTransaction(Rig rig) {
        Site site = rig.site("pool_size=1");
        String role = Shared.role();
        WireClient client = rig.connect(site.addUser(role, "", ""));
        client.value("begin; insert into t values (1)");
        IntStream.range(0, 100).forEach(_ -> client.send(query("select pg_sleep(0.1)")));
        site.addUser(role, "", "transaction_timeout=1");
        assertFatal(client, "25P04");
        Login login = site.addUser(role, "", "transaction_timeout=60");
        assertThat(rig.connect(login).value("select count(*) from t")).isEqualTo("0");
    }

    @OnEachEngine
    void clientIdleTimeoutSparesARunningQuery(Rig rig) {
        WireClient client = rig.connect(rig.site("").addUser(Shared.role(), "", "client_idle_timeout=1"));
        client.value("select pg_sleep(1.3)");
        assertThat(assertFatal(client, "57P05").text()).contains("client_idle_timeout");
    }

    @OnEachEngine
    void clientIdleTimeoutSparesAClientThatHasItsServerBySessionPooling(Rig rig) {
        Login login = rig.site("pool_mode=session").addUser(Shared.role(), "", "client_idle_timeout=1");
        WireClient served = rig.connect(login);
        served.value("select 1");
        assertFatal(rig.connect(login), "57P05");
        assertThat(served.value("select 2")).isEqualTo("2");
    }

    @OnEachEngine
    void clientIdleTimeoutStartsAfterTheLogin(Rig rig) {
        Login login =
                rig.site("connect_query='select pg_sleep(1)'").addUser(Shared.role(), "", "client_idle_timeout=1");
        long startNs = System.nanoTime();
        assertFatal(rig.connect(login), "57P05");
        assertThat(Duration.ofNanos(System.nanoTime() - startNs)).isGreaterThanOrEqualTo(Duration.ofSeconds(2));
    }

    @OnEachEngine
    void longWaitIsAnnounced(Rig rig) {
        Site site = checked(rig, "pool_size=1");
        WireClient holder = site.holder();
        WireClient waiter = site.connect().send(query("select 1"));
        assertThat(waiter.read().type()).isEqualTo('N');
        holder.value("commit");
        assertThat(waiter.ready().types()).isEqualTo("TDCZ");
    }

    @OnEachEngine
    void idleServersCloseDownToTheMinimum(Rig rig) {
        Site site = checked(rig, "pool_size=4 min_pool_size=1");
        List<WireClient> holders = Stream.generate(site::holder).limit(4).toList();
        assertThat(site.database().backends()).isEqualTo(4);
        holders.forEach(holder -> holder.value("commit"));
        eventuallyEquals(1, site.database()::backends);
        assertThat(holders.getFirst().value("select 1")).isEqualTo("1");
    }

    @OnEachEngine
    void serverThatFailsItsCheckIsNotHandedOut(Rig rig) {
        Site site = checked(rig, "pool_size=1");
        WireClient client = site.connect();
        String first = client.value("select pg_backend_pid()");
        eventually(
                () -> assertThat(client.value("select is_called from checks")).isEqualTo("t"));
        site.database().sql("drop sequence checks");
        eventually(() -> assertThat(client.value("select pg_backend_pid()")).isNotEqualTo(first));
    }

    @OnEachEngine
    void lifetimeWaitsForTheEndOfATransaction(Rig rig) {
        Site site = rig.site("pool_size=1 server_lifetime=0.5");
        WireClient client = site.connect();
        client.value("set work_mem = '6MB'");
        String backend = client.value("begin; select pg_backend_pid() from pg_sleep(0.8)");
        assertThat(client.value("select pg_backend_pid()")).isEqualTo(backend);
        client.value("commit");
        eventuallyEquals(0, () -> site.database().backends("pid = " + backend));
        assertThat(client.value("show work_mem")).isEqualTo("6MB");
    }

    @OnEachEngine
    void fullPoolReplacesAServerThatHasServedWithoutBeingAskedAndOnlyOnce(Rig rig) {
        Site site = rig.site("pool_size=1 server_lifetime=1.5");
        String backend = site.connect().value("select pg_backend_pid()");
        eventuallyEquals(1, () -> site.database().backends("pid <> " + backend));
        assertThat(site.database().backends("pid = " + backend)).isZero();
        eventuallyEquals(0, () -> site.database().backends());
    }

    @OnEachEngine
    void lifetimeOfZeroUsesEachServerOnce(Rig rig) {
        WireClient client =
                rig.ownSite(Profile.SPREAD.with("server_lifetime", 0), "").connect();
        assertThat(Stream.generate(() -> client.value("select pg_backend_pid()"))
                        .limit(3))
                .doesNotHaveDuplicates();
    }

    private static Site checked(Rig rig, String settings) {
        Site site = rig.site(SHORT, settings);
        site.database().sql("create sequence checks");
        return site;
    }

    /** On a busy machine, even the opening of a server can outlast a short query_wait_timeout. */
    private static WireClient patiently(Supplier<WireClient> attempt) {
        return Awaitility.await().pollInSameThread().ignoreExceptions().until(attempt::get, Objects::nonNull);
    }
}
