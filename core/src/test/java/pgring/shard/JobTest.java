package pgring.shard;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class JobTest {
    private final List<Integer> done = new ArrayList<>();

    @Test
    void aSmallJobEndsInItsFirstSlice() {
        assertThat(new Job()
                        .each(() -> List.of(1, 2), done::add)
                        .then(() -> done.add(3))
                        .advance())
                .isTrue();
        assertThat(done).containsExactly(1, 2, 3);
    }

    @Test
    void aLargeJobDoesEverythingInOrderAndLittleAtATime() {
        List<Integer> all = IntStream.rangeClosed(0, 10_000).boxed().toList();
        Job job = new Job().each(() -> all.subList(0, 10_000), done::add).then(() -> done.add(10_000));

        for (boolean over = false; !over; ) {
            int before = done.size();
            over = job.advance();
            assertThat(done.size() - before).isLessThanOrEqualTo(Job.STEPS_PER_SLICE);
        }
        assertThat(done).isEqualTo(all);
    }
}
