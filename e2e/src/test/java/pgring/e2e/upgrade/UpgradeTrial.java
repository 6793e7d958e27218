package pgring.e2e.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import pgring.e2e.rig.Checks;
import pgring.testkit.Command;
import pgring.testkit.wire.WireClient;

/** Failures that take too long for CI. docs/upgrades.md has the command. */
class UpgradeTrial {
    @Test
    void aNewProcessThatHangsIsKilledAndAnOldOneThatDiesLeavesItsPlaces() {
        try (Lineage lineage = new Lineage("io_uring", files -> files.set("default_pool_size", 1))) {
            WireClient open = lineage.connect(lineage.login());
            open.value("set work_mem = '7MB'");
            open.value("begin; insert into t values (1)");
            Command hanging = lineage.beginUpgrade();
            lineage.first.awaitLog("accepts now");

            hanging.signal("STOP");
            open.value("commit");

            assertThat(open.value("show work_mem"))
                    .as("it was sent, never taken, and came back")
                    .isEqualTo("7MB");
            assertThat(hanging.await().status()).isEqualTo(128 + 9);
            lineage.first.awaitLog("has not answered for 10 s");

            WireClient idle = lineage.connect(lineage.login());
            open.value("begin; insert into t values (2)");
            Command survivor = lineage.beginUpgrade();
            lineage.awaitLog(survivor, "process up");
            Checks.eventually(() -> assertThat(lineage.first.admin("SHOW CLIENTS"))
                    .anyMatch(row -> row.get("database").equals("app")));

            lineage.first.signal("KILL");

            lineage.awaitLog(survivor, "has ended early");
            assertThat(idle.value("select count(*) from t")).isEqualTo("1");
        }
    }
}
