package pgring.drivers.jdbc;

import static java.util.stream.Collectors.joining;
import static pgring.drivers.jdbc.Checks.awaitRows;
import static pgring.drivers.jdbc.Checks.expect;
import static pgring.drivers.jdbc.Checks.expectError;
import static pgring.drivers.jdbc.Checks.expectUntrusted;
import static pgring.drivers.jdbc.Checks.onAnotherServer;

import com.zaxxer.hikari.HikariDataSource;
import java.io.StringReader;
import java.io.StringWriter;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Savepoint;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.postgresql.copy.CopyManager;
import pgring.testkit.Io;

/** The scenarios on JDBC. docs/drivers.md says what each one shows. */
final class Scenarios {
    private static final String AWKWARD = "Zoë's \"quoted\" \\ ; -- 雪";
    private static final String INSERT_ITEM = "insert into items (id, name) values (?, ?)";
    private static final String ADD = "update accounts set balance = balance + ? where id = ?";
    private static final int WORKERS = 200;
    private static final int ROUNDS = 3;
    private static final int LISTENERS = 8;
    private static final int SESSIONS = 12;

    private final Flavour flavour;

    Scenarios(Flavour flavour) {
        this.flavour = flavour;
    }

    void run(String scenario) throws Exception {
        Target target = scenario.equals("tls") ? Target.TLS : Target.PLAIN;
        try (Client client = flavour.connect(target);
                Client other = flavour.connect(target)) {
            switch (scenario) {
                case "crud" -> crud(client);
                case "transactions" -> {
                    transactions(client, other);
                    settings(client, other);
                }
                case "prepared" -> prepared(client, other);
                case "concurrent" -> concurrent(client);
                case "tenants" -> tenants(client);
                case "lastid" -> lastId(client);
                case "cancel" -> cancel(client, other);
                case "copy" -> copy(client);
                case "million" -> million(client);
                case "listen" -> listen(client);
                case "tls" -> tls(client, other);
                default -> throw new IllegalArgumentException("no scenario is called " + scenario);
            }
        }
    }

    private static void crud(Client client) throws Exception {
        expect(client.execute("insert into items values (?, ?, ?)", 1, AWKWARD, null), 1);
        expect(client.query("select * from items where id = ?", 1), "1|" + AWKWARD + "|null");
        client.executeMany(
                INSERT_ITEM,
                IntStream.rangeClosed(2, 100)
                        .mapToObj(id -> List.of(id, "item " + id))
                        .toList());
        expect(client.execute("update items set note = ? where id > ?", "high", 90), 10);
        expect(client.execute("delete from items where id between ? and ?", 2, 98), 97);
        expectError("23505", () -> client.execute(INSERT_ITEM, 1, "again"));
        List<List<?>> clashing = List.of(List.of(200, "new"), List.of(1, "again"), List.of(201, "skipped"));
        expectError("23505", () -> client.transaction(() -> client.executeMany(INSERT_ITEM, clashing)));
        expect(client.query("select * from items where id > ? order by id", 1), "99|item 99|high\n100|item 100|high");
    }

    private static void transactions(Client client, Client other) throws Exception {
        client.transaction(() -> {
            client.execute(ADD, -30, 1);
            Savepoint savepoint = client.jdbc().setSavepoint();
            expectError("23514", () -> client.execute(ADD, -500, 1));
            expectError("25P02", () -> client.query("select * from balances"));
            client.jdbc().rollback(savepoint);
            client.execute(ADD, 30, 2);
            expect(client.query("select * from balances"), "70 30");
            expect(other.query("select * from balances"), "100 0");
        });
        expectError(
                "23514",
                () -> client.transaction(() -> {
                    client.execute(ADD, 500, 2);
                    client.execute(ADD, -500, 1);
                }));
        expect(other.query("select * from balances"), "70 30");
    }

    private static void settings(Client client, Client other) throws Exception {
        client.transaction(() -> client.execute("set app.tenant = 'kept'"));
        expectError(
                "23514",
                () -> client.transaction(() -> {
                    client.execute("set app.tenant = 'undone'");
                    client.execute(ADD, -500, 1);
                }));
        expect(other.query("select * from tenant"), "");
        onAnotherServer(client, () -> expect(client.query("select * from tenant"), "kept"));
    }

