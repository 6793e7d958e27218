package pgring.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Small conveniences without checked exceptions: a fixture that cannot do its I/O has nothing to do but fail. */
public final class Io {
    /** The address of everything that this module starts. */
    public static final String LOOPBACK = "127.0.0.1";

    private static final Set<Integer> PORTS_GIVEN = ConcurrentHashMap.newKeySet();

    private Io() {}

    /** A step that may throw. */
    public interface Action {
        void run() throws Exception;
    }

    public static <T> T get(Callable<T> step) {
        try {
            return step.call();
        } catch (RuntimeException e) {
            throw e;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("interrupted", e);
        } catch (Exception e) {
            throw new IllegalStateException(e);
        }
    }

    public static void run(Action step) {
        get(() -> {
            step.run();
            return true;
        });
    }

    public static Path write(Path file, String text) {
        return get(() -> Files.writeString(file, text));
    }

    /** The file's text, or nothing if it does not exist yet. Bytes that are not UTF-8 are replaced. */
    public static String read(Path file) {
        return Files.exists(file) ? new String(get(() -> Files.readAllBytes(file)), UTF_8) : "";
    }

    /** Polls until the condition holds, and fails with the description if it has not within the limit. */
    public static void await(Duration limit, BooleanSupplier condition, Supplier<String> description) {
        long deadline = System.nanoTime() + limit.toNanos();
        for (long pauseMs = 2; !condition.getAsBoolean(); pauseMs = Math.min(50, pauseMs * 2)) {
            if (System.nanoTime() - deadline > 0) {
                throw new IllegalStateException("waited " + limit.toSeconds() + " s for " + description.get());
            }
            Duration pause = Duration.ofMillis(pauseMs);
            run(() -> Thread.sleep(pause));
        }
    }

    /** A free port below the ephemeral range, so that no outgoing connection takes it before its owner binds it. */
    public static int freePort() {
        IOException last = new IOException("every port tried was already given out");
        for (int tries = 0; tries < 1000; tries++) {
            int port = ThreadLocalRandom.current().nextInt(12_000, 32_000);
            if (PORTS_GIVEN.add(port)) {
                // It never listens: a process that is being spawned may hold it for a moment, and would seem to be up.
                try (var probe = new Socket()) {
                    probe.setReuseAddress(true);
                    probe.bind(new InetSocketAddress(InetAddress.ofLiteral(LOOPBACK), port));
                    return probe.getLocalPort();
                } catch (IOException taken) {
                    last = taken;
                }
            }
        }
        throw new UncheckedIOException("no free port on loopback", last);
    }

    /** Whether something listens on a loopback port. */
    static boolean accepts(int port) {
        try (var _ = new Socket(InetAddress.ofLiteral(LOOPBACK), port)) {
            return true;
        } catch (IOException refused) {
            return false;
        }
    }
}
