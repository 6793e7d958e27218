package pgring.e2e.limits;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.background;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.e2e.rig.Checks.inParallel;
import static pgring.testkit.wire.Frontend.close;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.execute;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import pgring.e2e.rig.Footprint;
import pgring.e2e.rig.OnEachEngine;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Rig;
import pgring.e2e.rig.Shared;
import pgring.e2e.rig.Site;
import pgring.testkit.wire.Body;
import pgring.testkit.wire.WireClient;

/** Memory is bounded whatever peers do. */
@EnabledOnOs(OS.LINUX)
class MemoryTest {
    private static final Profile SMALL_HEAP = Profile.SPREAD.optimised().and(files -> files.jvmOptions("-Xmx64m"));
    private static final int VALUE_MEGABYTES = 500;
    private static final int MEGABYTE = 1 << 20;

    @OnEachEngine
    void stalledReadersOfHugeResultsCostLittleAndDelayNobody(Rig rig) {
        Site site = rig.ownSite(SMALL_HEAP, "pool_size=21");
        WireClient bystander = site.connect();
        bystander.value("select repeat('x', 1000), generate_series(1, 5000)");
        long before = Footprint.residentMegabytes(site.pgring());

        // Five gigabytes each, of which the server makes only what the sockets hold.
        List<WireClient> readers = site.connect(20);
        readers.forEach(reader -> reader.send(query("select generate_series(1, 5000000), repeat('x', 1000)")));
        eventuallyEquals(20, () -> site.database().backends("wait_event = 'ClientWrite'"));
        for (int i = 0; i < 200; i++) {
            assertThat(bystander.value("select " + i)).isEqualTo(Integer.toString(i));
        }
        assertSmallGrowth(rig, site, before, "20 stalled readers");

        readers.getFirst().until('T');
        for (int row = 1; row <= 20_000; row++) {
            assertThat(readers.getFirst().read().values().getFirst()).isEqualTo(Integer.toString(row));
        }
    }

    @OnEachEngine
    void garbageThatGrewOldIsCollectedThoughTheHeapCouldGrow(Rig rig) {
        Site site = rig.ownSite(Profile.SPREAD.optimised().and(files -> files.jvmOptions("-Xmx2g")), "");
        WireClient client = site.connect();
        long before = Footprint.residentMegabytes(site.pgring());
        String comment = " -- " + "x".repeat(100_000);

        // Each statement outlives some young collections: 150 MB in all, of which 5 MB are in use at a time.
        for (int i = 0; i < 1500; i++) {
            client.batch(parse("s" + i, "select " + i + comment), close("s" + (i - 50)))
                    .orThrow();
        }

        eventually(() ->
                assertThat(Footprint.residentMegabytes(site.pgring()) - before).isLessThan(120));
    }

    @OnEachEngine
    void valueLargerThanTheHeapPassesBothWays(Rig rig) {
        Site site = rig.ownSite(SMALL_HEAP, "");
        WireClient client = site.connect();
        long before = Footprint.residentMegabytes(site.pgring());
        byte[] block = new byte[MEGABYTE];
        new Random(1).nextBytes(block);
        int size = VALUE_MEGABYTES * MEGABYTE;
        byte[] head = new Body()
                .text("")
                .text("s")
                .int16(1)
                .int16(1)
                .int16(1)
                .int32(size)
                .toByteArray();
        byte[] tail = new Body().int16(1).int16(1).toByteArray();

        client.send(
                parse("s", "select $1::bytea"),
                new Body().int8('B').int32(4 + head.length + size + tail.length).toByteArray(),
                head);
        IntStream.range(0, VALUE_MEGABYTES).forEach(_ -> client.send(block));
        byte[] row =
                client.batch(tail, execute()).orThrow().ofType('D').getFirst().body();

        assertThat(row.length).isEqualTo(6 + size);
        assertThat(IntStream.range(0, VALUE_MEGABYTES))
                .allMatch(i -> Arrays.equals(row, 6 + i * MEGABYTE, 6 + (i + 1) * MEGABYTE, block, 0, MEGABYTE));
        assertSmallGrowth(rig, site, before, "a 500 MB value");
    }

    @OnEachEngine
    void waitersWithLargeQueriesAreAllServedThoughTheBudgetIsSpent(Rig rig) {
        Site site = rig.ownSite(SMALL_HEAP.with("max_buffered_bytes", 2 * MEGABYTE), "pool_size=1");
        WireClient holder = site.holder();
        List<WireClient> waiters = site.connect(100);
        byte[] large = concat(extended("select length($1)", "x".repeat(200_000)), sync());
        Supplier<List<String>> outcomes = background(() -> inParallel(
                waiters.size(), i -> waiters.get(i).send(large).until('C').value()));
        eventually(() -> assertThat(site.pools("cl_waiting")).isEqualTo(waiters.size()));
        holder.value("commit; select 1");
        assertThat(outcomes.get()).containsOnly("200000");
    }

