package pgring.boot;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import pgring.io.Offload.Kind;

class VirtualOffloadTest {
    private final VirtualOffload offload = new VirtualOffload(8);
    private final AtomicInteger done = new AtomicInteger();

    @Test
    void aFullKindQueuesItsWorkAndHoldsUpNoOther() {
        Semaphore gate = new Semaphore(0);
        for (int i = 0; i < 100; i++) {
            offload.run(Kind.KEY_DERIVATION, () -> {
                gate.acquireUninterruptibly();
                done.incrementAndGet();
            });
        }
        await().until(() -> gate.getQueueLength() >= 2);
        AtomicBoolean virtual = new AtomicBoolean();
        offload.run(Kind.TLS_HANDSHAKE, () -> virtual.set(Thread.currentThread().isVirtual()));

        await().untilTrue(virtual);
        assertThat(gate.getQueueLength()).isEqualTo(2);
        gate.release(100);
        await().until(() -> done.get() == 100);
    }

    @Test
    void noWorkIsStrandedAsWorkersComeAndGoOrFail() {
        IntStream.range(0, 50_000)
                .parallel()
                .forEach(n -> offload.run(Kind.KEY_DERIVATION, () -> {
                    done.incrementAndGet();
                    if (n % 1000 == 0) {
                        throw new IllegalStateException("a defect");
                    }
                }));
        await().until(() -> done.get() == 50_000);
    }
}
