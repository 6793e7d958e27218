package pgring.e2e.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.assertFatal;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.e2e.routing.Cluster.WHERE;
import static pgring.e2e.routing.Cluster.portOf;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import java.util.List;
import pgring.e2e.rig.FakeServer;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.Pgring;
import pgring.testkit.Postgres;
import pgring.testkit.wire.Body;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.Secrets;
import pgring.testkit.wire.WireClient;

/** What clients notice when their primary stops or is demoted. */
class SwitchoverTest {
    private static final String GATED_INSERT = "insert into notes select %s from gated returning inet_server_port()";

    @OnEachEngine
    void restartAndSwitchoverUnderLoadFailOnlyOpenTransactions(Rig rig) {
        Postgres old = rig.own(Cluster.primary(Postgres.builder()));
        Postgres heir = rig.own(old.replica());
        Site following = site(rig, old, heir, "");
        Site single = rig.site(Cluster.PROFILE, old.target("postgres"));

        Writers throughRestart = rig.own(new Writers(single.login(), following.login(), Cluster::newId));
        throughRestart.awaitProgress();
        old.restart();
        throughRestart.awaitProgress();
        throughRestart.audit(old.login());
        assertThat(throughRestart.otherErrors()).isEmpty();

        Cluster.change(heir, "wal_retrieve_retry_interval", "50ms");
        eventuallyEquals("streaming", () -> old.sql("select state from pg_stat_replication"));
        Writers writers = rig.own(new Writers(following.login(), following.login(), Cluster::newId));
        writers.awaitProgress();
        old.stop();
        heir.promote();
        writers.awaitProgress();
        writers.audit(heir.login());
        assertThat(writers.otherErrors()).isEmpty();
    }

    @OnEachEngine
    void requestIsSentAgainIfTheRestartIsOverBeforePgringNotices(Rig rig) {
        Postgres postgres = rig.own(Cluster.primary(Postgres.builder()));
        Site site = rig.ownSite(Cluster.PROFILE, postgres.target("postgres"));
        Cluster.closeGate(rig, site, postgres);
        WireClient client = rig.connect(site.login().parameter("application_name", site.name()));
        client.send(query(GATED_INSERT.formatted(1)));
        Cluster.awaitAtGate(site, postgres, 1);

        site.pgring().signal("STOP");
        postgres.restart();
        site.pgring().signal("CONT");

        client.ready().orThrow();
        assertThat(postgres.sql("select count(*) from notes")).isEqualTo("1");
    }

    @OnEachEngine
    void shutdownSendsAgainWhatWasRolledBackAndNothingThatMayHaveCommitted(Rig rig) {
        Postgres old = rig.own(Cluster.primary(Postgres.builder()));
        old.sql("""
                create procedure twice() language plpgsql as $$
                  begin insert into notes values (-1); commit; perform from gated; end $$""", "create database remote");
        old.sqlIn("remote", """
                create foreign data wrapper wrapper; create server elsewhere foreign data wrapper wrapper;
                create foreign table far(a int) server elsewhere; create table near(a text)""");
        Postgres heir = rig.own(old.replica());
        Site site = site(rig, old, heir, "");
        Login login = site.login().parameter("application_name", site.name());
        Cluster.closeGate(rig, site, old);

        WireClient prepared = rig.connect(login);
        prepared.batch(parse("insert", GATED_INSERT.formatted("$1::int"))).orThrow();
        List<WireClient> rolledBack = List.of(
                rig.connect(login).send(query(GATED_INSERT.formatted(1))),
                rig.connect(login).send(extended(GATED_INSERT.formatted("$1::int"), 2), sync()),
                prepared.send(run("insert", 3), sync()));
        WireClient procedure = rig.connect(login).send(query("call twice()"));
        WireClient secondStatement =
                rig.connect(login).send(query("insert into notes values (-2); commit; " + Cluster.GATED));
        Cluster.awaitAtGate(site, old, 5);
        WireClient mayWriteElsewhere = site(rig, old, heir, "dbname=remote")
                .connect()
                .send(query("insert into near select pg_sleep(case when inet_server_port() = " + old.port()
                        + " then 60 end)"));
        awaitWaitEvent(old, "PgSleep");

        // It has committed here, and waits for a standby that does not exist.
        Cluster.change(old, "synchronous_standby_names", "absent");
        WireClient committed = site.connect();
        awaitSynchronousCommits(rig, old);
        committed.send(query(Cluster.insert(-3)));
        eventuallyEquals(
                "1",
                () -> old.sql(
                        "select count(*) from pg_stat_activity where wait_event = 'SyncRep' and query like '%-3%'"));

        old.stop();
        heir.promote();

        assertThat(rolledBack.stream().map(client -> client.ready().orThrow()))
                .allSatisfy(reply -> assertThat(reply.value()).isEqualTo(portOf(heir)))
                .extracting(reply -> reply.types().replace("N", ""))
                .containsExactly("TDCZ", "12DCZ", "2DCZ");
        List.of(procedure, secondStatement, mayWriteElsewhere).forEach(client -> assertFatal(client, "57P01"));
        assertFatal(committed, "08006");
        assertThat(heir.sql("select string_agg(id::text, ' ' order by id) from notes"))
                .isEqualTo("-3 -2 -1 1 2 3");
        assertThat(Reports.routes(site)).containsEntry("retry server_stopping", 3);
    }

