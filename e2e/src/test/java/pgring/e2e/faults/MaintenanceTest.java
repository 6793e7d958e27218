package pgring.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgring.e2e.rig.Checks.assertFatal;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.testkit.wire.Frontend.query;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import pgring.e2e.rig.Database;
import pgring.e2e.rig.Ledger;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.Certificates;
import pgring.testkit.Command;
import pgring.testkit.Io;
import pgring.testkit.Postgres;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.Secrets;
import pgring.testkit.wire.WireClient;

/** Planned changes cost no client an error. */
class MaintenanceTest {
    @OnEachEngine
    void pauseRestartAndResumeUnderLoad(Rig rig) {
        Postgres server = Postgres.builder().start();
        Site site = rig.ownSite(server, Profile.SPREAD, "pool_size=3");
        Ledger ledger = rig.own(new Ledger(site));
        Command pgbench = startPgbench(site, Map.of());
        ledger.awaitProgress();

        site.pgring().admin("PAUSE");
        server.restart();
        site.database().reconnect();
        site.awaitWaiting(9 + 4);
        site.pgring().admin("RESUME");

        finishWithoutErrors(ledger, pgbench);
    }

    @OnEachEngine
    void reloadOfPoolSizePasswordAndCertificateUnderLoad(Rig rig) {
        String role = Shared.role("scram", _ -> Secrets.scram("old"));
        Site site = rig.ownSite(
                Profile.SPREAD
                        .withClientTls("require")
                        .with("auth_type", "scram-sha-256")
                        .and(files -> files.user(role, "old")),
                "pool_size=2");
        Login login = site.login().user(role).tls(Shared.AUTHORITY.context());
        Ledger ledger = rig.own(new Ledger(site.database(), () -> login.password("old")));
        Command pgbench = startPgbench(site, Map.of("PGSSLMODE", "require"));
        ledger.awaitProgress();

        site.database().sql("alter role " + role + " password 'new'");
        Certificates.Identity renewed = Shared.AUTHORITY.localhost();
        site.pgring()
                .rewrite(files -> files.user(role, "new")
                        .set("client_tls_cert_file", renewed.certificate())
                        .set("client_tls_key_file", renewed.key()));
        for (int size : List.of(4, 1)) {
            site.redefine("pool_size=" + size);
            eventuallyEquals(size, () -> site.database().backends("usename = '" + role + "'"));
        }
        WireClient fresh = rig.connect(login.password("new"));
        assertThat(Io.get(() -> fresh.tlsSession().orElseThrow().getPeerCertificates()[0]))
                .isEqualTo(renewed.parsed());

        finishWithoutErrors(ledger, pgbench);
    }

    @OnEachEngine
    void pauseReturnsOnlyWhenDrainedAndNewClientsQueue(Rig rig) {
        Site site = rig.site("");
        WireClient running = gated(site);
        WireClient console = pausing(rig, site);
        WireClient late = site.connect().send(query("select 1"));
        site.awaitWaiting(1);
        assertThat(console.hasInput()).isFalse();

        site.database().openGate();
        running.ready().orThrow();
        console.ready().orThrow();
        eventuallyEquals(0, site.database()::backends);
        assertThat(late.hasInput()).isFalse();
        site.pgring().admin("RESUME " + site.name());
        assertThat(late.ready().value()).isEqualTo("1");
    }

    @OnEachEngine
    void pauseFailsWhenAResumeOvertakesIt(Rig rig) {
        Site site = rig.site("");
        WireClient running = gated(site);
        WireClient console = pausing(rig, site);
        site.pgring().admin("RESUME " + site.name());
        assertThat(console.ready().error()).isPresent();
        site.database().openGate();
        assertThat(running.ready().error()).isEmpty();
    }

