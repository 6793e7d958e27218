package pgring.testkit;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.stream.Stream;

/** OpenLDAP's server, MIT's KDC and pam_wrapper, from Debian's packages. They are unpacked and never installed. */
public final class IdentityTools {
    private static final String PACKAGES = "slapd krb5-kdc krb5-admin-server krb5-user libpam-wrapper";

    private IdentityTools() {}

    /** The tree that {@code .ci/run tools} has made, or else one that is fetched into the build directory. */
    static Path tree() {
        String cache = System.getenv().getOrDefault("XDG_CACHE_HOME", System.getenv("HOME") + "/.cache");
        Path prepared = Path.of(cache, "pgring/ci-1/identity");
        if (Files.isDirectory(prepared)) {
            return prepared;
        }
        if (Tools.onPath("apt-get").isEmpty()) {
            throw new IllegalStateException("the tests of LDAP, Kerberos and PAM need Debian's " + PACKAGES);
        }
        return Cache.directory("debian-identity", into -> Tools.unpack("--reinstall " + PACKAGES, into));
    }

    public static Path libraries() {
        String machine = System.getProperty("os.arch").replace("amd64", "x86_64");
        return tree().resolve("usr/lib/" + machine + "-linux-gnu");
    }

    /** A program of the tree, such as {@code usr/sbin/slapd}, that will find its libraries. */
    static ProcessBuilder program(String path, String... arguments) {
        var builder =
                new ProcessBuilder(Stream.concat(Stream.of(tree().resolve(path).toString()), Stream.of(arguments))
                        .toList());
        builder.environment().put("LD_LIBRARY_PATH", libraries().toString());
        return builder;
    }

    static void run(ProcessBuilder program) {
        try (Command command = Command.start(program)) {
            command.awaitSuccess();
        }
    }

    /** Starts a server, and waits until it listens on a loopback port. */
    static Command serve(ProcessBuilder program, int port) {
        Command server = Command.start(program);
        Io.await(Duration.ofSeconds(60), () -> !server.isAlive() || Io.accepts(port), server::output);
        if (!server.isAlive()) {
            throw new IllegalStateException(program.command().getFirst() + " did not start:\n" + server.output());
        }
        return server;
    }
}
