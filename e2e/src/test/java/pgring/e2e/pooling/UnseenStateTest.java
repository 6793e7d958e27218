package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.WireClient;

/** Dynamic SQL can reach a routine that no text names. What that leaves in an interpreter must not reach the next client. */
class UnseenStateTest {
    private static final String ROUTINES = """
            create extension if not exists pltcl;
            create function note(text) returns text language pltcl stable as 'lappend ::seen $1';
            create function compute(part text, out v text) language plpgsql as $$ begin execute 'select ' || part into v; end $$;
            create function fill(name text) returns void language plpgsql as $$
              begin execute format('insert into %I values (%L)', name, 'row'); end $$;
            create table plain(v text)""";

    private static final String TRIGGER = """
            create table watched(v text);
            create function watch() returns trigger language plpgsql as 'begin perform note(new.v); return new; end';
            create trigger watch before insert on watched for each row execute function watch()""";

    @OnEachEngine
    void stateFromAFragmentReachesNobody(Rig rig) {
        for (String mode : List.of("transaction", "session")) {
            Site site = rig.site("pool_size=1 pool_mode=" + mode);
            site.database().sql(ROUTINES);
            try (WireClient first = site.connect()) {
                assertThat(first.value("select compute($$note('first')$$)")).isEqualTo("first");
            }
            assertThat(site.connect().value("select note('second')")).as(mode).isEqualTo("second");
        }
    }

    @OnEachEngine
    void stateFromAComputedTablesTriggerReachesNobody(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql(ROUTINES + ";" + TRIGGER);
        site.connect().value("select fill('watched')");
        assertThat(site.connect().value("select note('second')")).isEqualTo("second");
    }

    @OnEachEngine
    void serverIsKeptWhereNoSuchRoutineIsInReach(Rig rig) {
        Site site = rig.site("pool_size=1");
        site.database().sql(ROUTINES);
        WireClient client = site.connect();
        String server = client.value("select pg_backend_pid()");
        client.value("select fill('plain')");
        assertThat(site.connect().value("select pg_backend_pid()")).isEqualTo(server);

        client.value("drop function note");
        client.value("create function run(sql text) returns void language plpgsql as 'begin execute sql; end'");
        server = client.value("select pg_backend_pid()");
        client.value("select compute('1')");
        assertThat(site.connect().value("select pg_backend_pid()")).isEqualTo(server);
    }
}
