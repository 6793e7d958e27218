package pgring.testkit;

import static java.util.Objects.requireNonNull;

import java.io.UncheckedIOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.ServerError;
import pgring.testkit.wire.WireClient;

/**
 * A real, throwaway PostgreSQL on loopback and a Unix socket. Everyone is trusted unless {@link Builder#hba} says
 * otherwise. The system property {@code pgring.postgres} picks the major version.
 */
public final class Postgres implements AutoCloseable {
    /** The superuser, and the database that exists from the start. */
    public static final String SUPERUSER = "postgres";

    private static final Duration PATIENCE = Duration.ofSeconds(90);

    private final Builder options;
    private final int port;
    private final Path directory = Scratch.directory("pg");
    private final Path data = directory.resolve("data");
    private volatile @Nullable Process process;

    /** The choices made before the first start. */
    public static final class Builder {
        private final Map<String, String> settings = new LinkedHashMap<>();
        private final List<String> hba = new ArrayList<>();
        private final Map<String, Path> files = new LinkedHashMap<>();
        private int version = defaultVersion();
        private int port;

        private Builder() {
            set("listen_addresses", Io.LOOPBACK).set("fsync", "off").set("jit", "off");
            set("max_connections", "200").set("shared_buffers", "64MB").set("wal_keep_size", "128MB");
            // These keep a killed server from leaving shared memory segments behind, or workers that nobody needs.
            set("dynamic_shared_memory_type", "mmap").set("max_logical_replication_workers", "0");
        }

        public Builder version(int major) {
            version = major;
            return this;
        }

        public Builder port(int fixed) {
            port = fixed;
            return this;
        }

        /** A line of postgresql.conf. The value is quoted for you. */
        public Builder set(String name, String value) {
            settings.put(name, value);
            return this;
        }

        /** Rules of pg_hba.conf, tried before the ones that trust everyone. */
        public Builder hba(String... rules) {
            hba.addAll(List.of(rules));
            return this;
        }

        /** Offers TLS with a certificate for localhost, and accepts client certificates from the same authority. */
        public Builder tls(Certificates authority) {
            return tls(authority, authority.localhost());
        }

        public Builder tls(Certificates authority, Certificates.Identity identity) {
            files.put("server.crt", identity.certificate());
            files.put("server.key", identity.key());
            files.put("root.crt", authority.ca());
            return set("ssl", "on").set("ssl_ca_file", "root.crt");
        }

        public Postgres start() {
            var postgres = new Postgres(this, port == 0 ? Io.freePort() : port);
            Scratch.copy(Distribution.of(version).template(), postgres.data);
            return postgres.firstStart();
        }
    }

    private Postgres(Builder options, int port) {
        this.options = options;
        this.port = port;
    }

    public static Builder builder() {
        return new Builder();
    }

    /** Where a version's libpq is. */
    public static Path libraries(int major) {
        return Distribution.of(major).home().resolve("lib");
    }

    /** The major version that servers have unless their builder names another. */
    public static int defaultVersion() {
        String chosen = System.getProperty("pgring.postgres", "18");
        if (!chosen.matches("1[4-8]")) {
            throw new IllegalArgumentException("pgring.postgres must be 14 to 18, not \"" + chosen + "\"");
        }
        return Integer.parseInt(chosen);
    }

    public int version() {
        return options.version;
    }

    public int port() {
        return port;
    }

    /** The directory that holds the Unix socket. */
    public Path socketDirectory() {
        return directory;
    }

    public Path dataDirectory() {
        return data;
    }

    /** The postmaster's process id. */
    public long pid() {
        return running().pid();
    }

    public String log() {
        return Io.read(directory.resolve("log"));
    }

    /** The connection string of a [databases] entry that leads to this database. */
    public String target(String database) {
        return "host=" + Io.LOOPBACK + " port=" + port + " dbname=" + database;
    }

    /** A direct login, as the superuser until changed. */
    public Login login() {
        return Login.to(port);
    }

    /** Runs each statement as the superuser in the first database, and returns the last one's first value. */
    public @Nullable String sql(String... statements) {
        return sqlIn(SUPERUSER, statements);
    }

    public @Nullable String sqlIn(String database, String... statements) {
        try (WireClient client = login().database(database).timeout(PATIENCE).connect()) {
            String value = null;
            for (String statement : statements) {
                value = client.value(statement);
            }
            return value;
        }
    }

