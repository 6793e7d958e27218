package pgring.demo;

import java.time.Duration;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import pgring.testkit.wire.Login;
import pgring.testkit.wire.WireClient;

/**
 * A light load that lasts as long as the JVM, so that the dashboard has something to show: steady lookups and payments, an
 * import that fills the pool now and then, and two clients that sit on servers of another pool.
 */
final class Workday {
    private static final Duration RECONNECT_AFTER = Duration.ofSeconds(10);
    private static final int CYCLE_SECONDS = 30;
    private static final int IMPORT_SECONDS = 6;

    /** What a client does over and over. */
    private interface Chore {
        void run(WireClient client) throws InterruptedException;
    }

    private final long startNs = System.nanoTime();

    private Workday() {}

    static void begin(Login bank, Login reports) {
        Workday day = new Workday();
        start(bank, "storefront", 30, day::lookUp);
        start(bank, "payments", 8, Workday::pay);
        start(bank, "bulk-import", 12, day::importWhenDue);
        start(reports, "forgotten-report", 1, client -> {
            client.query("begin; select count(*) from accounts").orThrow();
            Thread.sleep(Duration.ofMinutes(1));
            client.query("commit").orThrow();
        });
        start(reports, "migration", 1, client -> {
            client.query("select pg_advisory_lock(1)").orThrow();
            Thread.sleep(Duration.ofMinutes(1));
        });
    }

    private void lookUp(WireClient client) throws InterruptedException {
        client.value("select balance from accounts where id = " + anyAccount());
        double tide = 1 + 0.4 * Math.sin(seconds() / 7);
        Thread.sleep(ThreadLocalRandom.current().nextLong((long) (400 * tide)));
    }

    private static void pay(WireClient client) throws InterruptedException {
        int payer = anyAccount();
        client.query("begin; update accounts set balance = balance - 1 where id = " + payer)
                .orThrow();
        client.query("update accounts set balance = balance + 1 where id = " + (payer + 1) + "; commit")
                .orThrow();
        Thread.sleep(ThreadLocalRandom.current().nextLong(600));
    }

    private void importWhenDue(WireClient client) throws InterruptedException {
        if (seconds() % CYCLE_SECONDS < CYCLE_SECONDS - IMPORT_SECONDS) {
            Thread.sleep(500);
        } else {
            client.query("select pg_sleep(0.03 + random() * 0.04)").orThrow();
        }
    }

    private double seconds() {
        return (double) (System.nanoTime() - startNs) / TimeUnit.SECONDS.toNanos(1);
    }

    /** Never the last, so that the next one exists too. */
    private static int anyAccount() {
        return ThreadLocalRandom.current().nextInt(1, Bank.ACCOUNTS);
    }

    private static void start(Login login, String application, int clients, Chore chore) {
        for (int i = 0; i < clients; i++) {
            Thread.startVirtualThread(() -> repeat(login.parameter("application_name", application), chore));
        }
    }

    private static void repeat(Login login, Chore chore) {
        try {
            while (true) {
                try (WireClient client = login.connect()) {
                    while (true) {
                        chore.run(client);
                    }
                } catch (RuntimeException canceledOrDisconnected) {
                    // Trying the dashboard's buttons on these clients is what they are for.
                    Thread.sleep(RECONNECT_AFTER);
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
