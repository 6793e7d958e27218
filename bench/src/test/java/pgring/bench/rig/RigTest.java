package pgring.bench.rig;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgring.bench.load.Client;
import pgring.bench.load.Dialer;
import pgring.bench.load.Endpoint;
import pgring.bench.load.Login;
import pgring.config.Config;
import pgring.config.Keys;

class RigTest {
    private static final Endpoint ENDPOINT = new Endpoint(6543, Path.of("/tmp/pooler"));

    @Test
    void stolenTimeIsAShareOfAllCoresAndGuestsAreNotCountedTwice() {
        CpuTicks before = CpuTicks.parse("cpu  100 0 100 700 100 0 0 0 50 0");
        CpuTicks between = CpuTicks.parse("cpu  150 5 120 790 110 5 10 10 90 0").since(before);
        assertThat(between.stolenShare()).isEqualTo(0.05);
        assertThat(between.busyShare()).isEqualTo(0.5);
    }

    @Test
    void aTargetSeparatesOurKeysFromThePoolersSettings() {
        assertThat(Target.parse("io_uring:name=one,shards=1,jvm=-XX:+UseZGC -Dx=y"))
                .isEqualTo(new Target("one", Kind.IO_URING, null, "-XX:+UseZGC -Dx=y", Map.of("shards", "1")));
    }

    @ParameterizedTest
    @CsvSource({
        "epoll, is none of",
        "pgbouncer, bin=PATH",
        "nio:shards, KEY=VALUE",
        "nio:bin=/, not a program",
        "direct:shards=1, only a name",
        "nio:name=../x, a name is",
        "pg_doorman:db.pool_size=1, only to pgring and PgBouncer",
        "pgdog:jvm=-Xmx1g, only to pgring"
    })
    void aBadTargetIsExplained(String text, String reason) {
        assertThatThrownBy(() -> Target.parse(text)).hasMessageContaining(reason);
    }

    @Test
    void pgbouncerGetsTheSameSettingsAsPgringPlusItsTuning() {
        Setup setup = Setup.of(Login.TLS, 0);
        List<String> extra = new ArrayList<>(
                ini(Target.parse("pgbouncer:bin=/bin/sh"), setup).lines().toList());
        for (String line : ini(Target.parse("nio"), setup).lines().toList()) {
            assertThat(extra.remove(line)).as(line).isTrue();
        }
        assertThat(extra).containsExactly("pkt_buf = 65536", "client_tls_ecdhcurve = auto");
    }

    @Test
    void pgringReadsItsFileAndTheCallersSettingsWin() throws Exception {
        Setup setup = Setup.PLAIN.withPgringSetting("max_route_waiters", 50);
        Config config = Config.parse(ini(Target.parse("nio:default_pool_size=7,shards=2"), setup), "");
        assertThat(config.get(Keys.DEFAULT_POOL_SIZE)).isEqualTo(7);
        assertThat(config.get(Keys.SHARDS)).isEqualTo(2);
        assertThat(config.get(Keys.MAX_ROUTE_WAITERS)).isEqualTo(50);
        assertThat(config.get(Keys.LOG_CONNECTIONS)).isFalse();
    }

    @Test
    void aDatabasesSettingGoesOnItsLineAndNowhereElse() {
        assertThat(ini(Target.parse("nio:db.pool_size=7"), Setup.PLAIN))
                .contains("user=bench pool_size=7\n")
                .doesNotContain("db.");
    }

    @Test
    void doormanListensOnlyOnLoopbackWithTheSamePool() {
        Target doorman = Target.parse("pg_doorman:bin=/bin/sh,worker_threads=7");
        assertThat(new Configuration(doorman, Setup.PLAIN, ENDPOINT, 5432, 0, 25)
                        .files()
                        .get("pg_doorman.toml"))
                .contains("\nhost = \"127.0.0.1\"\n", "worker_threads = 7\n", "pool_size = 25\n");
    }

    @Test
    void aDelayRelayLengthensEveryRoundTrip() throws IOException {
        Duration delay = Duration.ofMillis(30);
        try (TrivialBackend backend = new TrivialBackend();
                DelayRelay relay = new DelayRelay(backend.endpoint().port(), delay);
                Client client = new Dialer(new Endpoint(relay.port(), Path.of("/nonexistent")), Login.TRUST).open()) {
            long startNs = System.nanoTime();
            assertThat(client.query("first")).containsExactly("1");
            assertThat(client.query("second")).containsExactly("1");
            assertThat(System.nanoTime() - startNs).isGreaterThanOrEqualTo(2 * delay.toNanos());
            client.leave();
        }
    }

    @Test
    void theTimeOfEndedChildrenIsFoundBehindAnyName() {
        assertThat(Probe.endedChildrenNs("7 (a) b) S 1 7 7 0 -1 4194560 100 200 0 0 11 13 3 4 20 0 1"))
                .isEqualTo(70_000_000);
    }

    @Test
    void theTrivialBackendAnswersAndCountsStatements() throws IOException {
        try (TrivialBackend backend = new TrivialBackend();
                Client client = new Dialer(backend.endpoint(), Login.TRUST).open()) {
            assertThat(client.query("anything")).containsExactly("1");
            assertThat(backend.work().calls()).isEqualTo(1);
        }
    }

    @Test
    void pgringAcceptsTheTrivialBackendsCatalog() throws IOException, InterruptedException {
        Target target = Target.of(Kind.NIO, null);
        try (Lab lab = new Lab(List.of(target), new Lab.Options(1, 1, 1, false));
                Instance pgring = lab.fresh(target, Setup.PLAIN.withTrivialBackend())) {
            assertThat(pgring.logTail()).doesNotContain("cannot read the catalog");
        }
    }

    @Test
    void aTargetThatSkipsScramCannotPassAsHavingDoneIt() throws IOException {
        try (TrivialBackend backend = new TrivialBackend()) {
            assertThatThrownBy(() -> new Dialer(backend.endpoint(), Login.SCRAM).open())
                    .hasMessageContaining("without SCRAM");
        }
    }

    @Test
    void pausesAreReadFromTheGcLog() {
        assertThat(Jvm.pausesMs("""
                        [0.004s][info][gc] Using Serial
                        [1.250s][info][gc] GC(0) Pause Young (Allocation Failure) 6M->1M(15M) 2.125ms
                        [2.000s][info][gc] GC(1) Concurrent Mark Cycle 30.000ms
                        [3.500s][info][gc] GC(2) Pause Full (Heap Inspection Initiated GC) 9M->4M(15M) 14,500ms
                        """)).containsExactly(2.125, 14.5);
    }

    @Test
    void aKernelCounterIsFoundUnderItsName() throws IOException {
        List<String> netstat =
                List.of("IpExt: InOctets", "IpExt: 9", "TcpExt: ListenDrops ListenOverflows", "TcpExt: 5 3");
        assertThat(Machine.counter(netstat, "ListenOverflows")).isEqualTo(3);
    }

    private static String ini(Target target, Setup setup) {
        return new Configuration(target, setup, ENDPOINT, 5432, 5433, 25)
                .files()
                .get("pooler.ini");
    }
}
