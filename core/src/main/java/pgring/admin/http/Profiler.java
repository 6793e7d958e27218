package pgring.admin.http;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import jdk.jfr.Recording;

/** Makes one Flight Recorder recording at a time. */
final class Profiler {
    private static final int DEFAULT_SECONDS = 10;
    private static final int MAX_SECONDS = 300;
    private static final long MAX_BYTES = 64L << 20;

    private final Semaphore turn = new Semaphore(1);
    private final CountDownLatch closing;

    Profiler(CountDownLatch closing) {
        this.closing = closing;
    }

    void serve(Call call) throws IOException, InterruptedException {
        long seconds = call.number("seconds", DEFAULT_SECONDS, 1, MAX_SECONDS);
        if (!turn.tryAcquire()) {
            throw new HttpError(409, "a profile is already being recorded");
        }
        try (Recording recording = new Recording()) {
            chooseEvents(recording);
            recording.setMaxSize(MAX_BYTES);
            recording.start();
            if (closing.await(seconds, TimeUnit.SECONDS)) {
                throw new HttpError(503, "pooler is shutting down");
            }
            recording.stop();
            try (InputStream in = requireNonNull(recording.getStream(null, null))) {
                call.setHeader("Content-Disposition", "attachment; filename=\"pgring.jfr\"");
                in.transferTo(call.stream("application/octet-stream"));
            }
        } finally {
            turn.release();
        }
    }

    /** The JDK's own presets also record the environment and the command line, where passwords may be. */
    private static void chooseEvents(Recording recording) {
        recording.enable("jdk.ExecutionSample").withPeriod(Duration.ofMillis(10));
        recording.enable("jdk.NativeMethodSample").withPeriod(Duration.ofMillis(20));
        recording.enable("jdk.ObjectAllocationSample").withStackTrace().with("throttle", "300/s");
        recording.enable("jdk.JavaMonitorEnter").withStackTrace().withThreshold(Duration.ofMillis(1));
        for (String event : List.of("CPULoad", "ThreadCPULoad", "ResidentSetSize")) {
            recording.enable("jdk." + event).withPeriod(Duration.ofSeconds(1));
        }
        for (String event : List.of("GarbageCollection", "GCPhasePause", "GCHeapSummary", "SafepointBegin")) {
            recording.enable("jdk." + event);
        }
    }
}
