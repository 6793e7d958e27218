package pgring.testkit;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds the programs that tests drive. One that is missing is unpacked from the distribution's packages into the build
 * directory where apt exists, which needs no privilege and installs nothing. Elsewhere the failure says what to install.
 */
public final class Tools {
    private static final List<String> HOMEBREW =
            List.of("/opt/homebrew/opt/libpq/bin", "/usr/local/opt/libpq/bin", "/opt/homebrew/sbin", "/usr/sbin");

    private Tools() {}

    /** A PostgreSQL client program such as psql, pgbench or pg_dump. {@code PG_BIN} names a directory to prefer. */
    public static Path postgres(String name) {
        Stream<Path> chosen = Stream.ofNullable(System.getenv("PG_BIN")).map(Path::of);
        // Debian's wrappers on the PATH exist even when the program behind them does not, so look behind them first.
        return first(Stream.concat(chosen, versionedDirectories(Path.of("/"))), name)
                .or(() ->
                        onPath(name).filter(found -> !Io.get(found::toRealPath).endsWith("pg_wrapper")))
                .orElseGet(() -> unpacked(name, "postgresql", "libpq"));
    }

    public static Path haproxy() {
        return onPath("haproxy").orElseGet(() -> unpacked("haproxy", "haproxy", "haproxy"));
    }

    /** A program that must already be installed. */
    public static Path require(String name, String debianPackage) {
        return onPath(name).orElseThrow(() -> missing(name, debianPackage, name, null));
    }

    static Optional<Path> onPath(String name) {
        Stream<String> path = Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1));
        return first(
                Stream.concat(path, HOMEBREW.stream()).filter(s -> !s.isEmpty()).map(Path::of), name);
    }

    private static Optional<Path> first(Stream<Path> directories, String name) {
        return directories.map(d -> d.resolve(name)).filter(Files::isExecutable).findFirst();
    }

    private static Stream<Path> versionedDirectories(Path root) {
        return Stream.iterate(25, major -> major >= 13, major -> major - 1)
                .flatMap(major -> Stream.of("usr/lib/postgresql/" + major + "/bin", "usr/pgsql-" + major + "/bin"))
                .map(root::resolve);
    }

    private static Path unpacked(String name, String debianPackage, String formula) {
        if (onPath("apt-get").isEmpty()) {
            throw missing(name, debianPackage, formula, null);
        }
        Path tree;
        try {
            tree = Cache.directory("debian-" + debianPackage, into -> unpack(debianPackage, into));
        } catch (IllegalStateException failure) {
            throw missing(name, debianPackage, formula, failure);
        }
        Path program = first(Stream.concat(versionedDirectories(tree), Stream.of(tree.resolve("usr/sbin"))), name)
                .orElseThrow(() -> missing(name, debianPackage, formula, null));
        Path wrapper = Io.write(Scratch.directory("tool").resolve(name), """
                #!/bin/sh
                LD_LIBRARY_PATH=%1$s/usr/lib:%1$s/usr/lib/$(uname -m)-linux-gnu exec %2$s "$@"
                """.formatted(quoted(tree), quoted(program)));
        Command.run("chmod", "+x", wrapper.toString());
        return wrapper;
    }

    private static String quoted(Path path) {
        return "'" + path.toString().replace("'", "'\\''") + "'";
    }

    /** The text may name several packages, and options of apt-get. */
    static void unpack(String debianPackage, Path into) {
        System.err.println("Fetching the package " + debianPackage + " into " + into);
        Path work = Scratch.directory("apt");
        Command.run("sh", "-ec", """
                mkdir -p "$1/lists/partial" "$1/archives/partial"
                options="-qq -o Dir::State::Lists=$1/lists -o Dir::Cache=$1 -o Debug::NoLocking=1"
                apt-get $options update
                apt-get $options install --download-only --no-install-recommends $3
                for package in "$1"/archives/*.deb; do dpkg -x "$package" "$2"; done
                """, "unpack", work.toString(), into.toString(), debianPackage);
        Scratch.delete(work);
    }

    private static IllegalStateException missing(
            String name, String debianPackage, String formula, @Nullable Exception cause) {
        return new IllegalStateException(
                name + " is needed and was not found. Install it with `apt-get install " + debianPackage
                        + "` (Debian, Ubuntu) or `brew install " + formula + "` (macOS), or put it on the PATH.",
                cause);
    }
}
