package pgring.testkit;

import static java.util.Objects.requireNonNull;

import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/**
 * The shipped program, {@code bin/pgring} under the system property {@code pgring.root}, running on a free loopback port
 * with its files in a directory of its own. Closing it kills it.
 */
public final class Pgring implements AutoCloseable {
    /** The values of {@code --engine} that this operating system can run. */
    public static final List<String> ENGINES =
            System.getProperty("os.name").equals("Linux") ? List.of("io_uring", "nio") : List.of("nio");

    private static final Duration PATIENCE = Duration.ofSeconds(90);

    private final Builder options;
    private final Path directory = Scratch.directory("pgring");
    private final Command command;

    /**
     * The files and command line. By default: transaction pooling, trust, and the user {@code postgres} with the
     * password {@code secret} as administrator. In all text, {@code {port}} and {@code {dir}} stand for the port and the
     * directory.
     */
    public static final class Builder {
        private final Map<String, Map<String, String>> sections = new LinkedHashMap<>();
        private final Map<String, String> secrets = new LinkedHashMap<>();
        private final Map<String, String> files = new LinkedHashMap<>();
        private final Map<String, String> environment = new LinkedHashMap<>();
        private final List<String> wrapper = new ArrayList<>();
        private final List<String> flags = new ArrayList<>();
        private @Nullable String ini;
        private String target = "{dir}/pgring.ini";
        private int port = Io.freePort();

        private Builder() {
            sections.put("databases", new LinkedHashMap<>());
            // As in the JVM that starts it: on in every test, and off in the demo.
            if (Pgring.class.desiredAssertionStatus()) {
                jvmOptions("-ea:pgring...");
            }
            set("listen_addr", Io.LOOPBACK).set("listen_port", "{port}").set("unix_socket_dir", "{dir}");
            set("auth_type", "trust").set("auth_file", "{dir}/userlist.txt").set("admin_users", Postgres.SUPERUSER);
            set("pool_mode", "transaction").user(Postgres.SUPERUSER, "secret");
        }

        /** A key of [pgbouncer]. */
        public Builder set(String key, Object value) {
            return entry("pgbouncer", key, value.toString());
        }

        public Builder database(String name, String connectionString) {
            return entry("databases", name, connectionString);
        }

        /** A line of any section, such as [users] or [peers]. */
        public Builder entry(String section, String key, String value) {
            sections.computeIfAbsent(section, _ -> new LinkedHashMap<>()).put(key, value);
            return this;
        }

        public Builder remove(String section, String key) {
            requireNonNull(sections.get(section), section).remove(key);
            return this;
        }

        /** A line of the userlist. */
        public Builder user(String name, String secret) {
            secrets.put(name, secret);
            return this;
        }

        /** The whole ini file, in place of the generated one. */
        public Builder ini(String text) {
            ini = text;
            return this;
        }

        /** Another file, at {@code {dir}/name}. */
        public Builder file(String name, String text) {
            files.put(name, text);
            return this;
        }

        /** The last argument, in place of the ini file's path: a URL, say. */
        public Builder target(String argument) {
            target = argument;
            return this;
        }

        public Builder port(int fixed) {
            port = fixed;
            return this;
        }

        public Builder engine(String name) {
            return flags("--engine", name);
        }

        public Builder shards(int count) {
            return flags("--shards", Integer.toString(count));
        }

        public Builder flags(String... words) {
            flags.addAll(List.of(words));
            return this;
        }

        public Builder jvmOptions(String... words) {
            environment.merge("PGRING_JAVA_OPTS", String.join(" ", words), (old, added) -> old + " " + added);
            return this;
        }

        public Builder environment(String name, String value) {
            environment.put(name, value);
            return this;
        }

        /** A program that execs the launcher, such as {@code prlimit --nofile=100}. */
        public Builder wrapper(String... words) {
            wrapper.addAll(List.of(words));
            return this;
        }

        /** Starts the program without waiting for it to listen, for tests in which it must refuse to. */
        public Pgring launch() {
            return new Pgring(this);
        }

        public Pgring start() {
            Pgring pgring = launch();
            try {
                pgring.awaitListening();
                return pgring;
            } catch (RuntimeException failure) {
                pgring.close();
                throw failure;
            }
        }

