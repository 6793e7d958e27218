package pgring.e2e.faults;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static pgring.e2e.rig.Checks.assertFatal;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.testkit.wire.Frontend.frame;
import static pgring.testkit.wire.Frontend.query;

import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import pgring.e2e.rig.Database;
import pgring.e2e.rig.FakeServer;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.Io;
import pgring.testkit.Postgres;
import pgring.testkit.wire.Body;
import pgring.testkit.wire.Reply;
import pgring.testkit.wire.WireClient;

/** Servers that die, refuse, stall or talk nonsense. */
class ServerTroubleTest {
    private static final Profile IMPATIENT =
            Profile.SPREAD.with("server_down_timeout", "0.5").with("server_login_retry", "0.2");
    private static final Profile PATIENT = Profile.SPREAD
            .with("server_down_timeout", 60)
            .with("max_parallel_server_logins", 2)
            .with("server_reset_query", "select broken_reset()");

    @OnEachEngine
    void killedIdleBackendIsHandedToNobody(Rig rig) {
        Site site = rig.site(PATIENT, "pool_size=3");
        List<WireClient> clients = site.connect(3);
        for (int round = 0; round < 5; round++) {
            clients.forEach(client -> client.value("begin; select 1"));
            clients.forEach(client -> client.value("commit"));
            site.database().killBackends();
            // A query that overtakes the news is sent, and may never be sent again.
            eventuallyEquals(0, () -> site.show("SERVERS").size());
        }
        assertThat(clients.getFirst().value("select 1")).isEqualTo("1");
    }

    @OnEachEngine
    void queryIsNeverSentAgainAfterItsBackendDies(Rig rig) {
        Site site = rig.site(PATIENT, "pool_size=1");
        site.database().sql("create sequence runs");
        site.database().closeGate();
        WireClient client = site.connect().send(query("select nextval('runs'); " + Database.GATED));
        site.database().awaitAtGate(1);
        site.database().killBackends();
        assertFatal(client, "57P01");
        assertThat(site.connect().value("select last_value from runs")).isEqualTo("1");
    }

    @OnEachEngine
    void failedResetIsLoggedAndRetiresTheServer(Rig rig) {
        Site site = rig.site(PATIENT, "pool_size=1 pool_mode=session");
        WireClient first = site.connect();
        String backend = first.value("select pg_backend_pid()");
        first.close();
        assertThat(site.connect().value("select pg_backend_pid()")).isNotEqualTo(backend);
        site.pgring().awaitLog("broken_reset");
    }

    @OnEachEngine
    void queryNeverRunsIfItsSettingsCannotBeRestored(Rig rig) {
        Site site = rig.site(PATIENT, "pool_size=1");
        String role = Shared.role();
        WireClient client = site.connect();
        WireClient other = site.connect();
        client.value("set role " + role);
        other.value("drop role " + role);
        assertThat(client.send(query("insert into t values (1)"))
                        .untilClosed()
                        .error()
                        .orElseThrow()
                        .severity())
                .isEqualTo("FATAL");
        assertThat(other.value("select current_user || count(*) from t")).isEqualTo("postgres0");
        site.pgring().awaitLog("cannot restore the session's settings");
    }

    @OnEachEngine
    void missingDatabaseIsRelayedAtOnce(Rig rig) {
        assertThat(rig.site(PATIENT, "dbname=absent").login().refusal().comparable())
                .isEqualTo("E FATAL 3D000");
    }

    @OnEachEngine
    void serverThatIsStartingUpIsTriedAgain(Rig rig) {
        // Not its connections, since pgring may also look whether the port is open.
        var logins = new AtomicInteger();
        var server = rig.own(new FakeServer((socket, _) -> {
            if (logins.incrementAndGet() <= 3) {
                socket.getOutputStream().write(FakeServer.fatal("57P03"));
                socket.close();
            } else {
                FakeServer.serveUntilQuery(socket, FakeServer.greeting());
            }
        }));
        assertThat(rig.site(PATIENT, server.target()).connect().parameter("server_version"))
                .isEqualTo("18.0");
        assertThat(logins).hasValue(4);
    }

    @OnEachEngine
    void parallelServerLoginsAreCapped(Rig rig) {
        var server = rig.own(new FakeServer((socket, number) -> {
            if (number == 1) {
                FakeServer.serveUntilQuery(socket, FakeServer.greeting());
            }
        }));
        Site site = rig.site(PATIENT, server.target());
        site.connect(12).forEach(client -> client.send(query("select 1")));
        site.awaitWaiting(11);
        eventuallyEquals(3, server::connections);
        site.database().sql("select pg_sleep(0.3)");
        assertThat(server.connections()).isEqualTo(3);
    }

