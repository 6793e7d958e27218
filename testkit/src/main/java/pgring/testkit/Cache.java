package pgring.testkit;

import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.function.Consumer;

/** Downloads and other slow results, made once and kept with the build's output. Safe between threads and processes. */
final class Cache {
    private Cache() {}

    /** The directory of this name, which {@code fill} is first asked to fill unless an earlier call completed. */
    static synchronized Path directory(String name, Consumer<Path> fill) {
        Path directory = home().resolve(name);
        Path complete = home().resolve(name + ".complete");
        Io.run(() -> {
            Files.createDirectories(home());
            Path lockFile = home().resolve(name + ".lock");
            try (var channel = FileChannel.open(lockFile, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
                    var _ = channel.lock()) {
                if (!Files.exists(complete) || !Files.isDirectory(directory)) {
                    Scratch.delete(directory);
                    fill.accept(Files.createDirectory(directory));
                    Files.writeString(complete, "");
                }
            }
        });
        return directory;
    }

    private static Path home() {
        String root = System.getProperty("pgring.root");
        return root != null
                ? Path.of(root, "target", "testkit").toAbsolutePath()
                : Path.of(System.getProperty("user.home"), ".cache", "pgring");
    }
}
