package pgring.e2e.limits;

import static pgring.testkit.wire.Frontend.run;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.locks.LockSupport;
import java.util.function.ToLongFunction;
import pgring.e2e.rig.Footprint;
import pgring.testkit.Certificates;
import pgring.testkit.Io;
import pgring.testkit.Pgring;
import pgring.testkit.Postgres;

/**
 * The program behind {@code e2e/soak}: churn on every engine at once, and a verdict on what has grown. The JVM has the flags
 * that ship, and nothing makes it collect. So resident memory rises and falls, and two stretches of the run are compared.
 */
final class Soak {
    private static final int PARTS = 10;

    /** Caches fill and code is compiled in the first parts. Then come two stretches of this many. */
    private static final int PARTS_COMPARED = 4;

    private static final long RESIDENT_SLACK_MEGABYTES = 16;
    private static final long BUDGET_SLACK_KILOBYTES = 64;

    /** Time for which the program was suspended does not count. */
    private static final long LONGEST_VISIT_NS = 5_000_000_000L;

    /** Resident memory while a part ran, and what was held at rest after it. The budget is without its caches. */
    private record Part(LongSummaryStatistics residentMegabytes, long descriptors, long budgetKilobytes) {}

    private Soak() {}

    public static void main(String[] arguments) {
        if (!String.join(" ", arguments).matches("(([1-9][0-9]{0,4}|0\\.[1-9])( [1-9][0-9]{0,4})?)?")) {
            System.err.println(
                    "usage: e2e/soak [MINUTES [CLIENTS_PER_SECOND]], whole numbers from 1, or minutes from 0.1 to 0.9");
            System.exit(2);
        }
        double minutes = arguments.length > 0 ? Double.parseDouble(arguments[0]) : 30;
        Duration length = Duration.ofSeconds(Math.round(60 * minutes));
        int rate = arguments.length > 1 ? Integer.parseInt(arguments[1]) : 20;
        boolean flat;
        try (Postgres postgres = Postgres.builder().start();
                var threads = Executors.newCachedThreadPool()) {
            System.out.println("engine    minute   clients  descriptors  budget KB  least MB  most MB");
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
            List<Part> parts = new ArrayList<>();
            while (parts.size() < PARTS) {
                LongSummaryStatistics resident = visitFor(pgring, churn, length.dividedBy(PARTS), rate);
                churn.awaitRest();
                long budget = Footprint.budgetBytes(pgring, "total") - Footprint.budgetBytes(pgring, "caches");
                Part part = new Part(resident, Footprint.descriptors(pgring), budget / 1024);
                parts.add(part);
                System.out.printf(
                        "%-9s %6.1f %9d %12d %10d %9d %8d%n",
                        engine,
                        length.toSeconds() / 60.0 * parts.size() / PARTS,
                        churn.visits(),
                        part.descriptors,
                        part.budgetKilobytes,
                        resident.getMin(),
                        resident.getMax());
            }
            List<String> grown = growthOf(parts);
            List<String> errors = pgring.log()
                    .lines()
                    .filter(line -> line.contains(" ERROR "))
                    .toList();
            System.out.println(
                    engine + ": " + (grown.isEmpty() ? "flat" : "GREW: " + grown) + ", errors logged: " + errors);
            return grown.isEmpty() && errors.isEmpty();
        }
    }

    private static List<String> growthOf(List<Part> parts) {
        List<String> grown = new ArrayList<>();
        if (rise(parts, Part::descriptors, false) > 0) {
            grown.add("descriptors");
        }
        if (rise(parts, Part::budgetKilobytes, false) > BUDGET_SLACK_KILOBYTES) {
            grown.add("the memory budget");
        }
        if (rise(parts, part -> part.residentMegabytes.getMin(), false) > RESIDENT_SLACK_MEGABYTES
                || rise(parts, part -> part.residentMegabytes.getMax(), true) > RESIDENT_SLACK_MEGABYTES) {
            grown.add("resident memory");
        }
        return grown;
    }

    /** From the earlier stretch's peak, or its floor, to the later one's. */
    private static long rise(List<Part> parts, ToLongFunction<Part> measure, boolean ofPeak) {
        int middle = PARTS - PARTS_COMPARED;
        var earlier = parts.subList(middle - PARTS_COMPARED, middle).stream()
                .mapToLong(measure)
                .summaryStatistics();
        var later = parts.subList(middle, PARTS).stream().mapToLong(measure).summaryStatistics();
        return ofPeak ? later.getMax() - earlier.getMax() : later.getMin() - earlier.getMin();
    }

    /** Returns the resident memory after each visit. */
    private static LongSummaryStatistics visitFor(Pgring pgring, Churn churn, Duration length, int rate) {
        LongSummaryStatistics resident = new LongSummaryStatistics();
        for (long leftNs = length.toNanos(); leftNs > 0; ) {
            long startNs = System.nanoTime();
            churn.visit();
            resident.accept(Footprint.residentMegabytes(pgring));
            LockSupport.parkNanos(startNs + 1_000_000_000 / rate - System.nanoTime());
            leftNs -= Math.min(LONGEST_VISIT_NS, System.nanoTime() - startNs);
        }
        return resident;
    }
}
