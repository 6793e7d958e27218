package pgring.external;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import pgring.auth.Secret;
import pgring.config.Endpoint;
import pgring.config.PasswordSource;

/** Gets a password from its source. No error quotes what was read or printed. */
public final class PasswordReader {
    /** Cloud tokens are a few kilobytes long, and PostgreSQL takes no more than this. */
    static final int MAX_BYTES = 65_530;

    private PasswordReader() {}

    /** The host and the user are the operator's own text: a source belongs to an entry that names its user. */
    public static Secret read(PasswordSource source, Endpoint host, String user, Duration limit) throws Unavailable {
        byte[] bytes = switch (source.kind()) {
            case COMMAND -> run(source, host, user, limit);
            case FILE -> TimeLimit.call(source.toString(), limit, () -> readFile(source.text()));
            case ENV -> readVariable(source.text());
        };
        int length = bytes.length;
        while (length > 0 && (bytes[length - 1] == '\n' || bytes[length - 1] == '\r')) {
            length--;
        }
        if (length == 0) {
            throw new Unavailable(source + " gave an empty password");
        }
        for (int i = 0; i < length; i++) {
            if (bytes[i] == 0 || bytes[i] == '\n') {
                throw new Unavailable(source + " gave more than one line of text");
            }
        }
        return Secret.ofPassword(Arrays.copyOf(bytes, length));
    }

    private static byte[] run(PasswordSource source, Endpoint host, String user, Duration limit) throws Unavailable {
        ProcessBuilder builder = new ProcessBuilder("/bin/sh", "-c", source.text())
                .redirectInput(new File("/dev/null"))
                .redirectError(ProcessBuilder.Redirect.DISCARD);
        builder.environment().putAll(Map.of("PGHOST", host.host(), "PGPORT", "" + host.port(), "PGUSER", user));
        Process process;
        try {
            process = builder.start();
        } catch (IOException e) {
            throw new Unavailable(source + " could not be started", e);
        }
        try {
            return TimeLimit.call(source.toString(), limit, () -> outputOf(process));
        } finally {
            // Listed first, since orphans are no longer its descendants.
            List<ProcessHandle> children = process.descendants().toList();
            process.toHandle().destroyForcibly();
            children.forEach(ProcessHandle::destroyForcibly);
        }
    }

    /** Polls, since a read from a pipe cannot be interrupted and would keep its carrier thread. */
    private static byte[] outputOf(Process process) throws IOException, InterruptedException, Unavailable {
        ByteArrayOutputStream output = new ByteArrayOutputStream();
        try (InputStream pipe = process.getInputStream()) {
            boolean ended;
            do {
                ended = process.waitFor(Duration.ofMillis(50));
                output.write(pipe.readNBytes(pipe.available()));
                checkLength("password_command", output.size());
            } while (!ended);
        }
        if (process.exitValue() != 0) {
            throw new Unavailable("password_command ended with status " + process.exitValue());
        }
        return output.toByteArray();
    }

    private static byte[] readFile(String name) throws Unavailable {
        try (InputStream in = Files.newInputStream(Path.of(name))) {
            byte[] bytes = in.readNBytes(MAX_BYTES + 1);
            checkLength("password_file", bytes.length);
            return bytes;
        } catch (NoSuchFileException e) {
            throw new Unavailable("password_file " + name + " does not exist");
        } catch (AccessDeniedException e) {
            throw new Unavailable("password_file " + name + " cannot be read: permission denied");
        } catch (IOException e) {
            throw new Unavailable("password_file " + name + " cannot be read", e);
        }
    }

    private static byte[] readVariable(String name) throws Unavailable {
        String value = System.getenv(name);
        if (value == null) {
            throw new Unavailable("password_env: the variable " + name + " is not set");
        }
        if (value.indexOf('\ufffd') >= 0) {
            throw new Unavailable("password_env: " + name + " is not text in this locale; set LANG=C.UTF-8");
        }
        return value.getBytes(UTF_8);
    }

    private static void checkLength(String key, int length) throws Unavailable {
        if (length > MAX_BYTES) {
            throw new Unavailable(key + " gave more than " + MAX_BYTES + " bytes");
        }
    }
}
