package pgring.boot.upgrade;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.File;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/**
 * An upgrade that was asked for from outside the systemd service. The successor must have the service's cgroup, sandbox and
 * environment, so this process starts it.
 */
final class ServiceUpgrade {
    private static final Duration START = Duration.ofSeconds(90);
    private static final Duration OPEN_TRANSACTIONS = Duration.ofSeconds(5);
    private static final Duration LOOK_AGAIN = Duration.ofMillis(10);

    /** The shell ends at once, so that systemd becomes the parent and notices when the successor ends. */
    private static final String ORPHAN = "\"$@\" >&2 & echo $!";

    final Progress progress = new Progress();

    /** Starts the successor, and returns what to tell the operator once that serves. */
    String run(List<String> command) throws IOException {
        long pid = start(command);
        long sinceNs = System.nanoTime();
        while (!progress.hasEnded() && !progress.isServing()) {
            if (ProcessHandle.of(pid).isEmpty() || System.nanoTime() - sinceNs > START.toNanos()) {
                throw new IOException(
                        "the new process has not started, so the old one serves on; see the service's log");
            }
            LockSupport.parkNanos(LOOK_AGAIN.toNanos());
        }
        sinceNs = System.nanoTime();
        while (!progress.hasEnded() && System.nanoTime() - sinceNs < OPEN_TRANSACTIONS.toNanos()) {
            LockSupport.parkNanos(LOOK_AGAIN.toNanos());
        }
        boolean ended = progress.hasEnded();
        if (progress.failure() != null) {
            throw new IOException("the old process serves on: " + progress.failure() + "; see the service's log");
        }
        return "process " + pid
                + (ended ? " has taken over" : " serves, and gets the rest once their transactions end");
    }

    private static long start(List<String> command) throws IOException {
        List<String> words = new ArrayList<>(List.of("/bin/sh", "-c", ORPHAN, "sh"));
        words.addAll(command);
        Process shell = new ProcessBuilder(words)
                .redirectInput(new File("/dev/null"))
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try (var output = shell.inputReader(US_ASCII)) {
            return Long.parseLong(String.valueOf(output.readLine()));
        } catch (NumberFormatException e) {
            throw new IOException("cannot start " + command.getFirst(), e);
        }
    }
}
