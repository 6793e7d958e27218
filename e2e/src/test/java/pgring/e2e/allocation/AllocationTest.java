package pgring.e2e.allocation;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgring.config.Config;
import pgring.control.Console;
import pgring.control.Conversation;
import pgring.io.EngineProvider;
import pgring.io.ListenOptions;
import pgring.io.Listener;
import pgring.io.SocketOptions;
import pgring.runtime.Pooler;
import pgring.testkit.Postgres;
import pgring.testkit.wire.Frontend;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;
import pgring.tls.TlsContexts;

/** Runs a pooler in this JVM, where the bytes that its shard thread allocates can be counted exactly. */
class AllocationTest {
    private static final int CLIENTS = 8;

    /** Few enough that most windows fall between two looks at the catalog, which allocate. */
    private static final int ROUNDS = 50;

    private static final int MAX_WINDOWS = 150;

    /** The smallest object takes 16 bytes. What is left comes from the shard's ten ticks a second. */
    private static final double MAX_BYTES_PER_TRANSACTION = 2;

    /** Each is one transaction. Two servers for eight clients make most of them wait first. */
    private static final List<byte[]> TRANSACTIONS = List.of(
            query("SELECT 42"),
            query("SELECT abs(42) WHERE to_regtype('int') IS NOT NULL"),
            query("BEGIN; SET LOCAL work_mem = '8MB'; SELECT 42; COMMIT"),
            Frontend.concat(extended("SELECT $1::int", 42), sync()),
            Frontend.concat(run("answer", 42), sync()));

    @ParameterizedTest
    @ValueSource(strings = {"io_uring", "nio"})
    void aForwardedTransactionAllocatesNothingInSteadyState(String engineName) throws IOException {
        EngineProvider engine = ServiceLoader.load(EngineProvider.class).stream()
                .map(ServiceLoader.Provider::get)
                .filter(provider -> provider.name().equals(engineName))
                .findFirst()
                .orElseThrow();
        InetSocketAddress anyPort = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
        try (Postgres postgres = Postgres.builder().start();
                Listener listener =
                        engine.listen(anyPort, new ListenOptions(128, false, false, SocketOptions.DEFAULTS));
                Pooler pooler = start(postgres, engine)) {
            pooler.accept(List.of(listener));
            Login login = Login.to(((InetSocketAddress) listener.address()).getPort())
                    .user("app")
                    .database("app");
            List<WireClient> clients =
                    IntStream.range(0, CLIENTS).mapToObj(_ -> login.connect()).toList();
            clients.forEach(
                    client -> client.batch(parse("answer", "SELECT $1::int")).orThrow());

            // The compiler needs a few windows to reach the steady state.
            List<Double> windows = new ArrayList<>();
            do {
                windows.add(bytesPerTransaction(clients));
            } while (windows.getLast() > MAX_BYTES_PER_TRANSACTION && windows.size() < MAX_WINDOWS);

            clients.forEach(WireClient::close);
            assertTrue(windows.getLast() <= MAX_BYTES_PER_TRANSACTION, "bytes per transaction: " + windows);
        }
    }

    private static double bytesPerTransaction(List<WireClient> clients) {
        long before = allocatedByShard();
        for (int round = 0; round < ROUNDS; round++) {
            for (byte[] transaction : TRANSACTIONS) {
                clients.forEach(client -> client.send(transaction));
                clients.forEach(
                        client -> assertEquals("42", client.ready().orThrow().value()));
            }
        }
        return (double) (allocatedByShard() - before) / (ROUNDS * TRANSACTIONS.size() * clients.size());
    }

    private static long allocatedByShard() {
        Thread shard = Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().equals("pgring-shard-0"))
                .findFirst()
                .orElseThrow();
        long bytes = ((ThreadMXBean) ManagementFactory.getThreadMXBean()).getThreadAllocatedBytes(shard.threadId());
        assertTrue(bytes > 0, "this JVM does not count allocations");
        return bytes;
    }

    private static Pooler start(Postgres postgres, EngineProvider engine) throws IOException {
        Config config = Config.parse("""
                [databases]
                app = %s user=%s
                [pgbouncer]
                auth_type = any
                pool_mode = transaction
                default_pool_size = 2
                """.formatted(postgres.target("postgres"), Postgres.SUPERUSER), "");
        return Pooler.start(
                config,
                TlsContexts.load(config, null),
                engine,
                1,
                (_, work) -> Thread.ofVirtual().start(work),
                new NoConsole());
    }

    private static final class NoConsole implements Console {
        @Override
        public boolean admits(String user, boolean ownUnixAccount) {
            return false;
        }

        @Override
        public Map<String, String> parameters() {
            return Map.of();
        }

        @Override
        public Conversation open(String user, boolean ownUnixAccount) {
            throw new IllegalStateException("nobody is admitted");
        }
    }
}
