package pgring.bench.load;

import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** Many open clients, and the ways to open them. */
public final class Clients implements Closeable {
    /** PgBouncer's default {@code client_login_timeout}. */
    public static final Duration LOGIN_LIMIT = Duration.ofSeconds(60);

    /** For work in which each of thousands of clients may need a server opened for it. */
    public static final Duration SLOW_LIMIT = Duration.ofMinutes(10);

    private static final int GENTLE_CONCURRENCY = 16;

    private final List<Client> open = Collections.synchronizedList(new ArrayList<>());

    /** Logs in the client of that number. */
    public interface Opener {
        Client open(int number) throws IOException;
    }

    /** Starts all logins at one moment. Those that succeed stay connected. */
    public Crowd storm(Dialer dialer, int count) throws InterruptedException {
        return Crowd.run(count, LOGIN_LIMIT, _ -> open.add(dialer.open()));
    }

    /** Opens clients a few at a time, and has each run one query, as an application's pool would. */
    public void fill(Dialer dialer, int count) throws IOException, InterruptedException {
        fill(count, LOGIN_LIMIT, _ -> dialer.open());
    }

    /** The same, for clients that differ. */
    public void fill(int count, Opener opener) throws IOException, InterruptedException {
        fill(count, SLOW_LIMIT, opener);
    }

    private void fill(int count, Duration limit, Opener opener) throws IOException, InterruptedException {
        gently(count, limit, number -> {
            Client client = opener.open(number);
            open.add(client);
            client.query("SELECT 1");
        });
    }

    /** Like {@link #fill}, but each client leaves at once. */
    public static void passThrough(Dialer dialer, int count) throws IOException, InterruptedException {
        gently(count, _ -> {
            try (Client client = dialer.open()) {
                client.query("SELECT 1");
                client.leave();
            }
        });
    }

    /** Logs in and out for a while, a few clients at a time, and returns the number of logins. */
    public static long churn(Dialer dialer, Duration duration) throws IOException, InterruptedException {
        AtomicLong logins = new AtomicLong();
        long endNs = System.nanoTime() + duration.toNanos();
        Crowd.run(GENTLE_CONCURRENCY, duration.plus(LOGIN_LIMIT), _ -> {
                    do {
                        dialer.open().leave();
                        logins.incrementAndGet();
                    } while (System.nanoTime() < endNs);
                })
                .requireSuccess();
        return logins.get();
    }

    private static void gently(int count, Crowd.Task task) throws IOException, InterruptedException {
        gently(count, LOGIN_LIMIT, task);
    }

    private static void gently(int count, Duration limit, Crowd.Task task) throws IOException, InterruptedException {
        Crowd.run(GENTLE_CONCURRENCY, limit, first -> {
                    for (int i = first; i < count; i += GENTLE_CONCURRENCY) {
                        task.run(i);
                    }
                })
                .requireSuccess();
    }

    public int size() {
        return open.size();
    }

    public Client get(int index) {
        return open.get(index);
    }

    /** Fails if the target has dropped any client. */
    public void requireAlive() throws IOException, InterruptedException {
        gently(open.size(), i -> open.get(i).query("SELECT 1"));
    }

    /** Has every client leave in good order. */
    public void leave() throws IOException, InterruptedException {
        gently(open.size(), i -> open.get(i).leave());
    }

    @Override
    public void close() throws IOException {
        for (Client client : open) {
            client.close();
        }
    }
}