    @OnEachEngine
    void lifetimesOfServersOpenedTogetherEndApart(Rig rig) {
        Site site = rig.site(PATIENT, "pool_size=10 server_lifetime=4");
        List<WireClient> clients = site.connect(10);
        clients.forEach(client -> client.send(query("begin; select 1")));
        clients.forEach(WireClient::ready);
        site.database().sql("""
                create table lives as select pid, backend_start, clock_timestamp() as seen from pg_stat_activity
                where datname = current_database() and state = 'idle in transaction'""");
        clients.forEach(client -> client.value("commit"));
        eventuallyEquals(
                null,
                () -> site.database()
                        .sql(
                                "update lives set seen = clock_timestamp() where pid in (select pid from pg_stat_activity) returning pid"));
        String spread = "select extract(epoch from max(seen - backend_start) - min(seen - backend_start)) from lives";
        assertThat(Double.parseDouble(site.database().sql(spread))).isGreaterThan(0.1);
    }

    @OnEachEngine
    void silentServerIsGivenUp(Rig rig) {
        var server = rig.own(new FakeServer((_, _) -> {}));
        Site site = rig.ownSite(IMPATIENT.with("server_connect_timeout", "0.3"), server.target());
        assertThat(site.login().refusal().toString()).startsWith("E FATAL").contains("timeout");
    }

    @OnEachEngine
    void nonsenseFromAServerEndsOnlyItsClient(Rig rig) {
        for (byte[] nonsense :
                List.of(new Body().int8('D').int32(-7).toByteArray(), frame('Z', new byte[0]), new byte[0])) {
            var server = rig.own(new FakeServer((socket, _) -> {
                FakeServer.serveUntilQuery(socket, FakeServer.greeting());
                socket.getOutputStream().write(nonsense);
                socket.shutdownOutput();
            }));
            Reply reply = rig.site(PATIENT, server.target())
                    .connect()
                    .send(query("select 1"))
                    .untilClosed();
            assertThat(reply.types()).isEqualTo("E");
            assertThat(reply.sqlState()).startsWith("08");
        }
    }

    @OnEachEngine
    void unreachableServerGivesAClearErrorAndServiceResumes(Rig rig) {
        Postgres server = Postgres.builder().start();
        Site site = rig.ownSite(server, IMPATIENT, "");
        WireClient idle = site.connect();
        idle.value("set work_mem = '6MB'");
        WireClient unlucky = site.connect();
        server.stop();
        eventuallyEquals(0, () -> site.pools("sv_idle"));
        assertThat(unlucky.query("select 1").error().orElseThrow().toString())
                .startsWith("E ERROR 08006")
                .containsIgnoringCase("refused");
        assertThat(site.login().refusal().toString())
                .startsWith("E FATAL 08006")
                .containsIgnoringCase("refused");

        server.start();
        eventually(() -> assertThatCode(
                        () -> site.connect().send(query("select 1")).ready().orThrow())
                .doesNotThrowAnyException());
        assertThat(unlucky.value("select 1")).isEqualTo("1");
        assertThat(idle.value("show work_mem")).isEqualTo("6MB");
    }

    @OnEachEngine
    void newClientsLearnOfAPromotion(Rig rig) {
        Postgres primary = Postgres.builder().start();
        Postgres standby = rig.own(primary.replica());
        Site site = rig.ownSite(primary, IMPATIENT, "pool_size=1 port=" + standby.port());
        WireClient old = site.connect();
        assertThat(old.parameter("in_hot_standby")).isEqualTo("on");
        standby.promote();
        assertThat(old.value("select pg_is_in_recovery()")).isEqualTo("f");
        assertThat(old.parameter("in_hot_standby")).isEqualTo("off");
        eventuallyEquals("off", () -> site.connect().parameter("in_hot_standby"));
    }

    @OnEachEngine
    void newClientsLearnOfAnUpgrade(Rig rig) {
        var sockets = new CopyOnWriteArrayList<Socket>();
        var server = rig.own(new FakeServer((socket, number) -> {
            sockets.add(socket);
            FakeServer.serveUntilQuery(
                    socket,
                    new String(FakeServer.greeting(), ISO_8859_1)
                            .replace("18.0", number == 1 ? "17.0" : "18.0")
                            .getBytes(ISO_8859_1));
        }));
        Site site = rig.site(PATIENT, server.target());
        assertThat(site.connect().parameter("server_version")).isEqualTo("17.0");
        Io.run(sockets.getFirst()::close);
        eventuallyEquals("18.0", () -> site.connect().parameter("server_version"));
    }
}