    private void prepared(Client client, Client other) throws Exception {
        String doubled = "select cast(? as int) * 2, is_named()";
        for (int n = 0; n < 8; n++) {
            expect(client.query(doubled, n).split("\\|", -1)[0], Integer.toString(n * 2));
            expect(other.query("select cast(? as text) || '!'", "n" + n), "n" + n + "!");
            expect(client.query("select * from shapes where id = ?", 1), "1|square");
        }
        String expected = flavour.prepareThreshold() == 0 ? "42|0" : "42|1";
        onAnotherServer(client, () -> expect(client.query(doubled, 21), expected));
        other.execute("alter table shapes add sides int default 4");
        // pgjdbc answers 0A000 by preparing again, which it can do only outside a transaction. Inside one,
        // HikariCP would discard the connection.
        if (flavour.prepareThreshold() > 0 && !flavour.pooled()) {
            expectError("0A000", () -> client.transaction(() -> client.query("select * from shapes where id = ?", 1)));
        }
        expect(client.query("select * from shapes where id = ?", 1), "1|square|4");
        expect(other.query("select * from shapes where id = ?", 1), "1|square|4");
    }

    private void concurrent(Client observer) throws Exception {
        if (flavour.pooled()) {
            try (HikariDataSource pool = flavour.defaultPool()) {
                inParallel(WORKERS, worker -> () -> {
                    for (int round = 0; round < ROUNDS; round++) {
                        try (Client client = new Client(pool.getConnection())) {
                            work(client, worker, round);
                        }
                    }
                });
            }
        } else {
            // In session mode a client that waited for the others would keep a server from them.
            var connected = new CountDownLatch(Target.TRANSACTION_MODE ? WORKERS : 0);
            inParallel(WORKERS, worker -> () -> {
                try (Client client = flavour.connect(Target.PLAIN)) {
                    connected.countDown();
                    connected.await();
                    for (int round = 0; round < ROUNDS; round++) {
                        work(client, worker, round);
                    }
                }
            });
        }
        expect(observer.query("select * from ledger_totals"), "1200|600|600");
        expect(
                observer.query("select greatest(backends, ?) from ledger_backends", Target.POOL_SIZE),
                "" + Target.POOL_SIZE);
    }

    private static void work(Client client, int worker, int round) throws Exception {
        expect(client.query("select cast(? as int), cast(? as int)", worker, round), worker + "|" + round);
        client.transaction(() -> {
            client.executeMany(
                    "insert into ledger values (?, ?)",
                    List.of(List.of(worker, 2 * round), List.of(worker, 2 * round + 1)));
            expect(client.query("select count(*) from ledger where worker = ?", worker), "" + (2 * round + 2));
        });
    }

    private void tenants(Client outsider) throws Exception {
        outsider.execute("alter table documents force row level security");
        List<Client> sessions = connectSessions();
        for (int round = 0; round < ROUNDS; round++) {
            int first = round * SESSIONS;
            inParallel(SESSIONS, n -> () -> sessions.get(n).query("select set_tenant(?)", first + n));
            inParallel(
                    SESSIONS,
                    n -> () -> expect(sessions.get(n).query("select title from documents"), "for " + (first + n)));
        }
        expect(outsider.query("select title from documents"), "");
        sessions.forEach(session -> Io.run(session::close));
    }

    private void lastId(Client outsider) throws Exception {
        List<Client> sessions = connectSessions();
        inParallel(SESSIONS, n -> () -> sessions.get(n).execute("insert into orders (ticket) values (?)", n));
        inParallel(SESSIONS, n -> () -> {
            Client session = sessions.get(n);
            try {
                String id = session.query(n % 2 == 0 ? "select lastval()" : "select currval('orders_id_seq')");
                expect(id, session.query("select id from orders where ticket = ?", n));
            } catch (SQLException failure) {
                if (!Target.TRANSACTION_MODE || !"55000".equals(failure.getSQLState())) {
                    throw failure;
                }
            }
        });
        expectError("55000", () -> outsider.query("select lastval()"));
        sessions.forEach(session -> Io.run(session::close));
    }

