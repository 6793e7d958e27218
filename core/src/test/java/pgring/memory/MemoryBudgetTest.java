package pgring.memory;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MemoryBudgetTest {
    private final MemoryBudget budget = new MemoryBudget(2_400_000);

    @ParameterizedTest
    @CsvSource({
        "INPUT, 1199999, NONE",
        "INPUT, 1200000, DROPPING_CACHES",
        "CLIENTS, 1500000, LIMITING_READS",
        "STATEMENTS, 2100000, REFUSING_LOGINS",
        "POOLS, 2400000, CLOSING_CLIENTS",
        "TLS, 800000, DROPPING_CACHES",
        "OUTPUT, 1600000, CLOSING_CLIENTS"
    })
    void eachStepBeginsAtItsShareAndSoonerOffTheHeap(MemoryKind kind, long bytes, Pressure step) {
        budget.add(kind, bytes);
        assertThat(budget.pressure()).isEqualTo(step);

        budget.add(kind, -bytes);
        assertThat(budget.pressure()).isEqualTo(Pressure.NONE);
    }

    @Test
    void aShardPublishesLargeChangesAtOnceAndSmallOnesWhenAsked() {
        Meter meter = new Meter(budget);
        Charge charge = new Charge(MemoryKind.CLIENTS);
        charge.update(meter, 100_000);
        charge.update(meter, 100_100);
        assertThat(budget.usedBytes()).isEqualTo(100_000);

        meter.publish();
        assertThat(budget.usedBytes()).isEqualTo(100_100);

        // The client has moved to another shard.
        charge.release(new Meter(budget));
        assertThat(budget.usedBytes()).isZero();
    }
}
