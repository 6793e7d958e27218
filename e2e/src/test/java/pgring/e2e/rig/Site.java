package pgring.e2e.rig;

import static pgring.e2e.rig.Checks.eventuallyEquals;

import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import pgring.testkit.Command;
import pgring.testkit.Io;
import pgring.testkit.Pgring;
import pgring.testkit.Postgres;
import pgring.testkit.Tools;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** One test's entry in [databases]: a name on a running pgring, and the database behind it. */
public final class Site {
    private final Rig rig;
    private final Pgring pgring;
    private final String name;
    private final Database database;

    Site(Rig rig, Pgring pgring, String name, Database database) {
        this.rig = rig;
        this.pgring = pgring;
        this.name = name;
        this.database = database;
    }

    public Pgring pgring() {
        return pgring;
    }

    public String name() {
        return name;
    }

    public Database database() {
        return database;
    }

    public Login login() {
        return pgring.login(name);
    }

    /** A client through the pooler, dropped when the test ends. */
    public WireClient connect() {
        return rig.connect(login());
    }

    public List<WireClient> connect(int count) {
        return Stream.generate(this::connect).limit(count).toList();
    }

    /** A client that keeps a server in an open transaction. */
    public WireClient holder() {
        WireClient holder = connect();
        holder.value("begin; select 1");
        return holder;
    }

    /** Puts a user in the userlist, with a line in [users] unless the settings are empty, and returns its login. */
    public Login addUser(String user, String secret, String settings) {
        pgring.reload(files -> {
            files.user(user, secret);
            if (!settings.isEmpty()) {
                files.entry("users", user, settings);
            }
        });
        return login().user(user);
    }

    /** Replaces the entry's settings. Later keys override the database's own host, port and name. */
    public void redefine(String settings) {
        pgring.reload(files -> files.database(name, Rig.entry(database, settings)));
    }

    /** The sum of a column of SHOW POOLS over this entry's pools. */
    public int pools(String column) {
        return show("POOLS").stream()
                .mapToInt(row -> Integer.parseInt(row.get(column)))
                .sum();
    }

    /** This entry's rows of a console view. */
    public List<Map<String, String>> show(String view) {
        return pgring.admin("SHOW " + view).stream()
                .filter(row -> name.equals(row.get("database")))
                .toList();
    }

    public void awaitWaiting(int clients) {
        eventuallyEquals(clients, () -> pools("cl_waiting"));
    }

    /** Starts a client program of PostgreSQL's, aimed at this entry through its environment. */
    public Command tool(String program, String... arguments) {
        return tool(Map.of(), program, arguments);
    }

    public Command tool(Map<String, String> environment, String program, String... arguments) {
        var builder = new ProcessBuilder(
                Stream.concat(Stream.of(Tools.postgres(program).toString()), Stream.of(arguments))
                        .toList());
        builder.environment().keySet().removeIf(variable -> variable.startsWith("PG"));
        builder.environment()
                .putAll(Map.of(
                        "PGHOST",
                        Io.LOOPBACK,
                        "PGPORT",
                        Integer.toString(pgring.port()),
                        "PGDATABASE",
                        name,
                        "PGUSER",
                        Postgres.SUPERUSER,
                        "PGPASSWORD",
                        "secret",
                        "PGSSLMODE",
                        "disable",
                        "LC_ALL",
                        "C"));
        builder.environment().putAll(environment);
        return rig.own(Command.start(builder));
    }
}
