package pgring.config;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.assertj.core.api.AbstractThrowableAssert;

/** Shorthands for the tests of this package. */
final class Configs {
    private Configs() {}

    /** The given lines start at line 2. */
    static Config global(String lines) {
        return Config.parse("[pgbouncer]\n" + lines, "");
    }

    static DatabaseConfig database(String connectionString) {
        return requireNonNull(
                Config.parse("[databases]\napp = " + connectionString, "").database("app"));
    }

    static AbstractThrowableAssert<?, ?> assertRefused(Runnable load) {
        return assertThatThrownBy(load::run).isInstanceOf(ConfigException.class);
    }

    static Path write(Path file, String content) {
        try {
            Files.createDirectories(file.getParent());
            return Files.writeString(file, content);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
