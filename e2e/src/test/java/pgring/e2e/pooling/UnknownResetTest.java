package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.sync;

import java.util.List;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.Reply;
import pgring.testkit.wire.WireClient;

/** Where pgring could not tell whether a startup parameter has been reset, or could not give it back, the statement does not run. */
class UnknownResetTest {
    private static final String SPARE = "do $$ begin if false then reset all; reset role; end if; end $$";

    @OnEachEngine
    void blockThatMayResetACustomSettingAtItsDefaultIsRefusedInTheMidstOfALoan(Rig rig) {
        WireClient client = pinnedLate(rig, "-c app.x=startup");
        client.value(SPARE);

        Reply inOneQuery = client.query("begin; set app.x = ''; commit; " + SPARE);
        assertThat(inOneQuery.types()).isEqualTo("CCCEZ");
        assertThat(inOneQuery.error().orElseThrow().field('M')).contains("may reset app.x");
        assertThat(client.query(SPARE).sqlState()).isEqualTo("0A000");
        assertThat(client.batch(extended(SPARE)).sqlState()).isEqualTo("0A000");
        assertThat(client.value("show app.x")).isEmpty();

        client.value("set app.x = 'other'");
        client.value(SPARE);
        assertThat(client.value("show app.x")).isEqualTo("other");
    }

    @OnEachEngine
    void blockNeverGivesBackAStartupRoleWithMoreRights(Rig rig) {
        WireClient client = pinnedLate(rig, "-c role=pg_read_all_data");
        client.value("set session authorization visitor; set role none");

        assertThat(client.query(SPARE).sqlState()).isEqualTo("0A000");
        assertThat(client.value("select current_user")).isEqualTo("visitor");
    }

    @OnEachEngine
    void valueThatTheClientClearsStaysSoWhenItDefinesARoutineThatResets(Rig rig) {
        String define = "create function forget() returns void language plpgsql as $$ begin %s; end $$";
        String plain = define.formatted("reset role; reset app.x");
        String dynamic = define.formatted("execute format('reset %I', current_user)");
        for (String clear : List.of(
                "set role none; set app.x = ''",
                "set role to 'none'; select set_config('app.x', '', false)",
                "set session authorization postgres; set app.x to ''")) {
            for (List<String> order : List.of(List.of(clear, plain), List.of(plain, clear))) {
                assertThat(afterTransaction(rig, order)).as("%s", order).isEqualTo("postgres ");
            }
        }
        assertThat(afterTransaction(rig, List.of(dynamic, "set role none; set app.x = ''")))
                .isEqualTo("postgres ");
    }

    private static String afterTransaction(Rig rig, List<String> statements) {
        WireClient client = rig.connect(rig.site("").login().parameter("options", "-c role=visitor -c app.x=1"));
        client.value("begin; select 1");
        statements.forEach(client::value);
        client.value("commit");
        return client.value("select current_user || ' ' || current_setting('app.x')");
    }

    @OnEachEngine
    void newRoutineThatHidesAResetNeverCommitsTheServersDefault(Rig rig) {
        String define = """
                create table seen(v text); create table source(a int); insert into source values (1);
                create function peek() returns text language plpgsql as $$
                  begin execute 'select ' || reverse(')eslaf ,llun ,''mem_krow''(gifnoc_tes') || ' from generate_series(1, 1)';
                  return current_setting('work_mem'); end $$;
                create function note() returns trigger language plpgsql as $$
                  begin insert into seen values (peek()); return new; end $$;
                create constraint trigger later after insert on t initially deferred for each row execute function note();
                create trigger now after insert on source for each row execute function note();
                create trigger emptied before truncate on source execute function note()""";
        for (byte[] use : List.of(
                query("insert into t values (1)"),
                concat(extended("insert into t values (1)"), sync()),
                concat(extended("copy source from program 'echo 2'"), sync()),
                query("truncate source"),
                query("alter table source add v text default /* not concurrently */ peek()"))) {
            WireClient client = pinnedLate(rig, "-c work_mem=3MB");
            client.value(define);

            assertThat(client.send(use).ready().sqlState()).isEqualTo("0A000");
            assertThat(client.value("select count(*) from seen")).isEqualTo("0");
            assertThat(client.query("table source").rows()).containsExactly(List.of("1"));
            client.value("create index concurrently on seen(v)");
            client.batch(extended("do $$ begin if false then execute 'copy seen to stdout'; end if; end $$"))
                    .orThrow();
        }
    }

    @OnEachEngine
    void doBlockInSessionPoolingLeavesAClearedSettingAlone(Rig rig) {
        WireClient client = rig.connect(rig.site("pool_mode=session").login().parameter("options", "-c app.x=startup"));
        client.value("set app.x = ''");
        client.value("do $$ begin end $$");
        assertThat(client.value("show app.x")).isEmpty();
        client.value("reset app.x");
        client.value("set app.x = ''; do $$ begin end $$");
        assertThat(client.value("show app.x")).isEmpty();
    }

