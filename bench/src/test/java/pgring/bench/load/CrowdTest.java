package pgring.bench.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;

class CrowdTest {
    @Test
    void failuresAreCountedByReason() throws InterruptedException {
        Crowd crowd = Crowd.run(100, Duration.ofMinutes(1), member -> {
            if (member < 10) {
                throw new IOException(member == 0 ? "rare" : "common");
            }
        });
        assertThat(crowd.failures()).isEqualTo(10);
        assertThatThrownBy(crowd::requireSuccess).hasMessageContaining("10 of").hasMessageContaining("common");
    }

    @Test
    void membersThatNeverGetAnAnswerAreEndedAndCounted() throws InterruptedException {
        Crowd crowd = Crowd.run(3, Duration.ofMillis(1), _ -> {
            while (!Thread.currentThread().isInterrupted()) {
                LockSupport.park();
            }
            throw new IOException("closed by interrupt");
        });
        assertThat(crowd.failures()).isEqualTo(3);
    }
}
