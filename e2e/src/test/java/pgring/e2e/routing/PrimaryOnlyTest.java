package pgring.e2e.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.assertFatal;
import static pgring.e2e.routing.Cluster.FAST;
import static pgring.e2e.routing.Cluster.PRIMARY;
import static pgring.e2e.routing.Cluster.WHERE;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;

import java.util.List;
import java.util.function.Function;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.Reply;
import pgring.testkit.wire.WireClient;

/** What a replica would answer wrongly without a word: locks and sequences. */
class PrimaryOnlyTest {
    private static final String ON_PRIMARY = Cluster.portOf(PRIMARY);
    private static final String ON_REPLICA = Cluster.portOf(FAST);
    private static final int ADVISORY_LOCK_OID = 2880;
    private static final List<String> LOCKS = List.of(
            "select pg_advisory_lock_shared(1)",
            "select pg_try_advisory_lock(2)",
            "select pg_advisory_xact_lock_shared(3)",
            "do $$ begin perform pg_try_advisory_xact_lock(4); end $$",
            "lock notes in access share mode");

    @OnEachEngine
    void lockInATransactionsFirstRequestTakesItToThePrimary(Rig rig) {
        WireClient client = site(rig).connect();
        for (String lock : LOCKS) {
            assertThat(client.value("/* pgring: replica */ begin read only; " + lock + "; " + WHERE))
                    .as(lock)
                    .isEqualTo(ON_PRIMARY);
            client.value("commit; select pg_advisory_unlock_all()");
        }
    }

    @OnEachEngine
    void functionThatOnlyReadsGoesToAReplicaAndAViewThatWritesDoesNot(Rig rig) {
        WireClient client = site(rig).connect();
        String schema = "routines_" + rig.engine();
        client.value("""
                create schema %1$s; create sequence %1$s.serial;
                create function %1$s.doubled(n int) returns int language plpgsql as 'begin if (n > 0) then return n * 2; end if; end';
                create function %1$s.quadrupled(n int) returns int language sql as 'select %1$s.doubled(%1$s.doubled(n))';
                create function %1$s.drawn() returns bigint language sql as $$ select nextval('%1$s.serial') $$;
                create view %1$s.drawing as select %1$s.drawn(); create view %1$s.outer_drawing as table %1$s.drawing
                """.formatted(schema));
        FAST.awaitReplayOf(PRIMARY);

        assertThat(client.value(WHERE + " where " + schema + ".quadrupled(1) = 4"))
                .isEqualTo(ON_REPLICA);
        assertThat(client.value(WHERE + " where exists (select from " + schema + ".outer_drawing where drawn > 0)"))
                .isEqualTo(ON_PRIMARY);
        assertThat(site(rig).connect().value("table " + schema + ".outer_drawing"))
                .isEqualTo("2");
    }

    @OnEachEngine
    void laterLockFailsTheTransactionOnTheReplica(Rig rig) {
        WireClient client = site(rig).connect();
        for (String lock : LOCKS) {
            assertRefusedInTransaction(client, "lock", each -> each.query(lock));
            assertRefusedInTransaction(client, "lock", each -> each.batch(extended(lock), extended(WHERE)));
            client.batch(parse(lock, lock)).orThrow();
            assertRefusedInTransaction(client, "lock", each -> each.batch(run(lock)));
        }
        assertRefusedInTransaction(
                client,
                "lock",
                each -> each.send(Frontend.functionCall(ADVISORY_LOCK_OID, "5")).ready());

        client.value("begin read only");
        assertFatal(client.send(query(LOCKS.getFirst() + " -- " + "x".repeat(300_000))), "0A000");
    }

    @OnEachEngine
    void sequenceIsReadOnThePrimary(Rig rig) {
        WireClient client = site(rig).connect();
        String sequence = newSequence();
        for (String sql : List.of(
                "select last_value from %s",
                "select last_value + 0 from %s",
                "select last_value from pg_sequences where sequencename = '%s'",
                "select * from %s",
                "table %s")) {
            String read = sql.formatted(sequence);
            assertThat(client.value(read)).as(read).isEqualTo("1");
            assertThat(client.batch(extended(read)).orThrow().value()).as(read).isEqualTo("1");
            assertThat(client.batch(parse("", read), Frontend.bind(""), Frontend.execute())
                            .value())
                    .as(read)
                    .isEqualTo("1");
            client.batch(parse(read, read)).orThrow();
            assertThat(client.batch(run(read)).orThrow().value()).as(read).isEqualTo("1");
        }
        assertThat(client.value(WHERE)).isEqualTo(ON_REPLICA);
    }

    @OnEachEngine
    void sequenceIsNotReadInsideATransactionOnTheReplica(Rig rig) {
        WireClient client = site(rig).connect();
        String sequence = newSequence();
        client.batch(parse("all", "table " + sequence)).orThrow();

        assertRefusedInTransaction(client, "sequence", each -> each.query("select last_value from " + sequence));
        assertRefusedInTransaction(client, "sequence", each -> each.batch(run("all")));

        client.value("begin read only");
        assertThat(client.value("/* pgring: replica */ select last_value from (select port from here) x(last_value)"))
                .isEqualTo(ON_REPLICA);
        assertThat(client.send(query("table " + sequence)).untilClosed().types())
                .isEqualTo("TE");
    }

    private static void assertRefusedInTransaction(
            WireClient client, String word, Function<WireClient, Reply> request) {
        assertThat(client.value("begin read only; " + WHERE)).isEqualTo(ON_REPLICA);
        Reply refused = request.apply(client);
        assertThat(refused.sqlState()).isEqualTo("0A000");
        assertThat(refused.error().orElseThrow().text()).contains(word, "pgring: primary");
        assertThat(client.query(WHERE).sqlState())
                .as("the transaction has failed")
                .isEqualTo("25P02");
        client.value("rollback");
    }

    /** One that is at 1 on the primary, and further on the replica. */
    private static String newSequence() {
        String name = Shared.uniqueName("counter");
        PRIMARY.sql("create sequence " + name, "select nextval('" + name + "')");
        FAST.awaitReplayOf(PRIMARY);
        assertThat(FAST.sql("select last_value from " + name)).isEqualTo("33");
        return name;
    }

    private static Site site(Rig rig) {
        return Cluster.site(rig, "replica_fallback=wait", FAST);
    }
}
