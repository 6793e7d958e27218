package pgring.bench.load;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** Runs one task on each of many virtual threads that all start together, and counts how they fail. */
public final class Crowd {
    /** The platform threads that all members share. bin/bench leaves the other half of the cores to the target. */
    public static final int CARRIERS = Integer.getInteger(
            "jdk.virtualThreadScheduler.parallelism", Runtime.getRuntime().availableProcessors());

    private final Map<String, Integer> failures = new ConcurrentHashMap<>();
    private Instant start = Instant.now();
    private long elapsedNs;

    /** What each member does. */
    public interface Task {
        void run(int member) throws IOException;
    }

    private Crowd() {}

    /** Members that are still at work after the limit are interrupted, and count as failures. */
    public static Crowd run(int members, Duration limit, Task task) throws InterruptedException {
        Crowd crowd = new Crowd();
        CountDownLatch ready = new CountDownLatch(members);
        CountDownLatch go = new CountDownLatch(1);
        CountDownLatch done = new CountDownLatch(members);
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            try {
                for (int i = 0; i < members; i++) {
                    int member = i;
                    threads.execute(() -> {
                        ready.countDown();
                        crowd.attempt(task, member, go, limit);
                        done.countDown();
                    });
                }
                ready.await();
                crowd.start = Instant.now();
                long startNs = System.nanoTime();
                go.countDown();
                boolean finished = done.await(limit.toNanos(), TimeUnit.NANOSECONDS);
                crowd.elapsedNs = finished ? System.nanoTime() - startNs : limit.toNanos();
            } finally {
                threads.shutdownNow();
            }
        }
        return crowd;
    }

    private void attempt(Task task, int member, CountDownLatch go, Duration limit) {
        try {
            go.await();
            task.run(member);
        } catch (IOException | InterruptedException | RuntimeException e) {
            String reason = Thread.currentThread().isInterrupted()
                    ? "no answer in " + limit.toSeconds() + " s"
                    : Objects.requireNonNullElse(e.getMessage(), e.toString());
            failures.merge(reason, 1, Integer::sum);
        }
    }

    public Instant start() {
        return start;
    }

    public long elapsedNs() {
        return elapsedNs;
    }

    public int failures() {
        return failures.values().stream().mapToInt(Integer::intValue).sum();
    }

    public String commonestFailure() {
        return failures.entrySet().stream()
                .max(Map.Entry.comparingByValue())
                .map(Map.Entry::getKey)
                .orElse("none");
    }

    public void requireSuccess() throws IOException {
        if (!failures.isEmpty()) {
            throw new IOException(failures() + " of the clients failed, most with: " + commonestFailure());
        }
    }
}