    @OnEachEngine
    void newTargetTakesEffectBetweenTransactions(Rig rig) {
        Site site = rig.site("");
        Database moved = rig.own(Database.lease());
        WireClient client = site.holder();
        site.redefine("dbname=" + moved.name());
        assertThat(client.value("select current_database()"))
                .isEqualTo(site.database().name());
        client.value("commit");
        assertThat(client.value("select current_database()")).isEqualTo(moved.name());
        eventuallyEquals(0, site.database()::backends);
    }

    @OnEachEngine
    void fastCloseEndsASessionWhenItsTransactionEnds(Rig rig) {
        Site site = rig.ownSite(Profile.SPREAD.with("server_fast_close", 1), "pool_mode=session");
        WireClient client = site.holder();
        site.pgring().admin("RECONNECT");
        client.value("insert into t values (1); commit");
        assertFatal(client, "57P01");
        assertThat(site.database().rows()).isEqualTo(1);
    }

    @OnEachEngine
    void shutdownThatWaitsForServersClosesClientsThatNeedOne(Rig rig) {
        Site site = rig.ownSite(Profile.SPREAD.with("shutdown_grace", 0).with("shutdown_timeout", 0), "pool_size=1");
        WireClient holder = site.holder();
        WireClient late = site.connect();
        WireClient queued = site.connect().send(query("select 1"));
        site.awaitWaiting(1);

        site.pgring().signal("INT");

        assertFatal(queued, "57P01");
        assertFatal(late.send(query("select 1")), "57P01");
        assertThat(holder.value("select 2")).isEqualTo("2");
        // The test ends, and the process with it, while this transaction holds the shutdown up.
    }

    @OnEachEngine
    void badReloadChangesNothingAndADeletedKeyReturnsToItsDefault(Rig rig) {
        Site site = rig.ownSite(Profile.SPREAD.with("default_pool_size", 1), "");
        site.holder();
        WireClient waiter = site.connect().send(query("select 1"));
        site.pgring()
                .rewrite(files -> files.remove("pgbouncer", "default_pool_size").set("query_timeout", "soon"));
        int line = Io.read(site.pgring().iniFile()).lines().toList().indexOf("query_timeout = soon") + 1;
        assertThatThrownBy(() -> site.pgring().admin("RELOAD")).hasMessageContaining("pgring.ini:" + line);
        site.awaitWaiting(1);

        site.pgring().reload(files -> files.remove("pgbouncer", "query_timeout"));
        assertThat(waiter.ready().value()).isEqualTo("1");
    }

    private static WireClient gated(Site site) {
        site.database().closeGate();
        WireClient client = site.connect().send(query(Database.GATED));
        site.database().awaitAtGate(1);
        return client;
    }

    private static WireClient pausing(Rig rig, Site site) {
        WireClient console = rig.connect(site.login().database("pgbouncer")).send(query("PAUSE " + site.name()));
        eventually(() -> assertThat(site.pgring().admin("SHOW DATABASES"))
                .anyMatch(row ->
                        row.get("name").equals(site.name()) && row.get("paused").equals("1")));
        return console;
    }

    /** Returns once all four of its clients are running. */
    private static Command startPgbench(Site site, Map<String, String> environment) {
        Path script = Io.write(site.pgring().directory().resolve("load.sql"), "select count(*) from t;\n");
        Command pgbench = site.tool(
                environment,
                "pgbench",
                "-n",
                "-M",
                "prepared",
                "-c",
                "4",
                "-R",
                "200",
                "-T",
                "120",
                "-f",
                script.toString());
        eventually(() -> assertThat(site.show("CLIENTS"))
                .filteredOn(row -> row.get("application_name").equals("pgbench")
                        && !row.get("prepared_statements").equals("0"))
                .hasSize(4));
        return pgbench;
    }

    private static void finishWithoutErrors(Ledger ledger, Command pgbench) {
        ledger.awaitProgress();
        ledger.audit();
        assertThat(ledger.failures()).isEmpty();
        // An alarm is how pgbench learns that its time is up.
        pgbench.signal("ALRM");
        assertThat(pgbench.awaitSuccess()).doesNotContain("error", "abort");
    }
}
