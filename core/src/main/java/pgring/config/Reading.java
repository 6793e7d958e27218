package pgring.config;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** One pass over a configuration's files. It remembers which were read and what the operator should be told. */
final class Reading {
    static final int MAX_DEPTH = 10;
    static final int MAX_FILES = 10_000;
    static final int MAX_FILE_BYTES = 64 << 20;

    private final Set<Path> files = new LinkedHashSet<>();
    private final List<String> notices = new ArrayList<>();
    private int reads;

    /** The lines of a file that is {@code depth} inclusions away from one that the user named. */
    List<Line> lines(Path file, int depth) {
        if (depth > MAX_DEPTH) {
            throw new ConfigException("files are nested more than " + MAX_DEPTH + " deep; does one include itself?");
        }
        if (++reads > MAX_FILES) {
            throw new ConfigException("more than " + MAX_FILES + " files are included");
        }
        files.add(file.toAbsolutePath());
        List<Line> lines = new ArrayList<>();
        new LineReader(file, "").forEach(lines::add);
        return lines;
    }

    void notice(String notice) {
        notices.add(notice);
    }

    List<Path> files() {
        return List.copyOf(files);
    }

    List<String> notices() {
        return List.copyOf(notices);
    }
}
