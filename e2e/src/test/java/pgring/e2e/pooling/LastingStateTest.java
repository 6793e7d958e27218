package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.functionCall;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** What DISCARD ALL leaves in a backend reaches no later client, in either way of pooling. */
class LastingStateTest {
    private static final List<String> MODES = List.of("session", "transaction");
    private static final String BACKEND = "select pg_backend_pid()";
    private static final String NOTE = """
            create extension if not exists pltcl;
            create function note(text) returns text language pltcl stable as 'lappend ::seen $1'""";

    @OnEachEngine
    void interpretersVariablesReachNobody(Rig rig) {
        for (String mode : MODES) {
            Site site = rig.site("pool_size=1 pool_mode=" + mode);
            site.database().sql(NOTE);
            for (byte[] call : List.of(
                    query("select note('first')"),
                    concat(extended("select note($1)", "first"), sync()),
                    concat(parse("s", "select note('first')"), run("s"), sync()),
                    functionCall(oidsOf(site, "note").getFirst(), "first"))) {
                try (WireClient first = site.connect()) {
                    first.send(call).ready().orThrow();
                    first.value("discard all");
                }
                try (WireClient second = site.connect()) {
                    assertThat(second.value("select note('second')")).as(mode).isEqualTo("second");
                }
            }
        }
    }

    @OnEachEngine
    void serverIsClosedOnlyAfterSuchState(Rig rig) {
        for (String mode : MODES) {
            Site site = rig.site("pool_size=1 pool_mode=" + mode);
            site.database().sql(NOTE);
            for (String sql : List.of(
                    "select setseed(0.5)", "set seed = 0.5", "load 'auto_explain'", "do language pltcl 'set ::x 1'")) {
                assertThat(outlasts(site, client -> client.query(sql)))
                        .as("%s in %s pooling", sql, mode)
                        .isFalse();
            }
            String ordinary = "set work_mem = '5MB'; create temp table scratch(); select pg_advisory_lock(1), random()";
            assertThat(outlasts(site, client -> client.value(ordinary)))
                    .as(mode)
                    .isTrue();
        }
    }

    @OnEachEngine
    void seedThatIsSetAsASettingStaysWithItsClient(Rig rig) {
        Site site = rig.site("pool_size=2");
        // Later versions refuse the clause.
        String sows = site.database()
                        .sql("select current_setting('server_version_num')::int < 160000")
                        .equals("t")
                ? "set seed = 0.5 as 'select'"
                : "as 'set seed = 0.5'";
        site.database().sql("create function sown() returns void language sql " + sows);
        site.database().sql("select setseed(0.5)");
        String seeded = site.database().sql("select random()");
        for (byte[] call : List.of(
                query("SET SEED TO 0.5"),
                query("begin; set local seed = 0.5; rollback"),
                query("select set_config('Seed', '0.5', true)"),
                concat(extended("select set_config($1, $2, true)", "seed", "0.5"), sync()),
                concat(extended("select set_config('seed', $1, false)", "0.5"), sync()),
                query("select sown()"))) {
            try (WireClient client = site.connect();
                    WireClient other = site.connect()) {
                client.send(call).ready().orThrow();
                assertThat(other.value("select random()")).isNotEqualTo(seeded);
                assertThat(client.value("select random()")).isEqualTo(seeded);
            }
        }
        for (Login login : List.of(site.database().login(), site.login())) {
            assertThat(rig.connect(login.parameter("options", "-c seed=0.5")).value("select random()"))
                    .isNotEqualTo(seeded);
        }
    }

    @OnEachEngine
    void earlierClientsTemporaryTableDoesNotFixTempBuffers(Rig rig) {
        for (String mode : MODES) {
            Site site = rig.site("pool_size=1 pool_mode=" + mode);
            try (WireClient first = site.connect()) {
                first.value("create temp table scratch as select 1");
            }
            assertThat(site.connect().value("set temp_buffers = '16MB'; show temp_buffers"))
                    .isEqualTo("16MB");
        }
    }

    @OnEachEngine
    void fastPathCallOfABuiltInCountsToo(Rig rig) {
        Site site = rig.site("pool_size=1");
        List<Integer> oids = oidsOf(
                site,
                "setseed|pg_backup_start|pg_start_backup|pg_replication_origin_session_setup|pg_(create|copy)_.*_slot"
                        + "|query_to_xml(_and_xmlschema)?|ts_stat");
        assertThat(oids).hasSize(14);
        oids = new ArrayList<>(oids);
        oids.add(Integer.valueOf(site.database().sql("select 'ts_rewrite(tsquery, text)'::regprocedure::oid")));
        for (int oid : oids) {
            // Without its arguments it fails, and pgring cannot know how far it got.
            assertThat(outlasts(site, client -> client.send(functionCall(oid)).ready()))
                    .as("function %d", oid)
                    .isFalse();
        }
        int harmless = oidsOf(site, "pg_backend_pid").getFirst();
        assertThat(outlasts(site, client -> client.send(functionCall(harmless)).ready()))
                .isTrue();

        WireClient client = site.connect();
        client.send(functionCall(oidsOf(site, "setseed").getFirst(), "0.5"))
                .ready()
                .orThrow();
        site.database().sql("select setseed(0.5)");
        assertThat(client.value("select random()")).isEqualTo(site.database().sql("select random()"));
    }

    @OnEachEngine
    void triggerThatCameAndWentDuringASessionCounts(Rig rig) {
        Site site = rig.site("pool_size=2 pool_mode=session");
        site.database().sql(NOTE + """
                ; create function watch() returns trigger language plpgsql as 'begin perform note(''first''); return new; end'""");
        WireClient migration = site.holder();
        migration.value("commit");
        try (WireClient first = site.connect()) {
            first.batch(parse("s", "insert into t values (1)")).orThrow();
            migration.value("create trigger watch before insert on t for each row execute function watch()");
            first.batch(run("s")).orThrow();
            migration.value("drop trigger watch on t");
        }
        assertThat(site.connect().value("select note('second')")).isEqualTo("second");
    }

    /** Whether the next client gets the backend of one that did this and left. */
    private static boolean outlasts(Site site, Consumer<WireClient> action) {
        String before;
        try (WireClient first = site.connect()) {
            before = first.value(BACKEND);
            action.accept(first);
        }
        try (WireClient second = site.connect()) {
            return second.value(BACKEND).equals(before);
        }
    }

    private static List<Integer> oidsOf(Site site, String pattern) {
        String oids = site.database()
                .sql("select string_agg(oid::text, ',') from pg_proc where proname ~ '^(" + pattern + ")$'");
        return Arrays.stream(oids.split(",", -1)).map(Integer::valueOf).toList();
    }
}
