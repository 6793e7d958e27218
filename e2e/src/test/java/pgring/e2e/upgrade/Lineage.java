package pgring.e2e.upgrade;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import pgring.e2e.rig.Database;
import pgring.e2e.rig.Profile;
import pgring.e2e.rig.Shared;
import pgring.testkit.Command;
import pgring.testkit.Io;
import pgring.testkit.Pgring;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** A pooler of a database of its own, and the processes that take over from it. Closing it ends them all. */
final class Lineage implements AutoCloseable {
    static final String COMPLETE = "upgrade: complete";

    final Database database = Database.lease();
    final Pgring first;

    private final List<Command> successors = new ArrayList<>();
    private final List<WireClient> clients = new ArrayList<>();

    Lineage(String engine, Consumer<Pgring.Builder> configure) {
        Pgring.Builder files = Pgring.builder()
                .jvmOptions(Boolean.getBoolean("pgring.upgrade.shipped") ? "-da:pgring..." : "-XX:TieredStopAtLevel=1")
                .database("app", database.target())
                .set("engine", engine)
                .set("shards", 2)
                .set("pidfile", "{dir}/pid")
                .set("server_tls_sslmode", "disable")
                .set("log_connections", 0)
                .set("log_disconnections", 0)
                .set("auto_reload", 0);
        new Profile(_ -> {}).withClientTls("allow").and(configure).configure().accept(files);
        first = files.start();
    }

    static String otherThan(String engine) {
        return engine.equals("nio") ? "io_uring" : "nio";
    }

    Login login() {
        return first.login("app");
    }

    Login tlsLogin() {
        return login().tls(Shared.AUTHORITY.context());
    }

    WireClient connect(Login login) {
        WireClient client = login.connect();
        clients.add(client);
        return client;
    }

    Command beginUpgrade(String... flags) {
        Command successor = first.startSuccessor(flags);
        successors.add(successor);
        return successor;
    }

    /** Returns once the new process has everything. */
    Command upgrade(String... flags) {
        Command successor = beginUpgrade(flags);
        awaitLog(successor, COMPLETE);
        return successor;
    }

    void awaitLog(Command process, String text) {
        Io.await(
                Duration.ofSeconds(90),
                () -> process.output().contains(text) || !process.isAlive(),
                () -> '"' + text + "\" in the log:\n" + logs());
        assertThat(process.output()).as("%s", logs()).contains(text);
    }

    long pidInFile() {
        Path file = first.directory().resolve("pid");
        return Long.parseLong("0" + Io.read(file).strip());
    }

    String logs() {
        StringBuilder all = new StringBuilder(first.log());
        successors.forEach(successor -> all.append('\n').append(successor.output()));
        return all.toString();
    }

    @Override
    public void close() {
        String logs = logs();
        clients.forEach(WireClient::drop);
        successors.reversed().forEach(Command::close);
        first.close();
        database.close();
        assertThat(logs).doesNotContain("internal error", "bug: ");
    }
}
