package pgring.bench;

import pgring.bench.load.Workload;
import pgring.bench.scenario.Latency;
import picocli.CommandLine.Option;

/** The options that choose what an open loop offers. */
final class Pacing {
    @Option(names = "--rate", paramLabel = "N", converter = Count.class, description = "Transactions a second.")
    private int rate;

    @Option(
            names = "--percent",
            paramLabel = "N",
            converter = Count.class,
            description = "The rate as a share of the baseline's peak (80; in a stall, 40).")
    private int percent;

    @Option(names = "--clients", paramLabel = "N", converter = Count.class, description = "Clients (${DEFAULT-VALUE}).")
    private int clients = 64;

    Latency.Offer offer(Workload workload, int usualPercent) {
        if (rate > 0 && percent > 0) {
            throw new IllegalArgumentException("give --rate or --percent, not both");
        }
        return new Latency.Offer(workload, clients, rate, rate > 0 || percent > 0 ? percent : usualPercent);
    }
}