    @OnEachEngine
    void routineInSessionPoolingResetsToTheStartupValue(Rig rig) {
        Site site = rig.site("pool_mode=session");
        site.database().sql("create function forget() returns void language sql as 'reset work_mem; reset role'");
        WireClient client = rig.connect(site.login().parameter("options", "-c work_mem=3MB -c role=visitor"));
        String show = "select current_setting('work_mem') || ' ' || current_user";
        client.value("begin; select forget()");
        assertThat(client.value(show)).isEqualTo("3MB visitor");
        client.value("commit");
        assertThat(client.value(show)).isEqualTo("3MB visitor");

        site.database().sql("create function newer() returns void language sql as 'reset work_mem'");
        client.value("select newer()");
        assertThat(client.value(show)).isEqualTo("3MB visitor");
    }

    @OnEachEngine
    void nameThatAnUnknownRoutineResetsIsBackForTheNextRequest(Rig rig) {
        for (String mode : List.of("session", "transaction")) {
            WireClient client =
                    rig.connect(rig.site("pool_mode=" + mode).login().parameter("application_name", "given"));
            client.value("begin; create function forget() returns void language sql as 'reset all'");
            client.value("set application_name = 'changed'");

            assertThat(client.query("select forget()").sqlState()).isEmpty();
            assertThat(client.parameters()).containsEntry("application_name", "given");
            client.batch(extended("select forget()"));
            assertThat(client.value("show application_name")).isEqualTo("given");
            client.value("set application_name = ''");
            assertThat(client.value("show application_name")).isEmpty();
        }
    }

    @OnEachEngine
    void nameThatAnUnknownRoutineResetsLocallyIsBackAfterTheTransaction(Rig rig) {
        WireClient client = rig.connect(rig.site("").login().parameter("application_name", "given"));
        client.value("set application_name = 'changed'");
        client.value(
                "begin; create function forget() returns void language sql as 'set local application_name to default'");
        client.value("select forget()");
        assertThat(client.value("show application_name")).isEqualTo("given");
        client.value("commit");

        assertThat(client.value("show application_name")).isEqualTo("changed");
    }

    @OnEachEngine
    void nameThatABlockResetsUnseenIsBackForTheNextStatement(Rig rig) {
        WireClient client = rig.connect(rig.site("").login().parameter("application_name", "given"));

        assertThat(client.value("do $$ begin execute reverse('lla teser'); end $$; show application_name"))
                .isEqualTo("given");
    }

    @OnEachEngine
    void longQueryThatCouldNotBeKeptFromAnothersPlansDoesNotRun(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.connect().value("insert into t values (1)");
        WireClient client = site.connect();
        client.query("begin; select 1/0");

        Reply refused = client.send(query("rollback; set time zone 'Asia/Tokyo'; insert into t values (2) /*"
                        + " ".repeat(1_100_000) + "*/"))
                .untilClosed();
        assertThat(refused.error().orElseThrow().field('M')).contains("over 1 MB", "change of a setting");
        assertThat(site.connect().value("select count(*) from t")).isEqualTo("1");
    }

    @OnEachEngine
    void longQueryTakesItsSnapshotOnlyAfterItsLock(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.connect().value("insert into t values (1)");
        WireClient writer = rig.connect(site.database().login());
        writer.value("begin; insert into t values (2)");
        WireClient client = site.connect();
        client.value("begin isolation level repeatable read");
        client.send(query("lock table t; select count(*) from t /*" + " ".repeat(1_100_000) + "*/"));
        eventuallyEquals(
                "1",
                () -> writer.value(
                        "select count(*) from pg_locks where relation = 't'::regclass and not granted and database = (select oid from pg_database where datname = current_database())"));
        writer.value("commit");

        assertThat(client.ready().value()).isEqualTo("2");
    }

    @OnEachEngine
    void queryTooLongToBeGivenAStartupValueDoesNotRun(Rig rig) {
        Site site = rig.site("");
        WireClient client = rig.connect(site.login().parameter("search_path", "other, public"));
        String filler = "select length('" + "x".repeat(1_100_000) + "')";
        assertThat(rig.connect(site.login().parameter("search_path", "first"))
                        .value("reset search_path; " + filler + " || current_setting('search_path')"))
                .isEqualTo("1100000first");
        client.value("begin; select 1");
        assertThat(client.value(filler)).isEqualTo("1100000");

        WireClient hiding = rig.connect(site.login().parameter("search_path", "third"));
        hiding.value("begin; select 1");
        assertThat(hiding.send(query("do $$ begin execute 'select 1'; end $$; " + filler))
                        .untilClosed()
                        .sqlState())
                .isEqualTo("0A000");

        Reply refused = client.send(query("reset search_path; insert into t values (1); " + filler))
                .untilClosed();
        assertThat(refused.error().orElseThrow().field('M')).contains("over 1 MB", "search_path");
        assertThat(site.connect().value("select count(*) from t")).isEqualTo("0");
    }

    /** It keeps a backend that was not started with its values. */
    private static WireClient pinnedLate(Rig rig, String options) {
        WireClient client = rig.connect(rig.site("").login().parameter("options", options));
        client.value("begin; select 1");
        client.value("select pg_advisory_lock(1); commit");
        return client;
    }
}
