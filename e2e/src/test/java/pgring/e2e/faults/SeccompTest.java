package pgring.e2e.faults;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import pgring.e2e.rig.Database;
import pgring.e2e.rig.Ledger;
import pgring.testkit.Command;
import pgring.testkit.Pgring;

/** Hosts that deny io_uring. */
@EnabledOnOs(OS.LINUX)
class SeccompTest {
    @Test
    void autoSaysWhyAndServesOnNio() {
        try (Database database = Database.lease();
                Pgring pgring = Pgring.builder()
                        .wrapper(WithoutIoUring.wrapper())
                        .database("app", database.target())
                        .start();
                Ledger ledger = new Ledger(database, () -> pgring.login("app"))) {
            ledger.awaitProgress();
            ledger.audit();
            assertThat(ledger.failures()).isEmpty();
            pgring.awaitLog("process up");
            assertThat(pgring.log()).contains("seccomp").containsIgnoringCase("nio");
        }
    }

    @Test
    void explicitChoiceFailsAndNamesTheCause() {
        try (Pgring pgring = Pgring.builder()
                .wrapper(WithoutIoUring.wrapper())
                .engine("io_uring")
                .launch()) {
            Command.Result result = pgring.awaitExit();
            assertThat(result.status()).isNotZero();
            assertThat(result.output()).contains("seccomp").doesNotContain("\tat ");
        }
    }
}