    @OnEachEngine
    void floodOfStatementsIsRefusedWhileOthersGoOn(Rig rig) {
        Site site = rig.ownSite(SMALL_HEAP.with("max_buffered_bytes", 2 * MEGABYTE), "pool_size=1");
        String comment = " -- " + "x".repeat(400_000);
        WireClient bystander = site.connect();
        try (WireClient flood = site.login().connect()) {
            for (int i = 0; i < 3; i++) {
                flood.batch(parse("s" + i, "select " + i + comment)).orThrow();
            }
            assertThat(flood.batch(parse("s3", "select 3" + comment))
                            .error()
                            .orElseThrow()
                            .text())
                    .contains("max_buffered_bytes");
            assertThat(flood.batch(run("s2")).value()).isEqualTo("2");
            assertThat(bystander
                            .batch(parse("small", "select 4"), parse("equal", "select 1" + comment), run("equal"))
                            .value())
                    .isEqualTo("1");

            // An unnamed statement that cannot be kept runs once, and no other ever takes its place.
            bystander.batch(parse("", "select 5")).orThrow();
            bystander.batch(parse("", "select 6" + comment)).orThrow();
            assertThat(bystander.batch(run("")).value()).isEqualTo("6");
            flood.batch(parse("", "select 7"), run("")).orThrow();
            assertThat(bystander.batch(run("")).error().orElseThrow().text()).contains("does not exist");
        }
        eventually(() -> assertThat(
                        bystander.batch(parse("s3", "select 3" + comment)).error())
                .isEmpty());
    }

    @OnEachEngine
    void statementLargerThanTheHeapAllowsIsRefused(Rig rig) {
        Site site = rig.ownSite(SMALL_HEAP, "pool_size=1");
        WireClient client = site.connect();
        byte[] huge = parse("s", "select 1 -- " + "x".repeat(60 * MEGABYTE));
        var _ = background(() -> client.send(huge, sync()));
        assertThat(client.until('E').error().orElseThrow().text()).contains("max_buffered_bytes");
        assertThat(site.connect().value("select 1")).isEqualTo("1");
    }

    @OnEachEngine
    void statementsOfClientsThatLeftAreFreed(Rig rig) {
        Site site = rig.ownSite(SMALL_HEAP.with("max_prepared_statements", 4), "pool_size=1");
        // More text in all than the heap could hold.
        for (int i = 0; i < 200; i++) {
            try (WireClient client = site.login().connect()) {
                assertThat(client.batch(parse("s", "select " + i + " -- " + "x".repeat(400_000)), run("s"))
                                .value())
                        .isEqualTo(Integer.toString(i));
            }
        }
    }

    @OnEachEngine
    void batchOfMoreStatementsThanTheHeapHoldsPasses(Rig rig) {
        Site site = rig.ownSite(SMALL_HEAP.with("max_prepared_statements", 4), "pool_size=1");
        WireClient client = site.connect();
        String sql = "select 1 -- " + "x".repeat(400_000);
        for (byte[] step : List.of(parse("", sql), concat(close("s"), parse("s", sql)))) {
            IntStream.range(0, 250).forEach(_ -> client.send(step));
            assertThat(client.batch().orThrow().ofType('1')).hasSize(250);
        }
    }

    /** A short run, in which compiled code still grows. {@link Soak} is the long one. */
    @OnEachEngine
    void churnLeavesDescriptorsAndMemoryFlat(Rig rig) {
        Site site = rig.ownSite(
                new Profile(files ->
                                Churn.configure(files, Shared.POOLER_IDENTITY).jvmOptions("-Xmx64m"))
                        .optimised(),
                "");
        var churn = new Churn(site.pgring(), Shared.AUTHORITY);
        IntStream.range(0, 60).forEach(_ -> churn.visit());
        Footprint.Sample before = churn.sampleAtRest();

        IntStream.range(0, 300).forEach(_ -> churn.visit());

        eventually(() -> {
            Footprint.Sample after = churn.sampleAtRest();
            assertThat(after.growthSince(before, 64))
                    .as("from %s to %s", before, after)
                    .isEmpty();
        });
        for (String kind : List.of("servers", "input", "output", "tls", "statements", "notifications")) {
            eventuallyEquals(0L, () -> Footprint.budgetBytes(site.pgring(), kind));
        }
    }

    private static void assertSmallGrowth(Rig rig, Site site, long before, String cause) {
        long peak = Footprint.peakResidentMegabytes(site.pgring());
        System.out.printf(
                "%s, %s: resident memory went from %d MB to at most %d MB%n", rig.engine(), cause, before, peak);
        assertThat(peak - before).isLessThan(64);
    }
}