        private Map<String, String> render() {
            var text = new StringBuilder();
            sections.forEach((name, lines) -> {
                text.append('[').append(name).append("]\n");
                lines.forEach((key, value) ->
                        text.append(key).append(" = ").append(value).append('\n'));
            });
            var users = new StringBuilder();
            secrets.forEach((name, secret) -> users.append(quoted(name))
                    .append(' ')
                    .append(quoted(secret))
                    .append('\n'));
            Map<String, String> all = new LinkedHashMap<>(files);
            all.putIfAbsent("userlist.txt", users.toString());
            all.put("pgring.ini", ini == null ? text.toString() : ini);
            return all;
        }

        private static String quoted(String text) {
            return '"' + text.replace("\"", "\"\"") + '"';
        }
    }

    private Pgring(Builder options) {
        this.options = options;
        writeFiles();
        command = run(options.wrapper, options.flags, options.environment);
    }

    /** Starts {@code pgring -R} on the same files, with these flags in place of the first process's. The caller closes it. */
    public Command startSuccessor(String... flags) {
        Map<String, String> environment = new LinkedHashMap<>(options.environment);
        environment.remove("NOTIFY_SOCKET");
        return run(List.of(), Stream.concat(Stream.of("-R"), Stream.of(flags)).toList(), environment);
    }

    private Command run(List<String> wrapper, List<String> flags, Map<String, String> environment) {
        String root = requireNonNull(System.getProperty("pgring.root"), "set pgring.root to the project's directory");
        var builder =
                new ProcessBuilder(Stream.of(wrapper, List.of(root + "/bin/pgring"), flags, List.of(options.target))
                        .flatMap(List::stream)
                        .map(this::expand)
                        .toList());
        builder.directory(directory.toFile()).environment().put("JAVA_HOME", System.getProperty("java.home"));
        environment.forEach((name, value) -> builder.environment().put(name, expand(value)));
        return Command.start(builder);
    }

    public static Builder builder() {
        return new Builder();
    }

    public int port() {
        return options.port;
    }

    /** Where its files and its Unix socket are. */
    public Path directory() {
        return directory;
    }

    public Path iniFile() {
        return directory.resolve("pgring.ini");
    }

    public long pid() {
        return command.pid();
    }

    public boolean isAlive() {
        return command.isAlive();
    }

    /** All that it has written to its output and error streams. */
    public String log() {
        return command.output();
    }

    public void awaitLog(String text) {
        Io.await(Duration.ofSeconds(30), () -> log().contains(text), () -> '"' + text + "\" in the log:\n" + log());
    }

    /** Sends a signal by its name without SIG, such as {@code HUP}. */
    public void signal(String name) {
        command.signal(name);
    }

    public Command.Result awaitExit() {
        return command.await(PATIENCE);
    }

    /** A login over TCP, as {@code postgres} with its default password until changed. */
    public Login login(String database) {
        return Login.to(port()).database(database).password("secret");
    }

    /** The console, over the Unix socket if there is one: TLS, PROXY and shared ports then make no difference. */
    public WireClient console() {
        Login tcp = login("pgbouncer");
        return (Files.exists(directory.resolve(".s.PGSQL." + port())) ? tcp.unix(directory) : tcp).connect();
    }

    /** Runs one console command, which must succeed, and returns its rows by column name. */
    public List<Map<String, String>> admin(String statement) {
        try (WireClient console = console()) {
            return console.query(statement).orThrow().records();
        }
    }

    /** Changes the files on disk, each one atomically, without telling the program. */
    public synchronized void rewrite(Consumer<Builder> change) {
        change.accept(options);
        writeFiles();
    }

    /** Changes the files and has the program read them. */
    public synchronized void reload(Consumer<Builder> change) {
        rewrite(change);
        admin("RELOAD");
    }

    @Override
    public void close() {
        command.close();
        // A JVM that is killed leaves the socket through which jcmd attaches.
        Scratch.delete(Path.of("/tmp/.java_pid" + pid()));
        Scratch.delete(directory);
    }

    private void writeFiles() {
        options.render().forEach((name, text) -> {
            Path file = directory.resolve(name);
            if (!Files.exists(file) || !Io.read(file).equals(expand(text))) {
                Path draft = Io.write(directory.resolve(name + ".new"), expand(text));
                Io.run(() -> Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE));
            }
        });
    }

    private String expand(String text) {
        return text.replace("{port}", Integer.toString(options.port)).replace("{dir}", directory.toString());
    }

    private void awaitListening() {
        Io.await(PATIENCE, () -> !isAlive() || Io.accepts(port()), () -> "pgring to listen:\n" + log());
        if (!isAlive()) {
            throw new IllegalStateException("pgring did not start:\n" + log());
        }
    }
}
