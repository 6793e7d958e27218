package pgring.boot.logging;

import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import org.agrona.concurrent.ManyToOneConcurrentArrayQueue;
import pgring.log.Log;

/**
 * The log's sink. Any thread queues a line without waiting, and the log's own thread writes it. When the disk or a pipe
 * is too slow, lines are dropped and counted, and the log says so once it can.
 */
public final class QueuedLog implements Log.Sink {
    static final int MAX_QUEUED_LINES = 8192;
    static final int MAX_MESSAGE_CHARS = 4096;

    private static final int MAX_BATCH_LINES = 256;
    private static final long LINGER_NS = 1_000_000;
    private static final long WINDOW_NS = 100_000_000;
    private static final int MAX_PROMPT_LINES = 32;
    private static final long FLUSH_TIMEOUT_NS = 2_000_000_000L;

    private final ManyToOneConcurrentArrayQueue<LogLine> queue = new ManyToOneConcurrentArrayQueue<>(MAX_QUEUED_LINES);
    private final Queue<LogTargets> retired = new ConcurrentLinkedQueue<>();
    private final LongAdder dropped = new LongAdder();
    private final AtomicBoolean sleeping = new AtomicBoolean();
    private final Thread thread;
    private volatile LogTargets targets;
    private volatile long writtenLines;

    private QueuedLog(OutputStream console, LogTargets targets) {
        this.targets = targets;
        thread = Thread.ofPlatform().name("pgring-log").daemon().unstarted(() -> drain(new LogWriter(console)));
    }

    public static QueuedLog start(OutputStream console, LogTargets targets) {
        QueuedLog log = new QueuedLog(console, targets);
        log.thread.start();
        return log;
    }

    @Override
    public boolean accepts(Log.Level level) {
        return level != Log.Level.DEBUG || targets.debug;
    }

    @Override
    public void write(Log.Level level, String message) {
        String kept = message.length() <= MAX_MESSAGE_CHARS ? message : message.substring(0, MAX_MESSAGE_CHARS) + "...";
        if (!queue.offer(new LogLine(System.currentTimeMillis(), level, kept))) {
            dropped.increment();
        }
        wake();
    }

    /** Sends lines from now on to other targets, and closes the present ones. One caller at a time. */
    public void retarget(LogTargets next) {
        LogTargets previous = targets;
        targets = next;
        retired.add(previous);
        wake();
    }

    public long droppedLines() {
        return dropped.sum();
    }

    /** Waits until the lines queued so far are written, but for two seconds at most. */
    public void flush() {
        long queued = queue.addedCount();
        long startNs = System.nanoTime();
        while (writtenLines < queued && System.nanoTime() - startNs < FLUSH_TIMEOUT_NS) {
            LockSupport.parkNanos(LINGER_NS);
        }
    }

    private void wake() {
        if (sleeping.getAndSet(false)) {
            LockSupport.unpark(thread);
        }
    }

    private void drain(LogWriter writer) {
        List<LogLine> batch = new ArrayList<>();
        long reportedDrops = 0;
        long windowStartNs = System.nanoTime();
        long windowLines = 0;
        while (true) {
            queue.drainTo(batch, MAX_BATCH_LINES);
            long drops = dropped.sum();
            if (drops > reportedDrops) {
                String message =
                        (drops - reportedDrops) + " log lines were dropped, because the log's output is too slow";
                batch.add(new LogLine(System.currentTimeMillis(), Log.Level.WARNING, message));
                reportedDrops = drops;
            }
            if (!batch.isEmpty()) {
                writer.write(batch, targets);
                writtenLines = queue.removedCount();
            }
            for (LogTargets old; (old = retired.poll()) != null; ) {
                old.close();
            }
            if (System.nanoTime() - windowStartNs > WINDOW_NS) {
                windowStartNs = System.nanoTime();
                windowLines = 0;
            }
            windowLines += batch.size();
            if (batch.size() < MAX_BATCH_LINES) {
                rest(!batch.isEmpty() && windowLines > MAX_PROMPT_LINES);
            }
            batch.clear();
        }
    }

    /**
     * In a flood of lines the thread naps, which spares the shards a wake-up for each. In calm times each line wakes it,
     * so that whoever looks in the log right after an error finds the reason.
     */
    private void rest(boolean busy) {
        if (busy) {
            LockSupport.parkNanos(LINGER_NS);
            return;
        }
        sleeping.getAndSet(true);
        if (queue.isEmpty() && retired.isEmpty()) {
            LockSupport.park();
        }
        sleeping.set(false);
    }
}
