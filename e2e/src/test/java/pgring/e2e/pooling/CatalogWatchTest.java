package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventuallyEquals;

import java.util.List;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.Postgres;
import pgring.testkit.wire.WireClient;

/** Which changes that are made behind pgring's back have the catalog read again. */
class CatalogWatchTest {
    private static final String SETS = "set_config('app.tenant', '1', false)";

    @OnEachEngine
    void everyWayToSessionStateIsSeenToOpenAndClose(Rig rig) {
        Site site = rig.site("pool_size=1");
        WireClient client = site.connect();
        site.database().sql("""
                create table filled(a text); create table whole(a text) partition by list (a);
                create view near as select %s""".formatted(SETS));
        assertThat(namesAfterACheck(site, client)).containsExactly("near");

        site.database().sql("alter view near rename to far");
        assertThat(namesAfterACheck(site, client)).containsExactly("far");
        site.database().sql("alter table filled alter a set default " + SETS);
        assertThat(namesAfterACheck(site, client)).containsExactly("far", "filled");
        site.database().sql("alter table whole attach partition filled default");
        assertThat(namesAfterACheck(site, client)).containsExactly("far", "filled", "whole");
        site.database().sql("alter table whole rename to all_of_it");
        assertThat(namesAfterACheck(site, client)).containsExactly("all_of_it", "far", "filled");
        site.database().sql("alter table filled alter a drop default");
        assertThat(namesAfterACheck(site, client)).containsExactly("far");
    }

    @OnEachEngine
    void largeCatalogIsReadAgainForALateCommitButNotForOrdinaryTables(Rig rig) {
        Postgres postgres = rig.own(Postgres.builder()
                .set("shared_preload_libraries", "pg_stat_statements")
                .start());
        Site site = rig.ownSite(postgres, Profile.SPREAD, "pool_size=1");
        site.database().sql("""
                create extension pg_stat_statements; create table late(a text);
                create function enter() returns text language sql as $$ select %s $$;
                create table wide(a text default enter())""".formatted(SETS));
        WireClient slow = rig.connect(site.database().login());
        slow.value("begin; alter table late alter a set default " + SETS);
        site.database().sql("""
                do $$ begin for n in 1..12 loop
                  execute format('create table wide%s(%s)', n,
                    (select string_agg(format('c%s int default %1$s', i), ', ') from generate_series(1, 800) i));
                end loop; end $$""");
        site.database().sql("checkpoint");
        WireClient client = site.connect();
        assertThat(namesAfterACheck(site, client)).containsExactly("enter", "wide");
        String readings = "select sum(calls) from pg_stat_statements where query like '%pg_get_ruledef%'";
        String before = site.database().sql(readings);

        site.database().sql("""
                create temp table scratch(id serial primary key, made date default now() check (made > '2000-01-01'));
                create table plain(id serial primary key); create index on wide(a); analyze plain, pg_proc""");
        site.database().sql("vacuum freeze pg_proc, pg_attrdef");
        assertThat(namesAfterACheck(site, client)).containsExactly("enter", "wide");
        assertThat(namesAfterACheck(site, client)).containsExactly("enter", "wide");
        assertThat(site.database().sql(readings)).isEqualTo(before).isNotNull();

        slow.value("commit");
        assertThat(namesAfterACheck(site, client)).containsExactly("enter", "late", "wide");
        site.database().sql("alter table plain add check (lastval() > 0)");
        assertThat(namesAfterACheck(site, client)).containsExactly("enter", "late", "plain", "wide");
    }

    @OnEachEngine
    void serverOnWhichAChangedRoutineKeptAValueIsReplaced(Rig rig) {
        Site site = rig.site("pool_size=1");
        String define = "create or replace function swap(text) returns text language pltcl as $$ %s $$";
        site.database().sql("create extension if not exists pltcl; " + define.formatted("return $1"));
        WireClient caller = site.connect();
        caller.value("select swap('first')");
        site.database().sql(define.formatted("lappend GD(seen) $1"));
        caller.value("select swap('private')");
        caller.close();

        WireClient other = site.connect();
        eventuallyEquals(true, () -> {
            other.value("select 1");
            return site.show("ROUTINES").getFirst().containsValue("pins its client");
        });
        assertThat(other.value("select swap('own')")).isEqualTo("own");
    }

    /** DDL through pgring has it check at once. */
    private static List<String> namesAfterACheck(Site site, WireClient client) {
        client.value("alter table t alter a set statistics 10");
        return site.show("ROUTINES").stream().map(row -> row.get("name")).toList();
    }
}
