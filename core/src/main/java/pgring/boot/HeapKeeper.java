package pgring.boot;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/**
 * Collects the old generation, where every client that stays a while ends up. JDK 25's serial collector would rather grow
 * the heap to its maximum. The pause is put off while the heap still grows, so that it falls after a storm.
 */
final class HeapKeeper {
    private static final Duration PERIOD = Duration.ofSeconds(1);
    private static final long SLACK_BYTES = 32L << 20;

    private long settledBytes;
    private long lastBytes;

    HeapKeeper(long heapBytes) {
        onCollected(heapBytes);
    }

    static void start() {
        Runtime runtime = Runtime.getRuntime();
        HeapKeeper keeper = new HeapKeeper(runtime.totalMemory());
        Thread.ofPlatform().name("pgring-heap").daemon().start(() -> {
            while (true) {
                LockSupport.parkNanos(PERIOD.toNanos());
                if (keeper.isDue(runtime.totalMemory())) {
                    System.gc();
                    keeper.onCollected(runtime.totalMemory());
                }
            }
        });
    }

    boolean isDue(long heapBytes) {
        boolean growing = heapBytes > lastBytes;
        lastBytes = heapBytes;
        long limit = settledBytes + settledBytes / 2 + SLACK_BYTES;
        return heapBytes > (growing ? 2 * limit : limit);
    }

    void onCollected(long heapBytes) {
        settledBytes = heapBytes;
        lastBytes = heapBytes;
    }
}
