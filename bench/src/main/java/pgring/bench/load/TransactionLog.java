package pgring.bench.load;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;

/**
 * The transactions in pgbench's {@code --log} files. Under {@code --rate}, pgbench counts a transaction's time from
 * when it was due, so the latencies here include the lag.
 */
public final class TransactionLog {
    private static final long NEGLIGIBLE_LAG_US = 10_000;

    private final List<Entry> entries = new ArrayList<>();

    private record Entry(long dueUs, long latencyUs, long lagUs, int script) {}

    /** Reads and then deletes every file in the directory. */
    public static TransactionLog consume(Path directory) throws IOException {
        TransactionLog log = new TransactionLog();
        try (Stream<Path> files = Files.list(directory)) {
            for (Path file : files.toList()) {
                log.add(Files.readString(file));
                Files.delete(file);
            }
        }
        if (log.entries.isEmpty()) {
            throw new IOException("pgbench logged no transaction");
        }
        return log;
    }

    /** Lines are {@code client transaction latency script epoch micros [lag]}. */
    void add(String text) throws IOException {
        for (String line : text.lines().toList()) {
            String[] fields = line.split(" ", -1);
            try {
                long latencyUs = Long.parseLong(fields[2]);
                long endUs = Long.parseLong(fields[4]) * 1_000_000 + Long.parseLong(fields[5]);
                long lagUs = fields.length > 6 ? Long.parseLong(fields[6]) : 0;
                entries.add(new Entry(endUs - latencyUs, latencyUs, lagUs, Integer.parseInt(fields[3])));
            } catch (NumberFormatException | ArrayIndexOutOfBoundsException e) {
                throw new IOException("pgbench logged a failed or unreadable transaction: " + line, e);
            }
        }
        entries.sort(Comparator.comparingLong(Entry::dueUs));
    }

    /** Only the transactions of one script, counted from 0. */
    public TransactionLog ofScript(int script) {
        TransactionLog part = new TransactionLog();
        entries.stream().filter(entry -> entry.script == script).forEach(part.entries::add);
        return part;
    }

    public Instant start() {
        return Instant.EPOCH.plusNanos(entries.getFirst().dueUs * 1000);
    }

    /** The latencies of the transactions that fell due in a span, whenever they finished. */
    public Latencies dueBetween(Instant from, Instant to) {
        Latencies latencies = new Latencies();
        for (Entry entry : entries) {
            Instant due = Instant.EPOCH.plusNanos(entry.dueUs * 1000);
            if (!due.isBefore(from) && due.isBefore(to)) {
                latencies.recordMicros(entry.latencyUs);
            }
        }
        return latencies;
    }

    /** Whether the lag rose through each third of the run, which means that the target cannot keep the rate. */
    public boolean lagKeepsGrowing() {
        int third = entries.size() / 3;
        if (third == 0) {
            return false;
        }
        long early = medianLagUs(0, third);
        long middle = medianLagUs(third, 2 * third);
        long late = medianLagUs(2 * third, entries.size());
        return early < middle && middle < late && late - early > NEGLIGIBLE_LAG_US;
    }

    /** Whether the last transactions still started late. */
    public boolean endsBehind() {
        return medianLagUs(Math.max(0, entries.size() - 100), entries.size()) > 10 * NEGLIGIBLE_LAG_US;
    }

    private long medianLagUs(int from, int to) {
        return entries.subList(from, to).stream()
                .mapToLong(Entry::lagUs)
                .sorted()
                .toArray()[(to - from) / 2];
    }
}
