package pgring.e2e.pooling;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import pgring.e2e.rig.Database;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;

/** TPC-B with far more clients than servers. */
class PgbenchTest {
    private static final Profile OPTIMISED = Profile.SPREAD.optimised();

    @OnEachEngine
    void simpleMode(Rig rig) {
        balancesAddUp(rig, "simple");
    }

    @OnEachEngine
    void extendedMode(Rig rig) {
        balancesAddUp(rig, "extended");
    }

    @OnEachEngine
    void preparedMode(Rig rig) {
        balancesAddUp(rig, "prepared");
    }

    private static void balancesAddUp(Rig rig, String mode) {
        Site site = rig.site(OPTIMISED, "pool_size=5");
        site.tool("pgbench", "--initialize", "--quiet").awaitSuccess();
        site.database().sql("alter table pgbench_history add backend int default pg_backend_pid()");

        assertThat(site.tool("pgbench", "-n", "-M", mode, "-c", "100", "-t", "5")
                        .awaitSuccess())
                .contains("processed: 500/500");
        // A thread of pgbench polls all its clients for each answer.
        assertThat(site.tool("pgbench", "-n", "-M", mode, "-c", "1000", "-j", "20", "-t", "2")
                        .awaitSuccess())
                .contains("processed: 2000/2000");

        Database database = site.database();
        assertThat(database.sql("select count(*) from pgbench_history")).isEqualTo("2500");
        assertThat(database.sql("select count(distinct backend) from pgbench_history"))
                .isEqualTo("5");
        assertThat(List.of(
                        database.sql("select sum(abalance) from pgbench_accounts"),
                        database.sql("select sum(tbalance) from pgbench_tellers"),
                        database.sql("select sum(bbalance) from pgbench_branches")))
                .containsOnly(database.sql("select sum(delta) from pgbench_history"));
    }
}
