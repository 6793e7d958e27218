package pgring.boot;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FileWatcherTest {
    private final FileWatcher watcher = new FileWatcher();

    @TempDir
    Path directory;

    @Test
    void aChangeCountsOnlyOnceTheFileHasStoppedChanging() throws IOException {
        Path file = Files.writeString(directory.resolve("a"), "1");
        watcher.watch(List.of(file), Map.of());
        assertThat(watcher.settledChange()).isEmpty();

        Files.writeString(file, "12");
        assertThat(watcher.settledChange()).isEmpty();
        Files.writeString(file, "123");
        assertThat(watcher.settledChange()).isEmpty();
        assertThat(watcher.settledChange()).contains(file);
    }

    @Test
    void aWriteDuringTheReloadIsNotMissed() throws IOException {
        Path file = Files.writeString(directory.resolve("a"), "1");
        watcher.watch(List.of(file), Map.of());
        Map<Path, String> before = watcher.look();
        Files.writeString(file, "12");
        watcher.watch(List.of(file), before);

        assertThat(watcher.settledChange()).isEmpty();
        assertThat(watcher.settledChange()).contains(file);
    }

    @Test
    void aSwappedDirectoryLinkIsAChangeEvenWithTheSameSizeAndTime() throws IOException {
        Path first =
                Files.writeString(Files.createDirectory(directory.resolve("v1")).resolve("a"), "1");
        Path second =
                Files.writeString(Files.createDirectory(directory.resolve("v2")).resolve("a"), "2");
        Files.setLastModifiedTime(second, Files.getLastModifiedTime(first));
        Path data = Files.createSymbolicLink(directory.resolve("..data"), Path.of("v1"));
        Path file = Files.createSymbolicLink(directory.resolve("a"), Path.of("..data/a"));
        watcher.watch(List.of(file), Map.of());

        Path next = Files.createSymbolicLink(directory.resolve("..next"), Path.of("v2"));
        Files.move(next, data, StandardCopyOption.ATOMIC_MOVE);

        assertThat(watcher.settledChange()).isEmpty();
        assertThat(watcher.settledChange()).contains(file);
    }
}