    private List<Client> connectSessions() {
        return IntStream.range(0, SESSIONS)
                .mapToObj(_ -> Io.get(() -> flavour.connect(Target.PLAIN)))
                .toList();
    }

    private static void cancel(Client client, Client bystander) throws Exception {
        try (Client observer = Client.plain();
                PreparedStatement endless = client.jdbc().prepareStatement("select await_gate(1)")) {
            observer.query("select reset_gates()");
            Thread cancelled = start(() -> expectError("57014", endless::execute));
            Thread spared = start(() -> expect(bystander.query("select await_gate(2)"), "2"));
            awaitRows(observer, "select * from gate_state", "2|0");
            endless.cancel();
            cancelled.join();
            observer.execute("insert into gates values (2)");
            spared.join();
            expect(client.query("select * from gate_state"), "0|1");
        }
    }

    private static void copy(Client client) throws Exception {
        CopyManager copy = client.extensions().getCopyAPI();
        String data = IntStream.rangeClosed(1, 20_000)
                .mapToObj(n -> n + "\trow " + n + "\n")
                .collect(joining());
        expectError(
                "22P02", () -> copy.copyIn("copy copied from stdin", new StringReader("1\tgood\nbad\trow\n" + data)));
        expect(copy.copyIn("copy copied from stdin", new StringReader(data)), 20_000L);
        var out = new StringWriter();
        copy.copyOut("copy (select * from copied order by id) to stdout", out);
        expect(out.toString(), data);
    }

    private void million(Client client) throws Exception {
        if (flavour.pooled()) {
            // In a transaction, a fetch size makes pgjdbc read from a suspended portal.
            client.transaction(() -> readMillion(client, 10_000));
        } else {
            readMillion(client, 0);
        }
    }

    private static void readMillion(Client client, int fetchSize) throws Exception {
        try (PreparedStatement statement = client.jdbc().prepareStatement("select * from million")) {
            statement.setFetchSize(fetchSize);
            int count = 0;
            try (ResultSet rows = statement.executeQuery()) {
                while (rows.next()) {
                    expect(rows.getInt(1), ++count);
                    expect(rows.getString(2), "row " + count);
                }
            }
            expect(count, 1_000_000);
        }
    }

    private void listen(Client sender) throws Exception {
        List<Client> listeners = new ArrayList<>();
        while (listeners.size() < LISTENERS) {
            listeners.add(flavour.connect(Target.PLAIN));
            listeners.getLast().execute("listen news");
        }
        expectError(
                "23514",
                () -> sender.transaction(() -> {
                    sender.query("select announce('news', 'undone')");
                    sender.execute(ADD, -500, 1);
                }));
        sender.query("select announce('news', ?)", "first");
        sender.query("select announce('news', ?)", AWKWARD);
        for (Client listener : listeners) {
            expect(listener.nextNotification(), "news first");
            expect(listener.nextNotification(), "news " + AWKWARD);
            listener.execute("listen sport");
            listener.execute("unlisten news");
        }
        sender.query("select announce('news', 'unheard')");
        sender.query("select announce('sport', 'last')");
        for (Client listener : listeners) {
            expect(listener.nextNotification(), "sport last");
            expect(listener.query("select 1"), "1");
            listener.close();
        }
    }

    private void tls(Client client, Client other) throws Exception {
        expect(client.query("select * from encrypted"), "1");
        String large = AWKWARD.repeat(40_000);
        expect(client.query("select cast(? as text)", large), large);
        cancel(client, other);
        expectUntrusted(() -> flavour.connect(Target.UNTRUSTED).close());
    }

    private static void inParallel(int count, IntFunction<Io.Action> worker) throws InterruptedException {
        for (Thread thread :
                IntStream.range(0, count).mapToObj(worker).map(Scenarios::start).toList()) {
            thread.join();
        }
    }

    /** A failure in the thread ends the process. */
    private static Thread start(Io.Action action) {
        return Thread.ofPlatform().start(() -> Io.run(action));
    }
}
