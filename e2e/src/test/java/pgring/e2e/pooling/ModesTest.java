package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.assertFatal;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.testkit.wire.Frontend.close;
import static pgring.testkit.wire.Frontend.copyData;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import java.util.List;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** When a client gives up its server, and what the next client finds there. */
class ModesTest {
    private static final Profile STRICT =
            Profile.SPREAD.with("session_isolation", "strict").with("ignore_startup_parameters", "options");

    @OnEachEngine
    void sessionModeKeepsTheServerAndResetsItAfterwards(Rig rig) {
        Site site = rig.site("pool_size=1 pool_mode=session");
        WireClient first = site.connect();
        String backend = first.value(
                "set work_mem = '6MB'; create temp table scratch(a int); listen jobs; select pg_backend_pid()");
        first.batch(parse("s", "select 1")).orThrow();
        WireClient second = site.connect().send(query("select pg_backend_pid()"));
        site.awaitWaiting(1);
        assertThat(first.batch(run("s")).value()).isEqualTo("1");
        first.close();

        assertThat(second.ready().value()).isEqualTo(backend);
        assertThat(second.value("show work_mem")).isEqualTo("4MB");
        assertThat(second.value("select count(*) from pg_listening_channels()")).isEqualTo("0");
        assertThat(second.query("table scratch").sqlState()).isEqualTo("42P01");
        assertThat(second.batch(parse("s", "select 2"), run("s")).value()).isEqualTo("2");
    }

    @OnEachEngine
    void sessionModeAppliesStartupParametersAndDeliversNotifications(Rig rig) {
        Site site = rig.site("pool_size=1 pool_mode=session");
        WireClient client = rig.connect(site.login().parameter("work_mem", "6MB"));
        assertThat(client.value("listen jobs; show work_mem")).isEqualTo("6MB");
        site.database().sql("notify jobs, 'hello'");
        assertThat(client.read().strings(4)).containsExactly("jobs", "hello");
        client.close();
        assertThat(site.connect().value("show work_mem")).isEqualTo("4MB");
    }

    @OnEachEngine
    void statementModeRefusesTransactionBlocks(Rig rig) {
        Site site = rig.site("pool_size=1 pool_mode=statement");
        WireClient client = site.connect();
        client.value("insert into t values (1)");
        assertThat(site.connect().batch(extended("table t")).value()).isEqualTo("1");
        client.send(query("begin; insert into t values (2)"));
        assertThat(assertFatal(client, "08P01").text()).contains("statement pooling");
        assertThat(site.connect().value("select count(*) from t")).isEqualTo("1");
    }

    @OnEachEngine
    void usersModeOverridesTheDatabases(Rig rig) {
        Site site = rig.site("pool_size=1 pool_mode=session");
        Login login = site.addUser(Shared.role(), "", "pool_mode=transaction");
        assertThat(rig.connect(login).value("select pg_backend_pid()"))
                .isEqualTo(rig.connect(login).value("select pg_backend_pid()"));
    }

    @OnEachEngine
    void optionsThatChangeHowServersAreHandedOut(Rig rig) {
        Site site = rig.ownSite(
                Profile.SPREAD
                        .with("shard_placement", "adaptive")
                        .with("server_round_robin", 1)
                        .with("server_reset_query_always", 1)
                        .with("server_reset_query", "select nextval('resets')")
                        .with("application_name_add_host", 1),
                "pool_size=2");
        site.database().sql("create sequence resets");
        List.of(site.holder(), site.holder()).forEach(holder -> holder.value("commit"));
        eventuallyEquals(2, () -> site.pools("sv_idle"));
        assertThat(site.database().sql("select last_value from resets")).isEqualTo("2");

        WireClient client = rig.connect(site.login().parameter("application_name", "shop"));
        assertThat(client.value("show application_name")).startsWith("shop - 127.0.0.1:");
        eventuallyEquals(2, () -> site.pools("sv_idle"));
        String first = client.value("select pg_backend_pid()");
        eventuallyEquals(2, () -> site.pools("sv_idle"));
        assertThat(client.value("select pg_backend_pid()")).isNotEqualTo(first);
    }

    @OnEachEngine
    void exhaustedPoolStillAnswersParseAndClose(Rig rig) {
        Site site = rig.site("pool_size=1");
        WireClient holder = site.holder();
        WireClient client = site.connect();
        assertThat(client.batch(parse("good", "select 7"), parse("bad", "table missing"), close("other"))
                        .types())
                .isEqualTo("113Z");
        assertThat(client.batch(parse("good", "select 8")).sqlState()).isEqualTo("42P05");
        holder.value("commit");
        assertThat(client.batch(run("good")).value()).isEqualTo("7");
        assertThat(client.batch(run("bad")).sqlState()).isEqualTo("42P01");
    }

