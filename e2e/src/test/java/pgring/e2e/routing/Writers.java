package pgring.e2e.routing;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.background;
import static pgring.e2e.rig.Checks.eventually;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import java.io.UncheckedIOException;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.Message;
import pgring.testkit.wire.ServerError;
import pgring.testkit.wire.WireClient;

/** Clients that insert notes in every way until closed, and tell errors in open transactions from all others. */
final class Writers implements AutoCloseable {
    private static final String INSERT = "insert into notes values ($1)";
    private static final int CLIENTS = 2 * Style.values().length;

    private enum Style {
        SIMPLE,
        UNNAMED,
        PREPARED,
        TRANSACTION,
        NEW_CONNECTION
    }

    private final Set<String> acknowledged = ConcurrentHashMap.newKeySet();
    private final Queue<String> inOpenTransactions = new ConcurrentLinkedQueue<>();
    private final Queue<String> others = new ConcurrentLinkedQueue<>();
    private final AtomicIntegerArray progress = new AtomicIntegerArray(CLIENTS);
    private final Supplier<Long> ids;
    private final List<Supplier<Boolean>> clients;
    private volatile boolean stopping;

    /** Each style is used with each of the two logins. */
    Writers(Login one, Login other, Supplier<Long> ids) {
        this.ids = ids;
        clients = IntStream.range(0, CLIENTS)
                .mapToObj(i -> background(() -> work(i, i % 2 == 0 ? one : other, Style.values()[i / 2])))
                .toList();
    }

    void awaitProgress() {
        int[] before = IntStream.range(0, CLIENTS).map(progress::get).toArray();
        eventually(() -> assertThat(IntStream.range(0, CLIENTS).map(i -> progress.get(i) - before[i]))
                .as("new notes of each client, with errors %s", others)
                .allMatch(count -> count >= 5));
    }

    List<String> errorsInOpenTransactions() {
        return List.copyOf(inOpenTransactions);
    }

    /** Those of logins, and of requests that no server had begun to answer. */
    List<String> otherErrors() {
        return List.copyOf(others);
    }

    /** Stops the clients, and checks the primary's notes against what they were told. */
    void audit(Login primary) {
        close();
        try (WireClient client = primary.connect()) {
            List<String> notes = List.of(
                    client.value("select string_agg(id::text, ',') from notes").split(","));
            Set<String> distinct = Set.copyOf(notes);
            assertThat(notes.size())
                    .as("notes, none of which may be there twice")
                    .isEqualTo(distinct.size());
            assertThat(acknowledged.stream().filter(id -> !distinct.contains(id)))
                    .as("acknowledged but lost")
                    .isEmpty();
        }
    }

    @Override
    public void close() {
        stopping = true;
        assertThat(clients).allMatch(Supplier::get);
    }

    private boolean work(int number, Login login, Style style) {
        while (!stopping) {
            try (WireClient client = login.connect()) {
                boolean alive = style != Style.PREPARED || ask(client, false, parse("insert", INSERT), sync());
                while (alive && !stopping) {
                    long id = ids.get();
                    alive = insert(client, style, id);
                    if (alive) {
                        acknowledged.add(Long.toString(id));
                        progress.incrementAndGet(number);
                    }
                    alive &= style != Style.NEW_CONNECTION;
                    LockSupport.parkNanos(1_000_000);
                }
            } catch (ServerError | UncheckedIOException failure) {
                others.add(style + " " + failure);
                LockSupport.parkNanos(20_000_000);
            }
        }
        return true;
    }

    private boolean insert(WireClient client, Style style, long id) {
        byte[] simple = query(INSERT.replace("$1", Long.toString(id)));
        return switch (style) {
            case SIMPLE, NEW_CONNECTION -> ask(client, false, simple);
            case UNNAMED -> ask(client, false, extended(INSERT, id), sync());
            case PREPARED -> ask(client, false, run("insert", id), sync());
            case TRANSACTION ->
                ask(client, false, query("begin")) && ask(client, true, simple) && ask(client, true, query("commit"));
        };
    }

    private boolean ask(WireClient client, boolean inTransaction, byte[]... request) {
        boolean open = inTransaction;
        try {
            client.send(concat(request));
            for (Message next = client.read(); next.type() != 'Z'; next = client.read()) {
                if (next.type() == 'E') {
                    (open ? inOpenTransactions : others).add(next.toString());
                    return false;
                }
                // Not pgring's own notice of a long wait.
                open |= next.type() != 'S'
                        && !(next.type() == 'N' && next.sqlState().equals("00000"));
            }
            return true;
        } catch (UncheckedIOException lost) {
            (open ? inOpenTransactions : others).add(lost.toString());
            return false;
        }
    }
}
