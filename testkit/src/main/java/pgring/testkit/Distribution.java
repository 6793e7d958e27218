package pgring.testkit;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.zip.ZipFile;

/** One version of PostgreSQL: zonky's binaries from Maven Central, and a cluster that initdb has already prepared. */
record Distribution(Path home, Path template) {
    private static final String GROUP = "io.zonky.test.postgres";
    private static final Map<Integer, String> RELEASES =
            Map.of(14, "14.25.0", 15, "15.20.0", 16, "16.16.0", 17, "17.12.0", 18, "18.7.0");
    private static final Map<Integer, Distribution> READY = new ConcurrentHashMap<>();

    static Distribution of(int major) {
        String release = RELEASES.get(major);
        if (release == null) {
            throw new IllegalArgumentException("PostgreSQL " + major + " is not available: choose 14 to 18");
        }
        return READY.computeIfAbsent(major, _ -> {
            Path home = Account.reachable(Cache.directory("postgres-" + release, into -> unpack(release, into)));
            return new Distribution(home, Cache.directory("cluster-" + release, into -> initdb(home, into)));
        });
    }

    private static void unpack(String release, Path into) {
        Path work = Scratch.directory("fetch");
        Path archive = work.resolve("postgres.txz");
        Io.run(() -> {
            try (var jar = new ZipFile(fetch(release, work).toFile())) {
                var entry = jar.stream()
                        .filter(e -> e.getName().endsWith(".txz"))
                        .findFirst()
                        .orElseThrow();
                Files.copy(jar.getInputStream(entry), archive);
            }
        });
        if (!isMac()) {
            Tools.require("xz", "xz-utils");
        }
        Command.run("tar", "-xJf", archive.toString(), "--no-same-owner", "-C", into.toString());
        Command.run("chmod", "-R", "a+rX", into.toString());
        Scratch.delete(work);
    }

    /** Asks Maven for the jar, so that the user's mirrors and proxies apply. */
    private static Path fetch(String release, Path work) {
        String artifact = "embedded-postgres-binaries-" + platform();
        String file = artifact + "-" + release + ".jar";
        Path local = Path.of(
                System.getProperty("user.home"), ".m2/repository", GROUP.replace('.', '/'), artifact, release, file);
        if (Files.exists(local)) {
            return local;
        }
        System.err.println("Fetching PostgreSQL " + release + " from Maven Central");
        var maven = new ProcessBuilder(
                        Tools.require("mvn", "maven").toString(),
                        "-B",
                        "-q",
                        "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy",
                        "-Dartifact=" + GROUP + ":" + artifact + ":" + release,
                        "-DoutputDirectory=" + work)
                .directory(work.toFile());
        maven.environment().put("JAVA_HOME", System.getProperty("java.home"));
        try (Command command = Command.start(maven)) {
            command.awaitSuccess();
        }
        return work.resolve(file);
    }

    private static String platform() {
        String os = System.getProperty("os.name");
        String cpu = System.getProperty("os.arch");
        if (!(isMac() || os.equals("Linux"))
                || !Set.of("amd64", "x86_64", "aarch64").contains(cpu)) {
            throw new IllegalStateException(
                    "no PostgreSQL binaries for " + os + " on " + cpu + ": use Linux or macOS on x86-64 or aarch64");
        }
        return (isMac() ? "darwin" : "linux") + (cpu.equals("aarch64") ? "-arm64v8" : "-amd64");
    }

    private static boolean isMac() {
        return System.getProperty("os.name").startsWith("Mac");
    }

    private static void initdb(Path home, Path into) {
        Path data = Scratch.directory("initdb");
        Account.give(data);
        var initdb = new ProcessBuilder(Account.command(
                        home.resolve("bin/initdb"),
                        "--pgdata=" + data,
                        "--username=" + Postgres.SUPERUSER,
                        "--auth=trust",
                        "--encoding=UTF8",
                        "--no-locale",
                        "--no-sync"))
                .directory(home.toFile());
        initdb.environment().put("TZ", "UTC");
        try (Command command = Command.start(initdb)) {
            command.awaitSuccess();
        }
        Scratch.copy(data, into);
        Scratch.delete(data);
    }
}
