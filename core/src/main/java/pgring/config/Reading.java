package pgring.config;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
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
        Path absolute = file.toAbsolutePath();
        files.add(absolute);
        byte[] bytes = ConfigException.at("cannot read " + absolute, () -> read(file));
        return Line.split(file.toString(), new String(bytes, charset(bytes)));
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

    private static byte[] read(Path file) {
        try (InputStream in = Files.newInputStream(file)) {
            byte[] bytes = in.readNBytes(MAX_FILE_BYTES + 1);
            if (bytes.length > MAX_FILE_BYTES) {
                throw new ConfigException("it is larger than " + (MAX_FILE_BYTES >> 20) + " MB");
            }
            return bytes;
        } catch (NoSuchFileException e) {
            throw new ConfigException("no such file");
        } catch (AccessDeniedException e) {
            throw new ConfigException("permission denied");
        } catch (IOException e) {
            throw new ConfigException(String.valueOf(e.getMessage()));
        }
    }

    /** Windows PowerShell redirects into UTF-16, with a byte order mark. */
    private static Charset charset(byte[] bytes) {
        int mark = bytes.length < 2 ? 0 : ((bytes[0] & 0xff) << 8) | (bytes[1] & 0xff);
        return mark == 0xfeff || mark == 0xfffe ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8;
    }
}
