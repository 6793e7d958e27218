package pgring.auth;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ShardRandomTest {
    @Test
    void neverRepeatsAcrossRefillsOrGenerators() {
        Set<Long> seen = new HashSet<>();
        long ones = 0;
        for (ShardRandom random : List.of(new ShardRandom(), new ShardRandom())) {
            for (int i = 0; i < 5_000; i++) {
                long value = random.nextLong();
                seen.add(value);
                ones += Long.bitCount(value);
            }
        }
        assertThat(seen).hasSize(10_000);
        // Ten standard deviations either way.
        assertThat(ones).isBetween(316_000L, 324_000L);
    }
}
