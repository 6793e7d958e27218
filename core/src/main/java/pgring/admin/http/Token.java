package pgring.admin.http;

import java.io.Console;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.SeekableByteChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import pgring.config.Config;
import pgring.config.Endpoint;
import pgring.config.Keys;
import pgring.log.Log;

/**
 * The token in force: admin_token, or without one a random token that only pgring's own account can learn. The log gets
 * the paths of its files and never the token. Thread-safe.
 */
final class Token implements AutoCloseable {
    private static final int RANDOM_BYTES = 24;

    private final Endpoint address;
    private final List<Path> files = new ArrayList<>();
    private String generated = "";
    private boolean closed;

    Token(Endpoint address) {
        this.address = address;
    }

    /** Makes or withdraws the random token if admin_token has gone or come since the last call. */
    synchronized String inForce(Config config) {
        String configured = config.get(Keys.ADMIN_TOKEN);
        if (!configured.isEmpty()) {
            generated = "";
            removeFiles();
            return configured;
        }
        if (generated.isEmpty()) {
            byte[] bytes = new byte[RANDOM_BYTES];
            new SecureRandom().nextBytes(bytes);
            generated = HexFormat.of().formatHex(bytes);
            if (!closed) {
                publish(directory(config));
            }
        }
        return generated;
    }

    @Override
    public synchronized void close() {
        closed = true;
        removeFiles();
    }

    private void publish(Path directory) {
        // A browser keeps the part after # to itself, so no proxy's log sees it either.
        String link = "http://" + address + "/#token=" + generated;
        String name = "pgring." + address.port();
        try {
            Path token = writePrivately(directory.resolve(name + ".token"), generated + "\n");
            Path page = writePrivately(
                    directory.resolve(name + ".html"),
                    "<!doctype html><meta http-equiv=\"refresh\" content=\"0; url=" + link + "\">\n");
            Log.info("admin_token is not set, so the token for actions is in " + token);
            Log.info("to open the dashboard with that token, visit " + page.toUri());
        } catch (IOException e) {
            Log.warn("cannot write a token to " + directory + ", so HTTP actions need admin_token: " + e);
        }
        Optional.ofNullable(System.console())
                .filter(Console::isTerminal)
                .ifPresent(terminal -> terminal.printf("Dashboard: %s%n", link));
    }

    /** The directory may be shared, so the file is always made anew: a link or file that was put there is not used. */
    private Path writePrivately(Path file, String text) throws IOException {
        Files.deleteIfExists(file);
        try (SeekableByteChannel channel = Files.newByteChannel(
                file,
                Set.of(StandardOpenOption.CREATE_NEW, StandardOpenOption.WRITE),
                PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")))) {
            files.add(file);
            channel.write(ByteBuffer.wrap(text.getBytes(StandardCharsets.UTF_8)));
        }
        return file;
    }

    private void removeFiles() {
        for (Path file : files) {
            try {
                Files.deleteIfExists(file);
            } catch (IOException e) {
                Log.warn("cannot remove " + file + ": " + e);
            }
        }
        files.clear();
    }

    /** unix_socket_dir if it is set. Under systemd /tmp may be private to the service, unlike its RuntimeDirectory. */
    private static Path directory(Config config) {
        String runtime = System.getenv().getOrDefault("RUNTIME_DIRECTORY", "").replaceFirst(":.*", "");
        String sockets = config.get(Keys.UNIX_SOCKET_DIR);
        if (!config.isSet(Keys.UNIX_SOCKET_DIR) || sockets.isEmpty() || sockets.startsWith("@")) {
            return Path.of(runtime.isEmpty() ? System.getProperty("java.io.tmpdir") : runtime)
                    .toAbsolutePath();
        }
        return Path.of(sockets).toAbsolutePath();
    }
}
