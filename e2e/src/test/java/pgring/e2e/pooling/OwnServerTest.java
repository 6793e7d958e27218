package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;

import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.WireClient;

class OwnServerTest {
    private static final Profile ONE_SHARD = new Profile(files -> files.shards(1));
    private static final String WRITE = "update t set a = a; select pg_backend_pid()";

    @OnEachEngine
    void writersThatTakeTurnsEachKeepToAServerThatNeedsNoScrub(Rig rig) {
        Site site = rig.site(ONE_SHARD, "pool_size=2");
        WireClient one = site.connect();
        WireClient other = site.connect();
        String onesServer = one.value("begin; " + WRITE);
        String othersServer = other.value("begin; " + WRITE);
        one.value("commit");
        other.value("commit");
        eventually(() -> assertThat(site.pools("sv_idle")).isEqualTo(2));

        for (int turn = 0; turn < 3; turn++) {
            assertThat(one.value(WRITE)).isEqualTo(onesServer);
            assertThat(other.value(WRITE)).isEqualTo(othersServer);
        }
    }

    /** The reader keeps to the other server, so no scrub would ever reach the writer's. */
    @OnEachEngine
    void lockOfATriggerThatWasNotKnownYetLeavesAnIdleServer(Rig rig) {
        Site site = rig.site(ONE_SHARD, "pool_size=2");
        WireClient reader = site.holder();
        WireClient writer = site.connect();
        writer.value("insert into t values (1)");

        reader.value("commit");
        site.database().sql("""
                create function grab() returns trigger language plpgsql as 'begin perform pg_advisory_lock(7); return null; end';
                create trigger grab after insert on t execute function grab()""");
        writer.value("insert into t values (3)");
        writer.close();

        eventually(() -> assertThat(reader.value("select count(*) from pg_locks where locktype = 'advisory'"
                        + " and database = (select oid from pg_database where datname = current_database())"))
                .isEqualTo("0"));
    }

    /** Its text is on its way before pgring has read it, so only the end of the connection stops it. */
    @OnEachEngine
    void longQueryCannotExecuteAStatementOfTheServersCache(Rig rig) {
        Site site = rig.site("pool_size=1");
        WireClient owner = site.connect();
        owner.batch(parse("mine", "select 'private'"), run("mine")).orThrow();
        String copy = owner.value("select name from pg_prepared_statements where statement like '%private%'");
        WireClient other = site.connect();

        other.send(query("execute " + copy + " -- " + "x".repeat(300_000)));

        assertThat(other.read().field('C')).isEqualTo("26000");
    }
}
