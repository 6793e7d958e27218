package pgring.testkit;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.List;

/** The account that PostgreSQL runs as: ours, or {@code nobody} when we are root, which PostgreSQL refuses. */
final class Account {
    static final boolean ROOT = Command.run("id", "-u").strip().equals("0");

    private Account() {}

    static List<String> command(Path program, String... arguments) {
        List<String> words = new ArrayList<>();
        if (ROOT && Tools.onPath("setpriv").isPresent()) {
            words.addAll(List.of("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"));
        } else if (ROOT) {
            words.addAll(List.of("sudo", "-n", "-u", "nobody"));
        }
        words.add(program.toString());
        words.addAll(List.of(arguments));
        return words;
    }

    /** Makes a tree the account's own and closes it to others, as PostgreSQL demands of its data and keys. */
    static void give(Path tree) {
        String mode = Files.isDirectory(tree) ? "rwx------" : "rw-------";
        Io.run(() -> Files.setPosixFilePermissions(tree, PosixFilePermissions.fromString(mode)));
        if (ROOT) {
            Command.run("chown", "-R", Tools.onPath("setpriv").isPresent() ? "65534" : "nobody", tree.toString());
        }
    }

    /** The tree itself if the account can reach it, and otherwise a temporary copy: root's home is usually closed. */
    static Path reachable(Path tree) {
        if (!ROOT) {
            return tree;
        }
        try (Command probe = Command.start(command(Path.of("test"), "-x", tree.toString()))) {
            if (probe.await().status() == 0) {
                return tree;
            }
        }
        Path copy = Scratch.directory("bin");
        Scratch.copy(tree, copy);
        Command.run("chmod", "-R", "a+rX", copy.toString());
        return copy;
    }
}
