package pgring.boot.upgrade;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import pgring.log.Log;

/** Loads the classes that serve clients while the old process still does, or the first query of each client would wait for it. */
final class Preload {
    /**
     * All but the packages that no query passes through, or whose classes link native code that may not be there. So a new
     * package is loaded without being named.
     */
    private static final Pattern ON_SHARDS =
            Pattern.compile("(pgring/(?!(?:admin|boot|external|nio|tls|uring)/)[\\w/]+/[\\w$]+)\\.class");

    private Preload() {}

    static void run() {
        // The conductor asks for its shards' CPU time, and grants no server while the JDK loads this.
        var _ = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        try {
            for (String file : ownFiles()) {
                Matcher name = ON_SHARDS.matcher(file);
                if (name.matches()) {
                    Class.forName(name.group(1).replace('/', '.'));
                }
            }
        } catch (IOException | URISyntaxException | ClassNotFoundException e) {
            Log.warn("upgrade: the first queries will be slower, since classes cannot be loaded ahead: " + e);
        }
    }

    private static List<String> ownFiles() throws IOException, URISyntaxException {
        Path source = Path.of(Preload.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .toURI());
        if (Files.isDirectory(source)) {
            try (Stream<Path> files = Files.walk(source)) {
                return files.map(file -> source.relativize(file).toString()).toList();
            }
        }
        try (JarFile jar = new JarFile(source.toFile())) {
            return jar.stream()
                    .map(JarEntry::getName)
                    .filter(name -> name.startsWith("pgring/"))
                    .toList();
        }
    }
}
