package pgring.bench.rig;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.net.ConnectException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.UserPrincipal;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.bench.load.Client;
import pgring.bench.load.Crowd;
import pgring.bench.load.Dialer;
import pgring.bench.load.Endpoint;
import pgring.testkit.Certificates;
import pgring.testkit.Command;
import pgring.testkit.Io;
import pgring.testkit.Scratch;

/** A target that is running: a pooler before its backend, or the backend alone. */
public final class Instance implements AutoCloseable {
    private static final Duration START_LIMIT = Duration.ofSeconds(60);
    private static final int LOG_LINES_SHOWN = 5;

    private final Target target;
    private final Backend backend;
    private final Endpoint endpoint;
    private final @Nullable Command process;
    private final Set<String> warmPaths = new HashSet<>();
    private long startTimeNs;

    private Instance(Target target, Backend backend, Endpoint endpoint, @Nullable Command process) {
        this.target = target;
        this.backend = backend;
        this.endpoint = endpoint;
        this.process = process;
    }

    static Instance direct(Target target, Backend backend) {
        return new Instance(target, backend, backend.endpoint(), null);
    }

    /** Starts a pooler, and returns when a query through it has been answered. */
    static Instance start(
            Configuration configuration, Backend backend, Certificates.Identity identity, boolean profiled)
            throws IOException, InterruptedException {
        ProcessBuilder builder = prepare(configuration, identity, profiled);
        long startNs = System.nanoTime();
        Instance instance =
                new Instance(configuration.target(), backend, configuration.endpoint(), Command.start(builder));
        Dialer dialer =
                new Dialer(configuration.endpoint(), configuration.setup().login());
        Crowd probe = Crowd.run(1, START_LIMIT, _ -> instance.firstQuery(dialer));
        instance.startTimeNs = System.nanoTime() - startNs;
        if (probe.failures() > 0) {
            String log = instance.logTail();
            instance.close();
            throw new IOException("it did not start: " + probe.commonestFailure() + log);
        }
        return instance;
    }

    private static ProcessBuilder prepare(Configuration configuration, Certificates.Identity identity, boolean profiled)
            throws IOException {
        Target target = configuration.target();
        Path directory = configuration.endpoint().socketDirectory();
        configuration.files().forEach((name, text) -> Io.write(directory.resolve(name), text));
        Files.copy(identity.certificate(), directory.resolve(Configuration.CERTIFICATE));
        Files.copy(identity.key(), directory.resolve(Configuration.KEY));
        ProcessBuilder builder = new ProcessBuilder(target.program().toString()).directory(directory.toFile());
        if (target.kind() == Kind.PGBOUNCER
                && Files.getAttribute(directory, "unix:uid").equals(0)) {
            giveToNobody(directory);
            builder.command().addAll(List.of("-u", "nobody"));
        }
        builder.command().addAll(configuration.arguments());
        // pgring takes settings from the environment too, and those would not show in the report.
        builder.environment().keySet().removeIf(name -> name.startsWith("PGRING_"));
        if (target.kind().isPgring()) {
            builder.environment().put("PGRING_JAVA_OPTS", Jvm.flags(directory, profiled) + " " + target.jvmFlags());
        }
        return builder;
    }

    /** PgBouncer refuses to run as root. */
    private static void giveToNobody(Path directory) throws IOException {
        UserPrincipal nobody =
                directory.getFileSystem().getUserPrincipalLookupService().lookupPrincipalByName("nobody");
        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.toList()) {
                Files.setOwner(file, nobody);
            }
        }
    }

    private void firstQuery(Dialer dialer) throws IOException {
        while (true) {
            try (Client client = dialer.open()) {
                client.query("SELECT 1");
                client.leave();
                return;
            } catch (ConnectException e) {
                if (!pooler().isAlive()) {
                    throw new IOException(
                            "it exited with status " + pooler().await().status(), e);
                }
                LockSupport.parkNanos(2_000_000);
            }
        }
    }

    public Target target() {
        return target;
    }

    public Endpoint endpoint() {
        return endpoint;
    }

    public Backend backend() {
        return backend;
    }

    public Database database() {
        return (Database) backend;
    }

    public boolean isPooler() {
        return process != null;
    }

    /** The pooler's CPU time so far, or 0 without one. */
    public long cpuNs() throws IOException {
        return process == null ? 0 : Probe.cpuNs(process.pid());
    }

    public long rssBytes() throws IOException {
        return Probe.rssBytes(pooler().pid());
    }

    public Optional<Jvm> jvm() {
        return target.kind().isPgring()
                ? Optional.of(new Jvm(pooler().pid(), endpoint.socketDirectory()))
                : Optional.empty();
    }

    /** The time from starting the program to the answer to its first query. */
    public long startTimeNs() {
        return startTimeNs;
    }

    /** Whether this is a JVM that has had no warm-up on this code path yet. From now on it counts as having had one. */
    public boolean takeColdness(String path) {
        return target.kind().isPgring() && warmPaths.add(path);
    }

    /** The same for a kind of query. Anything but a JVM needs only one warm-up, to fill its pool and PostgreSQL's buffers. */
    public boolean takeNovelty(String workload) {
        return warmPaths.add(target.kind().isPgring() ? "workload " + workload : "any workload");
    }

    /** The pooler's last words, to add to a message about its failure. */
    public String logTail() {
        List<String> lines =
                process == null ? List.of() : process.output().lines().toList();
        return lines.stream()
                .skip(Math.max(0, lines.size() - LOG_LINES_SHOWN))
                .map(line -> "\n      " + line)
                .collect(Collectors.joining());
    }

    private Command pooler() {
        return requireNonNull(process, "a direct connection has no pooler");
    }

    @Override
    public void close() {
        if (process != null) {
            process.close();
            Scratch.delete(endpoint.socketDirectory());
        }
    }
}
