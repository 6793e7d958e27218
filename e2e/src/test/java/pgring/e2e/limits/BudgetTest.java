package pgring.e2e.limits;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.assertFatal;
import static pgring.e2e.rig.Checks.background;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.e2e.rig.Checks.inParallel;
import static pgring.e2e.rig.Footprint.budgetBytes;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.sync;

import java.io.UncheckedIOException;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import pgring.e2e.rig.Footprint;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.WireClient;

/** The steps that pgring takes as its one budget fills. In each test, what clients send would not fit the heap. */
@EnabledOnOs(OS.LINUX)
class BudgetTest {
    /** The budget is 30 MB. */
    private static final Profile SMALL_HEAP =
            Profile.SPREAD.and(files -> files.jvmOptions("-Xmx48m")).with("log_connections", 0);

    private static final int MEGABYTE = 1 << 20;

    @OnEachEngine
    void waitersAreNotReadRatherThanRefused(Rig rig) {
        Site site = rig.ownSite(SMALL_HEAP, "pool_size=1");
        List<WireClient> waiters = site.connect(600);
        // Messages that stream, and then the same clients with messages that are usually read whole before they queue.
        for (String value : List.of("x".repeat(150_000), "y".repeat(60_000))) {
            WireClient holder = site.holder();
            byte[] request = value.startsWith("x")
                    ? concat(extended("select length($1)", value), sync())
                    : query("select length('" + value + "')");
            Supplier<List<String>> outcomes = background(() -> inParallel(
                    waiters.size(), i -> waiters.get(i).send(request).ready().value()));

            site.awaitWaiting(waiters.size());
            assertThat(budgetBytes(site.pgring(), "input")).isGreaterThan(2 * MEGABYTE);
            holder.value("commit; select 1");

            assertThat(outcomes.get()).containsOnly(Integer.toString(value.length()));
            eventuallyEquals(0L, () -> budgetBytes(site.pgring(), "input"));
        }
    }

    @OnEachEngine
    void clientsThatHoldMostAreClosedAndTheirMemoryReturns(Rig rig) {
        Site site = rig.ownSite(SMALL_HEAP, "pool_size=1");
        WireClient modest = site.connect();
        modest.value("set app.claims = '" + "m".repeat(100_000) + "'");
        WireClient largest = site.connect();
        largest.value("set app.claims = '" + "x".repeat(2 * MEGABYTE) + "'");

        // In transit a setting takes several times its size, which must not reach the step that refuses input.
        List<WireClient> others = site.connect(150);
        for (int i = 0; i < others.size(); i++) {
            try {
                others.get(i).value("set app.claims = '" + i + "x".repeat(420_000) + "'");
            } catch (UncheckedIOException closed) {
                // For that moment the sender may be the one that holds most.
                assertThat(site.pgring().log()).as(closed.toString()).contains("among those that hold most");
            }
        }

        assertThat(site.pgring().log()).doesNotContain("no memory left for buffered input");
        assertThat(assertFatal(largest, "53200").text()).contains("among those that hold most");
        assertThat(modest.value("select length(current_setting('app.claims'))")).isEqualTo("100000");
        long peak = Footprint.residentMegabytes(site.pgring());
        others.forEach(WireClient::drop);
        eventually(() -> {
            assertThat(budgetBytes(site.pgring(), "clients")).isLessThan(MEGABYTE);
            assertThat(Footprint.residentMegabytes(site.pgring())).isLessThan(peak - 15);
        });
    }

    @OnEachEngine
    void loginsAreRefusedBeforeAnyClientIsClosed(Rig rig) {
        Site site = rig.ownSite(SMALL_HEAP, "pool_size=1");
        List<WireClient> large = site.connect(30);
        long budget =
                Long.parseLong(site.pgring().admin("SHOW MEMORY").getFirst().get("budget_bytes"));
        for (int i = 0; budgetBytes(site.pgring(), "clients") < budget / 8 * 7; i++) {
            large.get(i % large.size()).value("set app.v" + i + " = '" + i + "x".repeat(MEGABYTE / 4) + "'");
        }

        assertThat(site.login().refusal().text()).contains("no memory left for another client");
        assertThat(site.pgring().admin("SHOW MEMORY").getFirst()).containsEntry("pressure", "refusing_logins");
        assertThat(large)
                .allSatisfy(client -> assertThat(client.value("select 1")).isEqualTo("1"));

        large.forEach(WireClient::drop);
        eventually(() -> assertThat(budgetBytes(site.pgring(), "clients")).isLessThan(MEGABYTE));
        assertThat(site.connect().value("select 1")).isEqualTo("1");
    }
}
