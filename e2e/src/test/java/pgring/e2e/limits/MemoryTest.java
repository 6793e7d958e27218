package pgring.e2e.limits;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.background;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.e2e.rig.Checks.eventuallyEquals;
import static pgring.e2e.rig.Checks.inParallel;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.execute;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import java.io.UncheckedIOException;
import java.time.Duration;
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
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/**
 * Memory is bounded whatever peers do. The property {@code pgring.valueMegabytes} sizes the huge value, and
 * {@code pgring.soakSeconds} the soak.
 */
@EnabledOnOs(OS.LINUX)
class MemoryTest {
    private static final Profile SMALL_HEAP = Profile.SPREAD.and(files -> files.jvmOptions("-Xmx64m"));
    private static final int VALUE_MEGABYTES = Integer.getInteger("pgring.valueMegabytes", 100);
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
        assertThat(Footprint.residentMegabytes(site.pgring()) - before).isLessThan(64);

        readers.getFirst().until('T');
        for (int row = 1; row <= 20_000; row++) {
            assertThat(readers.getFirst().read().values().getFirst()).isEqualTo(Integer.toString(row));
        }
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
        assertThat(Footprint.residentMegabytes(site.pgring()) - before).isLessThan(64);
    }

    @OnEachEngine
    void waitersWithLargeQueriesCannotStarveThePool(Rig rig) {
        Site site = rig.ownSite(SMALL_HEAP.with("max_buffered_bytes", 2 * MEGABYTE), "pool_size=1");
        WireClient holder = site.holder();
        List<WireClient> waiters = site.connect(100);
        byte[] large = concat(extended("select length($1)", "x".repeat(500_000)), sync());
        Supplier<List<String>> outcomes = background(() -> inParallel(waiters.size(), i -> {
            try {
                return waiters.get(i).send(large).until('C').value();
            } catch (UncheckedIOException dropped) {
                assertThat(dropped).hasMessageNotContaining("timed out");
                return "dropped";
            }
        }));
        eventually(() -> assertThat(site.pools("cl_waiting")).isPositive());
        holder.value("select pg_sleep(0.5); commit");
        assertThat(outcomes.get()).contains("500000").isSubsetOf("500000", "dropped");
        if (outcomes.get().contains("dropped")) {
            site.pgring().awaitLog("max_buffered_bytes");
        }
        assertThat(holder.value("select 1")).isEqualTo("1");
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
    void churnLeavesDescriptorsAndMemoryFlat(Rig rig) {
        Site site = rig.ownSite(
                SMALL_HEAP
                        .withClientTls("allow")
                        .with("auth_type", "scram-sha-256")
                        .with("log_connections", 0)
                        .with("log_disconnections", 0),
                "pool_size=4 server_lifetime=1");
        Duration soak = Duration.ofSeconds(Integer.getInteger("pgring.soakSeconds", 4));
        churn(site, soak.dividedBy(4));
        eventuallyEquals(0, site.database()::backends);
        long heap = Footprint.liveHeapKilobytes(site.pgring());
        long descriptors = Footprint.descriptors(site.pgring());
        long resident = Footprint.residentMegabytes(site.pgring());

        churn(site, soak);
        eventuallyEquals(0, site.database()::backends);
        eventually(() -> assertThat(Footprint.descriptors(site.pgring())).isLessThanOrEqualTo(descriptors));
        assertThat(Footprint.liveHeapKilobytes(site.pgring()) - heap).isLessThan(2048);
        // Compiled code and the compiler's own memory are still growing in a short run.
        assertThat(Footprint.residentMegabytes(site.pgring()) - resident).isLessThan(64);
    }

    private static void churn(Site site, Duration length) {
        long end = System.nanoTime() + length.toNanos();
        List<Login> logins = List.of(
                site.login(),
                site.login().tls(Shared.AUTHORITY.context()),
                site.login().unix(site.pgring().directory()));
        inParallel(logins.size(), i -> {
            int round = 0;
            for (; round < 20 || System.nanoTime() - end < 0; round++) {
                String unique = Shared.uniqueName("u");
                WireClient client =
                        logins.get(i).parameter("application_name", unique).connect();
                client.value("set app.tenant = " + unique + (round % 5 == 0 ? "; listen " + unique : ""));
                assertThat(client.batch(parse(unique, "select current_setting('app.tenant') as " + unique), run(unique))
                                .value())
                        .isEqualTo(unique);
                switch (round % 4) {
                    case 0 -> client.close();
                    case 1 -> client.send(query("begin; select pg_sleep(0.01)")).reset();
                    case 2 -> client.send(Arrays.copyOf(query("select 1"), 7)).drop();
                    default -> {
                        client.cancel();
                        client.close();
                    }
                }
            }
            return round;
        });
    }
}