    @OnEachEngine
    void writeThatAFencedPrimaryRefusesWaitsForTheNewOne(Rig rig) {
        Postgres old = rig.own(Cluster.primary(Postgres.builder()));
        Postgres heir = rig.own(old.replica());
        Site site = site(rig, old, heir, "");
        String insert = "insert into notes values (%s) returning inet_server_port()";
        List<WireClient> clients = site.connect(4);
        clients.forEach(client -> client.value("begin; select 1"));
        clients.subList(0, 3).forEach(client -> client.value("commit"));
        WireClient readOnly = clients.get(2);
        readOnly.value("set default_transaction_read_only = on");
        assertThat(readOnly.query(insert.formatted(0)).sqlState())
                .as("by its own wish")
                .isEqualTo("25006");

        Cluster.change(old, "default_transaction_read_only", "on");
        assertThat(clients.get(3).query("commit; " + insert.formatted(0)).sqlState())
                .as("after its answer has begun")
                .isEqualTo("25006");
        clients.get(0).send(query(insert.formatted(1)));
        clients.get(1).send(extended(insert.formatted("$1"), 2), sync());
        eventuallyEquals(true, () -> Reports.routes(site).containsKey("retry server_demoted"));
        heir.promote();

        for (WireClient client : clients.subList(0, 2)) {
            assertThat(client.ready().orThrow().value()).isEqualTo(portOf(heir));
            assertThat(client.parameter("default_transaction_read_only")).isEqualTo("off");
        }
        assertThat(heir.sql("select string_agg(id::text, ' ' order by id) from notes"))
                .isEqualTo("1 2");
    }

    @OnEachEngine
    void newClientsLogInAndReadFromAReplicaWhileThePrimaryIsDown(Rig rig) {
        Postgres primary = rig.own(Cluster.primary(Postgres.builder()));
        primary.sql("create role looked_up login in role reader password '" + Secrets.scram("pw") + "'");
        Postgres replica = rig.own(primary.replica());
        Site site = rig.site(
                Cluster.PROFILE.with("auth_type", "scram-sha-256"),
                primary.target("postgres") + " auth_user=postgres replicas=" + Cluster.hosts(replica));
        Cluster.readerOn(site, rig, replica);

        primary.stop();

        WireClient known = rig.connect(site.login().parameter("TimeZone", "Asia/Tokyo"));
        assertThat(known.parameter("TimeZone")).isEqualTo("Asia/Tokyo");
        assertThat(known.parameter("in_hot_standby")).isEqualTo("off");
        assertThat(known.value(WHERE)).isEqualTo(portOf(replica));
        Login lookedUp = site.login().user("looked_up");
        assertThat(rig.connect(lookedUp.password("pw")).value("/* pgring: stale-ok */ " + WHERE))
                .isEqualTo(portOf(replica));
        assertThat(lookedUp.password("wrong").refusal().sqlState()).isEqualTo("28P01");

        known.send(query("select port()"));
        site.awaitWaiting(1);
        primary.start();
        assertThat(known.ready().value()).isEqualTo(portOf(primary));
    }

    @OnEachEngine
    void pinnedClientThatAnUpgradeMovedIsNotGivenAnotherServer(Rig rig) {
        Postgres server = rig.own(Cluster.primary(Postgres.builder()));
        Pgring first = rig.own(rig.files(Profile.SPREAD)
                .database("app", server.target("postgres"))
                .start());
        WireClient pinned = rig.connect(first.login("app"));
        pinned.value("select pg_advisory_lock(1)");
        rig.own(first.startSuccessor("--engine", rig.engine()));
        assertThat(first.awaitExit().status()).isZero();

        pinned.send(query("insert into notes select 1 from pg_sleep(60)"));
        awaitWaitEvent(server, "PgSleep");
        server.restart();

        assertFatal(pinned, "57P01");
    }

    @OnEachEngine
    void lastWordsRightBehindAFinishedTransactionAreNotItsClients(Rig rig) {
        var server = rig.own(new FakeServer((socket, _) -> {
            FakeServer.serveUntilQuery(socket, FakeServer.greeting());
            socket.getOutputStream()
                    .write(concat(
                            new Body().text("SELECT 0").frame('C'),
                            new Body().int8('I').frame('Z'),
                            FakeServer.fatal("57P01")));
            socket.close();
        }));
        WireClient client = rig.site(Cluster.PROFILE, server.target()).connect();
        for (int round = 0; round < 5; round++) {
            assertThat(client.query("select").types()).isEqualTo("CZ");
        }
    }

    private static void awaitWaitEvent(Postgres server, String event) {
        eventuallyEquals(
                "t",
                () -> server.sql("select exists(select from pg_stat_activity where wait_event = '" + event + "')"));
    }

    /** The checkpointer turns them on, a moment after the reload. */
    private static void awaitSynchronousCommits(Rig rig, Postgres server) {
        eventuallyEquals("t", () -> {
            rig.connect(server.login()).send(query("select pg_logical_emit_message(true, '', '')"));
            return server.sql("select exists(select from pg_stat_activity where wait_event = 'SyncRep')");
        });
    }

    private static Site site(Rig rig, Postgres first, Postgres second, String settings) {
        return rig.site(
                Cluster.PROFILE,
                "host=%s dbname=postgres target_session_attrs=read-write %s"
                        .formatted(Cluster.hosts(first, second), settings));
    }
}
