package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.testkit.wire.Frontend.query;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.WireClient;

/** With a pool of one, a second client runs exactly when the first is not pinned. */
class PinningTest {
    private static final String LEFTOVERS = """
            select (select count(*) from pg_class where relnamespace = pg_my_temp_schema())
                 + (select count(*) from pg_locks where locktype = 'advisory' and pid = pg_backend_pid())
                 + (select count(*) from pg_cursors where is_holdable)
                 + (select count(*) from pg_prepared_statements where from_sql)
                 + (select count(*) from pg_listening_channels())""";

    @OnEachEngine
    void temporaryTable(Rig rig) {
        pinsUntil(rig, "create temp table scratch(a int)", "drop table scratch", "discard temp");
    }

    @OnEachEngine
    void advisoryLock(Rig rig) {
        pinsUntil(
                rig,
                "select pg_advisory_lock_shared(1, 2)",
                "select pg_advisory_unlock_shared(1, 2)",
                "select pg_advisory_unlock_all()");
    }

    @OnEachEngine
    void heldCursor(Rig rig) {
        pinsUntil(rig, "declare c cursor with hold for select 1", "close c", "close all");
    }

    @OnEachEngine
    void sqlPrepare(Rig rig) {
        pinsUntil(rig, "prepare p as select 1", "deallocate p", "deallocate all");
    }

    @OnEachEngine
    void listenInsideATransactionBlock(Rig rig) {
        pinsUntil(
                rig, "begin; insert into t select count(*) from t; listen jobs; commit", "unlisten jobs", "unlisten *");
    }

    @OnEachEngine
    void lastOfSeveralReasonsUnpins(Rig rig) {
        Site site = rig.site("pool_size=1");
        WireClient owner = site.connect();
        owner.value("create temp table one(a int); create temp table two(a int); select pg_advisory_lock(1)");
        WireClient other = site.connect().send(query(LEFTOVERS));
        for (String release : List.of("drop table one", "select pg_advisory_unlock(1)", "drop table two")) {
            site.awaitWaiting(1);
            owner.value(release);
        }
        assertThat(other.ready().value()).isEqualTo("0");
    }

    @OnEachEngine
    void whatLeavesNothingBehindDoesNotPin(Rig rig) {
        Site site = rig.site("pool_size=1");
        WireClient client = site.connect();
        WireClient other = site.connect();
        for (String sql : List.of(
                "select 'create temp table x', $q$ pg_advisory_lock(1) $q$, E'\\' listen x' as \"prepare\"",
                "select 1 /* declare c cursor with hold /* ; */ prepare p */ -- ; create temp table x",
                "select pg_advisory_xact_lock(1)",
                "begin; create temp table gone(a int); rollback",
                "create temp table gone(a int) on commit drop",
                "begin; declare c cursor for select 1; commit",
                "select pg_advisory_lock(1); select pg_advisory_unlock(1)",
                "create table temp(temporary int)",
                "do $$ begin perform 1; end $$")) {
            client.value(sql);
            assertThat(other.value(LEFTOVERS)).as("after %s", sql).isEqualTo("0");
        }
    }

    @OnEachEngine
    void pinsAreCountedAndTheFirstOfAKindIsLogged(Rig rig) {
        Site site = rig.site("pool_size=4");
        site.connect(3).forEach(client -> client.value("select pg_advisory_lock_shared(1)"));
        site.connect().value("select 1");
        assertThat(site.show("PINNING"))
                .extracting(row -> row.get("reason") + " " + row.get("pinned") + " " + row.get("total"))
                .containsExactly("advisory_lock 3 3");
        Pattern line = Pattern.compile("(?i)(?=.*\\b" + site.name() + "\\b)(?=.*pin).*advisory");
        eventuallyEquals(
                1L, () -> site.pgring().log().lines().filter(line.asPredicate()).count());
    }

    private static void pinsUntil(Rig rig, String pin, String... releases) {
        Site site = rig.site("pool_size=1");
        WireClient owner = site.connect();
        WireClient other = site.connect();
        String backend = other.value("select pg_backend_pid()");
        List<Runnable> endings = new ArrayList<>();
        Stream.concat(Stream.of(releases), Stream.of("discard all"))
                .forEach(sql -> endings.add(() -> owner.value(sql)));
        endings.add(owner::drop);
        for (Runnable ending : endings) {
            owner.value(pin);
            other.send(query(LEFTOVERS));
            site.awaitWaiting(1);
            ending.run();
            assertThat(other.ready().value()).isEqualTo("0");
        }
        assertThat(other.value("select pg_backend_pid()"))
                .as("the server is cleaned, not replaced")
                .isEqualTo(backend);
    }
}
