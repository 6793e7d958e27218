package pgring.boot.os;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import pgring.log.Log;

/** A file that holds this process's id while it runs. */
public final class PidFile implements AutoCloseable {
    private static final long OWN_PID = ProcessHandle.current().pid();
    private static final int MAX_BYTES = 32;

    private final Path path;

    private PidFile(Path path) {
        this.path = path;
    }

    /** Writes the file, replacing one whose process is gone. */
    public static PidFile claim(Path path) throws IOException {
        return claim(path, 0);
    }

    /** The same, except that a file that names the predecessor stays as it is until {@link #overwrite}. */
    public static PidFile claim(Path path, long predecessor) throws IOException {
        if (Files.exists(path, LinkOption.NOFOLLOW_LINKS)) {
            long pid = read(path);
            if (pid > 0 && pid == predecessor) {
                return new PidFile(path);
            }
            // In a container the last run may well have had this very id.
            if (pid != OWN_PID && pid > 0 && ProcessHandle.of(pid).isPresent()) {
                throw new IOException("it names process " + pid + ", which is alive; is another instance running?");
            }
            Log.info("stale pidfile, removing");
            Files.delete(path);
        }
        Files.writeString(path, OWN_PID + "\n", StandardOpenOption.CREATE_NEW);
        return new PidFile(path);
    }

    /** Takes the file from the other process of an upgrade. */
    public void overwrite() throws IOException {
        Files.writeString(
                path,
                OWN_PID + "\n",
                StandardOpenOption.CREATE,
                StandardOpenOption.WRITE,
                StandardOpenOption.TRUNCATE_EXISTING,
                LinkOption.NOFOLLOW_LINKS);
    }

    /** Removes the file, unless a successor has taken it over. */
    @Override
    public void close() {
        try {
            if (read(path) == OWN_PID) {
                Files.delete(path);
            }
        } catch (NoSuchFileException e) {
            Log.debug("pidfile " + path + " was already removed");
        } catch (IOException e) {
            Log.warn("cannot remove pidfile " + path + ": " + Causes.of(e));
        }
    }

    private static long read(Path path) throws IOException {
        try (var in = Files.newInputStream(path)) {
            String text = new String(in.readNBytes(MAX_BYTES), ISO_8859_1).strip();
            return text.isEmpty() ? 0 : Long.parseLong(text);
        } catch (NumberFormatException e) {
            throw new IOException("it holds something other than a process id", e);
        }
    }
}
