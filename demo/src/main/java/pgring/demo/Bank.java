package pgring.demo;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ThreadLocalRandom;
import pgring.testkit.Io;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/** The demo's sample data, and clients that move money between its accounts. Any error ends the burst. */
final class Bank {
    static final int ACCOUNTS = 10_000;

    static final String SCHEMA = """
            create table accounts (id int primary key, owner text not null, balance int not null);
            insert into accounts select n, 'customer ' || n, 1000 from generate_series(1, %d) n;
            create table transfers (payer int, payee int, amount int, at timestamptz default now())
            """.formatted(ACCOUNTS);

    private static final String ADJUST = "update accounts set balance = balance + $2 where id = $1";
    private static final String RECORD = "insert into transfers values ($1, $2, $3) returning pg_backend_pid()";
    private static final String TOTAL = "select sum(balance) from accounts";

    private final Login login;
    private final Set<String> backends = ConcurrentHashMap.newKeySet();

    Bank(Login login) {
        this.login = login;
    }

    /** Runs the clients all at once, and describes what they and PostgreSQL saw. */
    String burst(int clientCount, Duration length) {
        try (WireClient auditor = login.connect()) {
            String before = auditor.value(TOTAL);
            List<WireClient> clients = inParallel(Collections.nCopies(clientCount, this::connect));
            long startNs = System.nanoTime();
            long endNs = startNs + length.toNanos();
            List<Integer> counts = inParallel(clients.stream()
                    .<Callable<Integer>>map(client -> () -> transferUntil(client, endNs))
                    .toList());
            double seconds = (System.nanoTime() - startNs) / 1e9;

            var made = counts.stream().mapToInt(Integer::intValue).summaryStatistics();
            String after = auditor.value(TOTAL);
            String recorded = auditor.value("select count(*) from transfers");
            if (!Objects.equals(before, after) || !Long.toString(made.getSum()).equals(recorded)) {
                throw new IllegalStateException(
                        "the books do not balance: %s before, %s after, %s of %d transfers recorded"
                                .formatted(before, after, recorded, made.getSum()));
            }
            return String.format(
                    Locale.ROOT,
                    """
                      clients                 %,d, each with its own prepared statements
                      PostgreSQL connections  %d
                      transactions            %,d in %.1f s (%,.0f a second), no errors
                      for each client         %d to %d
                      money in the bank       %s before, %s after
                    """,
                    clientCount,
                    backends.size(),
                    made.getSum(),
                    seconds,
                    made.getSum() / seconds,
                    made.getMin(),
                    made.getMax(),
                    before,
                    after);
        }
    }

    private WireClient connect() {
        WireClient client = login.connect();
        client.batch(Frontend.parse("adjust", ADJUST), Frontend.parse("record", RECORD))
                .orThrow();
        return client;
    }

    private int transferUntil(WireClient client, long endNs) {
        try (client) {
            int count = 0;
            do {
                // The lower id comes first, so that two transfers cannot deadlock.
                int payer = ThreadLocalRandom.current().nextInt(1, ACCOUNTS);
                int payee = ThreadLocalRandom.current().nextInt(payer + 1, ACCOUNTS + 1);
                int amount = ThreadLocalRandom.current().nextInt(-20, 21);
                var reply = client.batch(
                        Frontend.run("adjust", payer, -amount),
                        Frontend.run("adjust", payee, amount),
                        Frontend.run("record", payer, payee, amount));
                backends.add(requireNonNull(reply.orThrow().value()));
                count++;
            } while (System.nanoTime() - endNs < 0);
            return count;
        }
    }

    private static <T> List<T> inParallel(List<Callable<T>> tasks) {
        try (var threads = Executors.newVirtualThreadPerTaskExecutor()) {
            return Io.get(() -> threads.invokeAll(tasks)).stream()
                    .map(result -> Io.get(result::get))
                    .toList();
        }
    }
}