    @OnEachEngine
    void serverHoldsNoMoreStatementsThanAllowed(Rig rig) {
        Site site = rig.site("pool_size=1");
        WireClient client = site.connect();
        for (int i = 0; i < 300; i++) {
            assertThat(client.batch(parse("s" + i, "select " + i), run("s" + i)).value())
                    .isEqualTo(Integer.toString(i));
        }
        assertThat(Integer.parseInt(client.value("select count(*) from pg_prepared_statements")))
                .isBetween(100, 200);
        assertThat(client.batch(run("s0")).value()).isEqualTo("0");
    }

    @OnEachEngine
    void queriesThatChangeNothingCostTheServerNothingMore(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql("create extension pg_stat_statements");
        List<WireClient> clients = site.connect(2);
        clients.forEach(client -> client.value("set work_mem = '6MB'"));
        clients.forEach(client -> client.batch(parse("s", "select set_config('app.tenant', $1, true)"))
                .orThrow());
        clients.forEach(client -> client.value("select 0"));
        String calls =
                "select sum(case when query ~ '^BEGIN ISOLATION' then -calls else calls end) from pg_stat_statements s join pg_database d on d.oid = dbid"
                        + " where datname = current_database() and query not like '%pg_stat_statements%'"
                        // The look at the catalog comes once a second, whatever clients do. Its BEGIN cancels out its
                        // COMMIT.
                        + " and query !~ 'found.a, b, c.$|^SET LOCAL'";
        int before = Integer.parseInt(site.database().sql(calls));
        for (WireClient client : clients) {
            client.value("select 'set work_mem = 1' /* create temp table x */");
            client.value("table t");
            client.value("begin; set local work_mem = '7MB'; commit");
            client.batch(run("s", "7")).orThrow();
        }
        clients.getFirst().value("select 1");
        assertThat(Integer.parseInt(site.database().sql(calls)) - before).isEqualTo(2 * 6 + 1);
    }

    @OnEachEngine
    void strictIsolationCoversStateChangedInsideFunctions(Rig rig) {
        Site site = rig.site(STRICT, "pool_size=1");
        site.database().sql("""
                create sequence n;
                create function hidden() returns void language plpgsql as $$ begin
                  set work_mem = '6MB'; create temp table scratch(a int); perform pg_advisory_lock(1), nextval('n');
                  set role visitor;
                end $$""");
        try (WireClient first = site.connect()) {
            first.value("select hidden()");
        }
        WireClient next = site.connect();
        assertThat(next.value("select current_user || ' ' || current_setting('work_mem')"))
                .isEqualTo("postgres 4MB");
        assertThat(next.query("table scratch").sqlState()).isEqualTo("42P01");
        assertThat(next.query("select lastval()").sqlState()).isEqualTo("55000");
        assertThat(site.database().sql("select pg_try_advisory_xact_lock(1)")).isEqualTo("t");
    }

    @OnEachEngine
    void sequenceValuesDoNotReachAnotherClient(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql("create sequence n start 4711");
        assertThat(site.connect().value("select nextval('n'); select lastval()"))
                .isEqualTo("4711");
        assertThat(site.connect().query("select lastval()").sqlState()).isEqualTo("55000");
    }

    @OnEachEngine
    void ignoredStartupParametersStayIgnored(Rig rig) {
        Login login = rig.site(STRICT, "")
                .login()
                .parameter("options", "-c work_mem=6MB")
                .parameter("lock_timeout", "2s");
        assertThat(rig.connect(login).value("select current_setting('work_mem') || current_setting('lock_timeout')"))
                .isEqualTo("4MB2s");
    }

    @OnEachEngine
    void entrysOwnSettingsHoldForEveryClient(Rig rig) {
        Site site = rig.site("pool_size=1 timezone=Asia/Tokyo connect_query='set work_mem = 6000'");
        site.connect().value("set work_mem = '1MB'; set time zone 'UTC'");
        WireClient next = site.connect();
        assertThat(next.parameter("TimeZone")).isEqualTo("Asia/Tokyo");
        assertThat(next.value("select current_setting('work_mem') || current_setting('TimeZone')"))
                .isEqualTo("6000kBAsia/Tokyo");
    }

    @OnEachEngine
    void namedCopyThatFailsBeforeItsSyncLetsTheNextQueryRunInSessionMode(Rig rig) {
        WireClient client = rig.site("pool_mode=session").connect();
        client.send(parse("load", "copy t from stdin"), run("load"), copyData("oops\n"), sync(), query("select 7"));

        assertThat(client.ready().sqlState()).isEqualTo("22P02");
        assertThat(client.ready().value()).isEqualTo("7");
    }

    @OnEachEngine
    void longQueryThatDropsAServersCopyHarmsNoOtherClient(Rig rig) {
        Site site = rig.site("pool_size=1");
        WireClient owner = site.connect();
        owner.batch(parse("mine", "select 42")).orThrow();
        WireClient other = site.connect();
        String copy = other.value("select name from pg_prepared_statements where statement = 'select 42'");

        other.query("/*" + "x".repeat(4_000_000) + "*/ deallocate " + copy).orThrow();

        assertThat(owner.batch(run("mine")).value()).isEqualTo("42");
    }
}