    /** Starts a stopped server on its old port, and waits until it takes connections. */
    public void start() {
        if (process != null) {
            throw new IllegalStateException("PostgreSQL is already running");
        }
        Path program = Distribution.of(options.version).home().resolve("bin/postgres");
        var builder = new ProcessBuilder(Account.command(program, "-D", data.toString()))
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(directory.resolve("log").toFile()));
        // macOS refuses to start a postmaster without a valid locale.
        builder.environment().put("LC_ALL", "C");
        Process started = Scratch.spawn(builder, "QUIT");
        process = started;
        Io.await(PATIENCE, () -> !started.isAlive() || answers(), () -> "PostgreSQL to start:\n" + log());
        if (!started.isAlive()) {
            throw new IllegalStateException("PostgreSQL did not start:\n" + log());
        }
    }

    /** A fast shutdown: sessions get 57P01. */
    public void stop() {
        end("INT");
    }

    /** An immediate shutdown, after which the next start runs crash recovery. */
    public void crash() {
        end("QUIT");
    }

    public void restart() {
        stop();
        start();
    }

    /** Suspends every process of the server. Its sockets stay open and nothing answers. */
    public void freeze() {
        Command.signal("STOP", List.of(running().toHandle()));
        Command.signal("STOP", running().descendants().toList());
    }

    public void thaw() {
        ProcessHandle postmaster = running().toHandle();
        Command.signal(
                "CONT",
                Stream.concat(postmaster.descendants(), Stream.of(postmaster)).toList());
    }

    /** Starts a hot standby that streams from this server and has its settings. */
    public Postgres replica() {
        var replica = new Postgres(options, Io.freePort());
        boolean old = options.version < 15;
        try (WireClient backup = login().timeout(PATIENCE).connect()) {
            backup.value(
                    old ? "select pg_start_backup('replica', true, false)" : "select pg_backup_start('replica', true)");
            Scratch.copy(data, replica.data);
            String label = backup.value(
                    "select labelfile from " + (old ? "pg_stop_backup(false, false)" : "pg_backup_stop(false)"));
            Io.write(replica.data.resolve("backup_label"), requireNonNull(label));
        }
        // The copy's own log may end in a torn record; the standby streams all that it needs.
        Stream.of("postmaster.pid", "pg_wal", "pg_replslot")
                .map(replica.data::resolve)
                .forEach(Scratch::delete);
        Io.run(() -> Files.createDirectories(replica.data.resolve("pg_wal/archive_status")));
        Io.run(() -> Files.createDirectories(replica.data.resolve("pg_replslot")));
        Io.write(replica.data.resolve("standby.signal"), "");
        Io.write(
                replica.data.resolve("postgresql.auto.conf"),
                "primary_conninfo = 'host=%s port=%d user=%s'\n".formatted(Io.LOOPBACK, port, SUPERUSER));
        return replica.firstStart();
    }

    /** Waits until this standby has replayed all that the primary has written so far. */
    public void awaitReplayOf(Postgres primary) {
        String caughtUp = "select pg_last_wal_replay_lsn() >= '" + primary.sql("select pg_current_wal_lsn()") + "'";
        Io.await(PATIENCE, () -> "t".equals(sql(caughtUp)), () -> "the standby to catch up:\n" + log());
    }

    /** Makes this standby a primary. */
    public void promote() {
        if (!"t".equals(sql("select pg_promote()"))) {
            throw new IllegalStateException("the standby was not promoted:\n" + log());
        }
    }

    @Override
    public void close() {
        Process current = process;
        if (current != null && current.isAlive()) {
            thaw();
            crash();
        }
        Scratch.delete(directory);
    }

    private Postgres firstStart() {
        var conf = new StringBuilder("timezone = 'UTC'\nlog_timezone = 'UTC'\n");
        conf.append("port = ")
                .append(port)
                .append("\nunix_socket_directories = '")
                .append(directory)
                .append("'\n");
        options.settings.forEach((name, value) -> conf.append(name)
                .append(" = '")
                .append(value.replace("'", "''"))
                .append("'\n"));
        Io.write(data.resolve("postgresql.conf"), conf.toString());
        Io.write(data.resolve("pg_hba.conf"), String.join("\n", options.hba) + """

                local all all trust
                host all all all trust
                local replication all trust
                host replication all all trust
                """);
        options.files.forEach((name, source) -> {
            Io.run(() -> Files.copy(source, data.resolve(name), StandardCopyOption.REPLACE_EXISTING));
            Account.give(data.resolve(name));
        });
        Account.give(directory);
        Account.give(data);
        try {
            start();
            return this;
        } catch (RuntimeException failure) {
            close();
            throw failure;
        }
    }

    private boolean answers() {
        try (var _ = login().connect()) {
            return true;
        } catch (ServerError refusal) {
            return !refusal.sqlState().equals("57P03");
        } catch (UncheckedIOException notListening) {
            return false;
        }
    }

    private void end(String signal) {
        Process current = running();
        Command.signal(signal, List.of(current.toHandle()));
        Io.await(PATIENCE, () -> !current.isAlive(), () -> "PostgreSQL to stop:\n" + log());
        process = null;
    }

    private Process running() {
        return requireNonNull(process, "PostgreSQL is not running");
    }
}
