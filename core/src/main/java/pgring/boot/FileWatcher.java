package pgring.boot;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import pgring.boot.os.Causes;

/**
 * Notices changes to the files that a configuration came from, by looking at them now and then. That follows symlinks
 * anew each time, so it sees Kubernetes swap a whole directory, and it works on any file system. One thread at a time.
 */
final class FileWatcher {
    private Map<Path, String> loaded = Map.of();
    private Map<Path, String> seen = Map.of();

    /** How the files look now. Taken before reading them, so that a write during the read counts as a change. */
    Map<Path, String> look() {
        Map<Path, String> now = new HashMap<>();
        loaded.keySet().forEach(file -> now.put(file, fingerprint(file)));
        return now;
    }

    /** Takes these files as read, in the state of the earlier look where that covered them. */
    void watch(Collection<Path> files, Map<Path, String> before) {
        Map<Path, String> next = new HashMap<>();
        files.forEach(file -> next.put(file, before.containsKey(file) ? before.get(file) : fingerprint(file)));
        loaded = next;
        seen = next;
    }

    /** Changes which files are watched, without taking any of the present ones as read again. */
    void alsoWatch(Collection<Path> files) {
        watch(files, loaded);
    }

    /** A file that changed, once all have looked the same twice running: a half-written file is not worth reading. */
    Optional<Path> settledChange() {
        Map<Path, String> now = look();
        boolean settled = now.equals(seen);
        seen = now;
        return now.keySet().stream()
                .filter(file -> settled && !Objects.equals(now.get(file), loaded.get(file)))
                .min(Comparator.naturalOrder());
    }

    private static String fingerprint(Path file) {
        try {
            BasicFileAttributes facts = Files.readAttributes(file, BasicFileAttributes.class);
            return facts.fileKey() + " " + facts.size() + " "
                    + facts.lastModifiedTime().to(TimeUnit.NANOSECONDS);
        } catch (IOException e) {
            return Causes.of(e);
        }
    }
}
