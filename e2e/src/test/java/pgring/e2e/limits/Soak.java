package pgring.e2e.limits;

import static pgring.testkit.wire.Frontend.run;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import pgring.e2e.rig.Footprint;
import pgring.testkit.Certificates;
import pgring.testkit.Io;
import pgring.testkit.Pgring;
import pgring.testkit.Postgres;

/** The program behind {@code e2e/soak}: churn on every engine at once, and a verdict on what has grown. */
final class Soak {
    private static final int SAMPLES = 10;

    /** Until this sample, caches fill and code is compiled. */
    private static final int BASELINE = 3;

    private static final long RESIDENT_SLACK_MEGABYTES = 16;

    /** Time for which the program was suspended does not count. */
    private static final long LONGEST_VISIT_NS = 5_000_000_000L;

    private Soak() {}

    public static void main(String[] arguments) {
        if (arguments.length > 2 || !Stream.of(arguments).allMatch(word -> word.matches("[1-9][0-9]{0,4}"))) {
            System.err.println("usage: e2e/soak [MINUTES [CLIENTS_PER_SECOND]], both whole numbers from 1");
            System.exit(2);
        }
        Duration length = Duration.ofMinutes(arguments.length > 0 ? Integer.parseInt(arguments[0]) : 30);
        int rate = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 20;
        boolean flat;
        try (Postgres postgres = Postgres.builder().start();
                var threads = Executors.newCachedThreadPool()) {
            System.out.println("engine    minute   clients  descriptors  heap KB  resident MB");
            List<Future<Boolean>> runs = Pgring.ENGINES.stream()
                    .map(engine -> threads.submit(() -> soak(postgres, engine, length, rate)))
                    .toList();
            flat = runs.stream().allMatch(run -> Io.get(run::get));
        }
        System.exit(flat ? 0 : 1);
    }

    private static boolean soak(Postgres postgres, String engine, Duration length, int rate) {
        var authority = new Certificates();
        try (Pgring pgring = Churn.configure(Pgring.builder(), authority.localhost())
                .engine(engine)
                .database("app", postgres.target("postgres"))
                .start()) {
            var churn = new Churn(pgring, authority);
            List<Footprint.Sample> samples = new ArrayList<>();

            while (samples.size() < SAMPLES) {
                visitFor(churn, length.dividedBy(SAMPLES), rate);
                Footprint.Sample sample = churn.sampleAtRest();
                samples.add(sample);
                System.out.printf(
                        "%-9s %6.1f %9d %12d %8d %12d%n",
                        engine,
                        length.toSeconds() / 60.0 * samples.size() / SAMPLES,
                        churn.visits(),
                        sample.descriptors(),
                        sample.heapKilobytes(),
                        sample.residentMegabytes());
            }
            List<String> grown = samples.getLast().growthSince(samples.get(BASELINE - 1), RESIDENT_SLACK_MEGABYTES);
            List<String> errors = pgring.log()
                    .lines()
                    .filter(line -> line.contains(" ERROR "))
                    .toList();
            System.out.println(
                    engine + ": " + (grown.isEmpty() ? "flat" : "GREW: " + grown) + ", errors logged: " + errors);
            return grown.isEmpty() && errors.isEmpty();
        }
    }

    private static void visitFor(Churn churn, Duration length, int rate) {
        for (long leftNs = length.toNanos(); leftNs > 0; ) {
            long startNs = System.nanoTime();
            churn.visit();
            LockSupport.parkNanos(startNs + 1_000_000_000 / rate - System.nanoTime());
            leftNs -= Math.min(LONGEST_VISIT_NS, System.nanoTime() - startNs);
        }
    }
}
