package pgring.bench.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import pgring.testkit.Command;
import pgring.testkit.Scratch;

/** One running pgbench, which goes on until it is told to finish. */
public final class Pgbench implements Closeable {
    /** How long pgbench may be silent before the target counts as hung. */
    private static final Duration PATIENCE = Duration.ofSeconds(30);

    private static final Tick END = new Tick(-1, 0);

    private final Process process;
    private final PgbenchOutput output = new PgbenchOutput();
    private final BlockingQueue<Tick> ticks = new LinkedBlockingQueue<>();
    private final Thread reader;

    /** Starts it. Left alone, it stops by itself after {@code limit}. */
    public Pgbench(List<String> command, Endpoint endpoint, Login login, Duration limit) {
        ProcessBuilder builder = aimed(command, endpoint, login).redirectErrorStream(true);
        builder.command()
                .addAll(List.of("--no-vacuum", "--progress=1", "--progress-timestamp", "--time=" + limit.toSeconds()));
        process = Scratch.spawn(builder, "KILL");
        // A platform thread, which a storm of virtual threads cannot hold up.
        reader = Thread.ofPlatform().daemon().start(this::read);
    }

    /** A libpq program that connects to the endpoint, whatever the caller's environment says. */
    public static ProcessBuilder aimed(List<String> command, Endpoint endpoint, Login login) {
        ProcessBuilder builder = new ProcessBuilder(new ArrayList<>(command));
        Map<String, String> environment = builder.environment();
        environment.keySet().removeIf(name -> name.startsWith("PG"));
        environment.putAll(Map.of(
                "PGHOST",
                Endpoint.HOST,
                "PGPORT",
                Integer.toString(endpoint.port()),
                "PGDATABASE",
                Endpoint.DATABASE,
                "PGUSER",
                login.user(),
                "PGPASSWORD",
                Login.PASSWORD,
                "PGSSLMODE",
                login == Login.TLS ? "require" : "disable",
                "PGCHANNELBINDING",
                "disable",
                "PGGSSENCMODE",
                "disable",
                "LC_ALL",
                "C"));
        return builder;
    }

    private void read() {
        try (BufferedReader lines = process.inputReader(UTF_8)) {
            for (String line = lines.readLine(); line != null; line = lines.readLine()) {
                output.accept(line).ifPresent(ticks::add);
            }
        } catch (IOException e) {
            ticks.clear();
        } finally {
            ticks.add(END);
        }
    }

    public long pid() {
        return process.pid();
    }

    /** Waits for the next progress line. By the first, all clients have connected. */
    public Tick nextTick() throws IOException, InterruptedException {
        Tick tick = ticks.poll(PATIENCE.toSeconds(), TimeUnit.SECONDS);
        if (tick == null) {
            throw new IOException("pgbench waited for the target for " + PATIENCE.toSeconds() + " s");
        }
        if (tick.equals(END)) {
            throw new IOException(output.problem().orElse("pgbench ended early, with status " + process.waitFor()));
        }
        return tick;
    }

    public void letRun(int seconds) throws IOException, InterruptedException {
        for (int i = 0; i < seconds; i++) {
            nextTick();
        }
    }

    /** Ends the run in good order and returns its transactions. A run in which one failed is no result. */
    public long finish() throws IOException, InterruptedException {
        // SIGALRM is how pgbench tells itself that --time is up: it completes its transactions and flushes its log.
        try (Command alarm = Command.start(List.of("sh", "-c", "kill -ALRM " + process.pid()))) {
            alarm.await();
        }
        if (!process.waitFor(PATIENCE)) {
            throw new IOException("pgbench's last transactions did not finish in " + PATIENCE.toSeconds() + " s");
        }
        reader.join();
        if (output.problem().isPresent() || process.exitValue() != 0) {
            throw new IOException(output.problem().orElse("pgbench ended with status " + process.exitValue()));
        }
        return output.transactions();
    }

    @Override
    public void close() {
        process.destroyForcibly();
    }
}
