package pgring.bench.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.function.IntToLongFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PgbenchParsingTest {
    @Test
    void readingsThatCameLateDoNotMatchTheTicks() {
        List<Tick> ticks = List.of(new Tick(100, 5), new Tick(102, 5));
        assertThat(Tick.spanMatches(ticks, Instant.ofEpochMilli(100_002), Instant.ofEpochMilli(102_003)))
                .isTrue();
        assertThat(Tick.spanMatches(ticks, Instant.ofEpochMilli(101_000), Instant.ofEpochMilli(102_003)))
                .isFalse();
        assertThat(Tick.spanMatches(ticks, Instant.ofEpochMilli(100_500), Instant.ofEpochMilli(102_500)))
                .isFalse();
    }

    @Test
    void throughputLeavesOutTheSecondOfConnectingAndWeighsIntervalsByLength() {
        PgbenchOutput output = new PgbenchOutput();
        List<Tick> ticks =
                """
                pgbench (15.18, server 18.7)
                progress: 1798170001.500 s, 12.0 tps, lat 2.100 ms stddev 1.000, 0 failed
                progress: 1798170002.000 s, 1000.0 tps, lat 1.000 ms stddev 0.500, 0 failed
                progress: 1798170003.000 s, 4000.0 tps, lat 1.000 ms stddev 0.500, 0 failed, lag 0.100 ms
                number of transactions actually processed: 4518
                number of failed transactions: 0 (0.000%)
                """.lines().flatMap(line -> output.accept(line).stream()).toList();
        assertThat(Tick.tpsAcross(ticks)).isEqualTo(3000);
        assertThat(output.transactions()).isEqualTo(4518);
        assertThat(output.problem()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "pgbench: error: client 3 script 0 aborted in command 1 query 0: ERROR:  boom",
                "pgbench: fatal: could not connect",
                "number of failed transactions: 10 (0.100%)"
            })
    void theFirstComplaintIsKept(String line) {
        PgbenchOutput output = new PgbenchOutput();
        output.accept(line);
        output.accept("pgbench: error: Run was aborted; the above results are incomplete.");
        assertThat(output.problem()).contains(line);
    }

    @Test
    void aTransactionBelongsToTheMomentThatItWasDue() throws IOException {
        TransactionLog log = new TransactionLog();
        log.add("0 1 2000000 0 102 500000 1999000\n1 1 1000 0 101 501000 10\n");
        assertThat(log.start()).isEqualTo(Instant.ofEpochMilli(100_500));
        Latencies early = log.dueBetween(Instant.ofEpochSecond(100), Instant.ofEpochSecond(101));
        assertThat(early.count()).isEqualTo(1);
        assertThat(early.percentileMs(99)).isCloseTo(2000, within(2.0));
        assertThatThrownBy(() -> log.dueBetween(Instant.EPOCH, log.start()).percentileMs(50))
                .hasMessageContaining("no transaction");
    }

    @Test
    void lagThatKeepsGrowingIsToldFromAHiccup() throws IOException {
        TransactionLog drowning = lagging(i -> 500L * i);
        assertThat(drowning.lagKeepsGrowing()).isTrue();
        assertThat(drowning.endsBehind()).isTrue();
        TransactionLog hiccup = lagging(i -> i / 300 == 1 ? 500_000 : 50);
        assertThat(hiccup.lagKeepsGrowing()).isFalse();
        assertThat(hiccup.endsBehind()).isFalse();
        assertThat(lagging(i -> i).lagKeepsGrowing()).isFalse();
    }

    @Test
    void aFailedTransactionIsNotCountedAsAFastOne() {
        assertThatThrownBy(() -> new TransactionLog().add("0 1 failed 0 100 5\n"))
                .hasMessageContaining("0 1 failed");
    }

    private static TransactionLog lagging(IntToLongFunction lagUs) throws IOException {
        StringBuilder text = new StringBuilder();
        for (int i = 0; i < 900; i++) {
            long lag = lagUs.applyAsLong(i);
            long end = 1000L * i + lag + 100;
            text.append("0 %d %d 0 %d %d %d\n".formatted(i, lag + 100, end / 1_000_000, end % 1_000_000, lag));
        }
        TransactionLog log = new TransactionLog();
        log.add(text.toString());
        return log;
    }
}
