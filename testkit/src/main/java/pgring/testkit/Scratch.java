package pgring.testkit;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.FileVisitResult;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.SimpleFileVisitor;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/**
 * Temporary directories and child processes that do not outlive this JVM, even if it is killed: a small shell waits for
 * our end of a pipe to close and then clears up.
 */
public final class Scratch {
    private static final String REAPER = """
            trap '' INT TERM HUP QUIT
            read -r _
            for file in "$1"/*.child; do
              [ -f "$file" ] && read -r signal pid < "$file" || continue
              kill -CONT "$pid"; kill "-$signal" "$pid"
              tries=0
              while [ $tries -lt 60 ] && [ -f "$file" ] && kill -0 "$pid"; do sleep 0.1; tries=$((tries + 1)); done
            done
            rm -rf "$1"
            """;
    private static final AtomicInteger NAMES = new AtomicInteger();
    private static final Path ROOT = Io.get(Scratch::createRoot);

    private static boolean ending;

    private Scratch() {}

    /** A new directory that other accounts may enter, since PostgreSQL runs as another one when we are root. */
    public static Path directory(String purpose) {
        return Io.get(() -> enterable(Files.createDirectory(ROOT.resolve(purpose + NAMES.incrementAndGet()))));
    }

    /** Starts a process that gets {@code signal} if it is still running when this JVM ends. */
    public static synchronized Process spawn(ProcessBuilder builder, String signal) {
        if (ending) {
            throw new IllegalStateException("the JVM is ending");
        }
        Process process = Io.get(builder::start);
        Path record = ROOT.resolve(process.pid() + ".child");
        Io.write(record, signal + " " + process.pid() + "\n");
        var _ = process.onExit().thenRun(() -> delete(record));
        return process;
    }

    /** Deletes a file or a tree, tolerating parts that vanish meanwhile. */
    public static void delete(Path tree) {
        if (!Files.exists(tree, LinkOption.NOFOLLOW_LINKS)) {
            return;
        }
        Io.run(() -> Files.walkFileTree(tree, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
                Files.deleteIfExists(file);
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException failure) throws IOException {
                return ignoreVanished(failure);
            }

            @Override
            public FileVisitResult postVisitDirectory(Path directory, @Nullable IOException failure)
                    throws IOException {
                Files.deleteIfExists(directory);
                return FileVisitResult.CONTINUE;
            }
        }));
    }

    /** Copies a tree that may be in use, as a base backup does. */
    static void copy(Path from, Path to) {
        Io.run(() -> Files.walkFileTree(from, new SimpleFileVisitor<>() {
            @Override
            public FileVisitResult preVisitDirectory(Path directory, BasicFileAttributes attributes)
                    throws IOException {
                enterable(Files.createDirectories(to.resolve(from.relativize(directory))));
                return FileVisitResult.CONTINUE;
            }

            @Override
            public FileVisitResult visitFile(Path file, BasicFileAttributes attributes) throws IOException {
                try {
                    Files.copy(file, to.resolve(from.relativize(file)), LinkOption.NOFOLLOW_LINKS);
                    return FileVisitResult.CONTINUE;
                } catch (IOException failure) {
                    return ignoreVanished(failure);
                }
            }

            @Override
            public FileVisitResult visitFileFailed(Path file, IOException failure) throws IOException {
                return ignoreVanished(failure);
            }
        }));
    }

    /** Other threads run on during a shutdown, and the reaper would miss what they start. */
    private static synchronized void refuseChildren() {
        ending = true;
    }

    private static FileVisitResult ignoreVanished(IOException failure) throws IOException {
        if (failure instanceof NoSuchFileException) {
            return FileVisitResult.CONTINUE;
        }
        throw failure;
    }

    private static Path enterable(Path directory) throws IOException {
        return Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
    }

    private static Path createRoot() throws IOException {
        // Not java.io.tmpdir: on macOS that is private to its owner and nearly too long for a Unix socket's path.
        Path root = enterable(Files.createTempDirectory(Path.of("/tmp"), "pgring-"));
        Process reaper = new ProcessBuilder("sh", "-c", REAPER, "reaper", root.toString())
                .redirectOutput(Redirect.DISCARD)
                .redirectError(Redirect.DISCARD)
                .start();
        Runtime.getRuntime()
                .addShutdownHook(new Thread(() -> Io.run(() -> {
                    refuseChildren();
                    reaper.getOutputStream().close();
                    reaper.waitFor();
                })));
        return root;
    }
}
