package pgring.config;

import java.io.BufferedInputStream;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads one file a line at a time, so that a large one is never in memory whole. */
final class LineReader {
    private final Path file;

    /** What goes in front of its own complaints: empty, or the setting that names the file and a colon. */
    private final String prefix;

    LineReader(Path file, String prefix) {
        this.file = file;
        this.prefix = prefix;
    }

    /** What the consumer throws passes through unchanged. */
    void forEach(Consumer<Line> consumer) {
        try (InputStream in = new BufferedInputStream(new Bounded(Files.newInputStream(file)))) {
            BufferedReader text = new BufferedReader(new InputStreamReader(in, charset(in)));
            int number = 0;
            for (String raw = text.readLine(); raw != null; raw = text.readLine()) {
                Line line = line(++number, raw);
                if (line != null) {
                    consumer.accept(line);
                }
            }
        } catch (NoSuchFileException e) {
            throw cannotRead("no such file");
        } catch (AccessDeniedException e) {
            throw cannotRead("permission denied");
        } catch (IOException e) {
            throw cannotRead(String.valueOf(e.getMessage()));
        }
    }

    private @Nullable Line line(int number, String raw) {
        try {
            return Line.of(file.toString(), number, raw);
        } catch (ConfigException e) {
            throw new ConfigException(prefix + e.getMessage());
        }
    }

    private ConfigException cannotRead(String cause) {
        return new ConfigException(prefix + "cannot read " + file.toAbsolutePath() + ": " + cause);
    }

    /** Windows PowerShell redirects into UTF-16, with a byte order mark. */
    private static Charset charset(InputStream in) throws IOException {
        in.mark(2);
        int mark = (in.read() << 8) | in.read();
        in.reset();
        return mark == 0xfeff || mark == 0xfffe ? StandardCharsets.UTF_16 : StandardCharsets.UTF_8;
    }

    /** Counts what is read, since a pipe or a device has no size to ask for. */
    private static final class Bounded extends InputStream {
        private final InputStream in;
        private long total;

        Bounded(InputStream in) {
            this.in = in;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
        }

        @Override
        public int read(byte[] into, int offset, int length) throws IOException {
            int count = in.read(into, offset, length);
            total += Math.max(0, count);
            if (total > Reading.MAX_FILE_BYTES) {
                throw new IOException("it is larger than " + (Reading.MAX_FILE_BYTES >> 20) + " MB");
            }
            return count;
        }

        @Override
        public void close() throws IOException {
            in.close();
        }
    }
}
