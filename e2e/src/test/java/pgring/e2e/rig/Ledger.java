package pgring.e2e.rig;

import static org.assertj.core.api.Assertions.assertThat;
import static pgring.e2e.rig.Checks.background;
import static pgring.e2e.rig.Checks.eventually;

import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.ServerError;
import pgring.testkit.wire.WireClient;

/**
 * Clients that move money between accounts until told to stop, reconnecting after any failure, and that remember what
 * they were told about each transfer. The table has no unique key, so a transfer that ran twice shows.
 */
public final class Ledger implements AutoCloseable {
    public static final String RECORD = "insert into transfers values ($1, $2, $3, $4) returning id";
    public static final String ADJUST = "update accounts set balance = balance + $2 where id = $1";

    private static final int ACCOUNTS = 50;
    private static final int CLIENTS = 9;
    private static final int TRANSFERS_THAT_SHOW_PROGRESS = 5;

    private final Database database;
    private final Supplier<Login> login;
    private final AtomicLong ids = new AtomicLong();
    private final Set<String> acknowledged = ConcurrentHashMap.newKeySet();
    private final Set<String> neverCommitted = ConcurrentHashMap.newKeySet();
    private final Queue<String> failures = new ConcurrentLinkedQueue<>();
    private final AtomicIntegerArray progress = new AtomicIntegerArray(CLIENTS);
    private final List<Supplier<Boolean>> clients;
    private final AtomicLong slowestNs = new AtomicLong();
    private volatile boolean stopping;

    public Ledger(Site site) {
        this(site.database(), site::login);
    }

    public Ledger(Database database, Supplier<Login> login) {
        this.database = database;
        this.login = login;
        database.sql("""
                create table accounts(id int primary key, balance bigint);
                insert into accounts select i, 0 from generate_series(0, %d) i;
                create table transfers(id bigint, payer int, payee int, amount int);
                grant all on accounts, transfers to public""".formatted(ACCOUNTS));
        clients = IntStream.range(0, CLIENTS)
                .mapToObj(i -> background(() -> work(i)))
                .toList();
    }

    /** Waits until every client has had several more transfers acknowledged. */
    public void awaitProgress() {
        int[] before = IntStream.range(0, CLIENTS).map(progress::get).toArray();
        eventually(() -> assertThat(IntStream.range(0, CLIENTS).map(i -> progress.get(i) - before[i]))
                .as(
                        "new transfers of each client, with failures %s",
                        failures.stream().distinct().limit(5).toList())
                .allMatch(count -> count >= TRANSFERS_THAT_SHOW_PROGRESS));
    }

    /** The longest that a transfer of up to three requests has taken since the last call. */
    public Duration takeSlowest() {
        return Duration.ofNanos(slowestNs.getAndSet(0));
    }

    /** Every error and lost connection that a client has seen. */
    public List<String> failures() {
        return List.copyOf(failures);
    }

    /** Stops the clients and checks the books against what they were told. */
    public void audit() {
        close();
        database.reconnect();
        String all = database.sql("select string_agg(id::text, ',') from transfers");
        List<String> recorded = List.of(all.split(","));
        Set<String> distinct = Set.copyOf(recorded);
        assertThat(recorded.size()).as("transfers, none of which may run twice").isEqualTo(distinct.size());
        assertThat(acknowledged.stream().filter(id -> !distinct.contains(id)))
                .as("acknowledged but lost")
                .isEmpty();
        assertThat(neverCommitted.stream().filter(distinct::contains))
                .as("recorded without a commit")
                .isEmpty();
        assertThat(database.sql("""
                select count(*) from accounts a
                where balance <> (select coalesce(sum(case a.id when payee then amount else -amount end), 0)
                                  from transfers where a.id in (payer, payee))"""))
                .as("accounts that disagree with the transfers")
                .isEqualTo("0");
    }

    @Override
    public void close() {
        stopping = true;
        for (var client : clients) {
            var _ = client.get();
        }
    }

    private boolean work(int number) {
        while (!stopping) {
            try (WireClient client = login.get().connect()) {
                client.batch(Frontend.parse("record", RECORD), Frontend.parse("adjust", ADJUST))
                        .orThrow();
                client.value("set app.worker = " + number);
                while (!stopping) {
                    long startNs = System.nanoTime();
                    transfer(client, number);
                    slowestNs.accumulateAndGet(System.nanoTime() - startNs, Math::max);
                    progress.incrementAndGet(number);
                }
            } catch (ServerError | UncheckedIOException failure) {
                failures.add(failure.toString());
                LockSupport.parkNanos(20_000_000);
            }
        }
        return true;
    }

    private void transfer(WireClient client, int number) {
        String id = Long.toString(ids.incrementAndGet());
        // Rows are locked in the order of their ids, so that transfers never deadlock.
        int payer = ThreadLocalRandom.current().nextInt(ACCOUNTS);
        int payee = ThreadLocalRandom.current().nextInt(payer + 1, ACCOUNTS + 1);
        int amount = ThreadLocalRandom.current().nextInt(1, 1000);
        byte[] steps = Frontend.concat(
                Frontend.run("adjust", payer, -amount),
                Frontend.run("adjust", payee, amount),
                Frontend.run("record", id, payer, payee, amount));
        switch (number % 3) {
            case 0 -> assertThat(client.batch(steps).value()).isEqualTo(id);
            case 1 ->
                assertThat(client.value("""
                    update accounts set balance = balance - %4$d where id = %2$d;
                    update accounts set balance = balance + %4$d where id = %3$d;
                    insert into transfers values (%1$s, %2$d, %3$d, %4$d) returning id""".formatted(id, payer, payee, amount)))
                        .isEqualTo(id);
            default -> {
                neverCommitted.add(id);
                assertThat(client.value("begin; show app.worker")).isEqualTo(Integer.toString(number));
                assertThat(client.batch(steps).value()).isEqualTo(id);
                neverCommitted.remove(id);
                assertThat(client.query("commit")
                                .orThrow()
                                .ofType('C')
                                .getFirst()
                                .strings(0))
                        .containsExactly("COMMIT");
            }
        }
        acknowledged.add(id);
    }
}
