package pgring.boot;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongSupplier;

/**
 * Collects the old generation, where every client that stays a while ends up. JDK 25's serial collector would rather grow
 * the heap to its maximum. The pause is put off while the heap still grows, so that it falls after a storm. It also
 * collects once clients have given much back, since no allocation might ever ask for that.
 */
final class HeapKeeper {
    private static final Duration PERIOD = Duration.ofSeconds(1);
    private static final long SLACK_BYTES = 32L << 20;

    /** After so many periods without a collection there is no slack, or slow churn would look like a leak for an hour. */
    private static final int PERIODS_WITH_SLACK = 120;

    private static final long WORTH_RETURNING_BYTES = 8L << 20;

    private long settledBytes;
    private long lastBytes;
    private long periods;
    private long mostUsedBytes;
    private long lastUsedBytes;

    HeapKeeper(long heapBytes) {
        onCollected(heapBytes);
    }

    /** The supplier says how much of the memory budget is in use. */
    static void start(LongSupplier used) {
        Runtime runtime = Runtime.getRuntime();
        HeapKeeper keeper = new HeapKeeper(runtime.totalMemory());
        Thread.ofPlatform().name("pgring-heap").daemon().start(() -> {
            while (true) {
                LockSupport.parkNanos(PERIOD.toNanos());
                boolean returned = keeper.hasMuchToReturn(runtime.totalMemory(), used.getAsLong());
                if (keeper.isDue(runtime.totalMemory()) || returned) {
                    System.gc();
                    keeper.onCollected(runtime.totalMemory());
                }
            }
        });
    }

    boolean isDue(long heapBytes) {
        boolean growing = heapBytes > lastBytes;
        lastBytes = heapBytes;
        long limit = settledBytes + settledBytes / 2 + (++periods > PERIODS_WITH_SLACK ? 0 : SLACK_BYTES);
        return heapBytes > (growing ? 2 * limit : limit);
    }

    /** Whether use has fallen by a quarter of the heap since the last collection, and has stopped falling. */
    boolean hasMuchToReturn(long heapBytes, long usedBytes) {
        boolean falling = usedBytes < lastUsedBytes - lastUsedBytes / 8;
        lastUsedBytes = usedBytes;
        mostUsedBytes = Math.max(mostUsedBytes, usedBytes);
        return !falling && mostUsedBytes - usedBytes > Math.max(WORTH_RETURNING_BYTES, heapBytes / 4);
    }

    void onCollected(long heapBytes) {
        settledBytes = heapBytes;
        periods = 0;
        mostUsedBytes = lastUsedBytes;
        lastBytes = heapBytes;
    }
}
