package pgring.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.bench.RunOptions.Pace;
import pgring.bench.load.Login;
import pgring.bench.load.Transport;
import pgring.bench.load.Workload;
import pgring.bench.rig.Kind;
import pgring.bench.rig.Machine;
import pgring.bench.rig.Target;
import pgring.bench.scenario.ColdStart;
import pgring.bench.scenario.Dimension;
import pgring.bench.scenario.Idle;
import pgring.bench.scenario.Latency;
import pgring.bench.scenario.LdapStorm;
import pgring.bench.scenario.Lineup;
import pgring.bench.scenario.Logins;
import pgring.bench.scenario.LongRun;
import pgring.bench.scenario.Offloading;
import pgring.bench.scenario.Overload;
import pgring.bench.scenario.Row;
import pgring.bench.scenario.Scale;
import pgring.bench.scenario.Storm;
import pgring.bench.scenario.Targets;
import pgring.bench.scenario.Throughput;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The commands that measure. Each asks one question. */
@Command(
        name = "bin/bench",
        description = "Measures pgring against direct PostgreSQL and other poolers. See docs/benchmarks.md.",
        subcommands = {CompareCommand.class, ReportCommand.class, PublishCommand.class, MicroCommand.class},
        sortOptions = false,
        scope = CommandLine.ScopeType.INHERIT)
public final class Bench {
    private static final int EXIT_ERROR = 2;
    private static final int USUAL_CLIENTS = 64;
    private static final String CHOICES = "Any of ${COMPLETION-CANDIDATES} (${DEFAULT-VALUE}).";
    private static final String CLIENTS = "Clients (${DEFAULT-VALUE}).";

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = CommandLine.ScopeType.INHERIT,
            description = "Shows this help.")
    boolean help;

    public static void main(String[] arguments) {
        System.exit(commandLine().execute(arguments));
    }

    static CommandLine commandLine() {
        return new CommandLine(new Bench())
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setUsageHelpAutoWidth(true)
                .registerConverter(Target.class, Bench::target)
                .setExecutionExceptionHandler(Bench::explain);
    }

    private static Target target(String text) {
        try {
            return Target.parse(text);
        } catch (IllegalArgumentException e) {
            throw new CommandLine.TypeConversionException(e.getMessage());
        }
    }

    private static int explain(Exception e, CommandLine command, CommandLine.ParseResult parsed) {
        command.getErr().println("bench: " + Objects.requireNonNullElse(e.getMessage(), e.toString()));
        if (!(e instanceof IOException
                || e instanceof IllegalArgumentException
                || e instanceof IllegalStateException)) {
            e.printStackTrace(command.getErr());
        }
        return EXIT_ERROR;
    }

    @Command(name = "quick", description = "Throughput and a login storm, in about two minutes.")
    int quick(@Mixin RunOptions options) throws IOException, InterruptedException {
        return options.run(new Pace(3, 3, 10), options.targets(Kind.DIRECT, Kind.IO_URING, Kind.NIO), session -> {
            Throughput.run(session, "throughput", session.targets(), List.of(Workload.SIMPLE), List.of(USUAL_CLIENTS));
            List<Target> poolers = session.targets().stream()
                    .filter(t -> t.kind() != Kind.DIRECT)
                    .toList();
            if (!poolers.isEmpty()) {
                Storm.run(session, poolers, Login.TRUST, Transport.TCP, List.of(2048));
            }
        });
    }

    @Command(name = "targets", description = "Holds pgring to its targets.")
    int targets(
            @Mixin RunOptions options,
            @Option(
                            names = "--rows",
                            split = ",",
                            paramLabel = "ROW",
                            description = "Any of ${COMPLETION-CANDIDATES} (all; RELEASE only with --released).")
                    Row @Nullable [] rows,
            @Option(
                            names = "--released",
                            paramLabel = "PROGRAM",
                            description = "The launcher of an earlier pgring, for the rows RELEASE and TENANTS.")
                    @Nullable
                    Path released,
            @Option(
                            names = "--clients",
                            split = ",",
                            paramLabel = "N",
                            converter = Count.class,
                            defaultValue = "256,1000",
                            description = "Clients in the row CROWD (${DEFAULT-VALUE}).")
                    List<Integer> clients,
            @Option(
                            names = "--tables",
                            paramLabel = "N",
                            converter = Count.class,
                            defaultValue = "50000",
                            description =
                                    "Tables in the row CATALOG, which adds a fifth as many routines (${DEFAULT-VALUE}).")
                    int tables)
            throws IOException, InterruptedException {
        Set<Row> chosen = new LinkedHashSet<>(List.of(rows == null ? Row.values() : rows));
        if (rows == null && released == null) {
            chosen.remove(Row.RELEASE);
        }
        Lineup lineup = new Lineup(options.targets(Kind.IO_URING), released);
        return options.run(
                Pace.BRISK,
                lineup.targetsOf(chosen),
                session -> new Targets(session, lineup, clients, tables).run(chosen));
    }

    @Command(name = "throughput", description = "What is the peak throughput, and what does it cost?")
    int throughput(@Mixin RunOptions options, @Mixin Workloads load) throws IOException, InterruptedException {
        List<Workload> workloads = load.chosen(options);
        List<Integer> clients = load.clients(List.of(10, 64, 256, 1000));
        return options.run(session -> Throughput.run(session, "throughput", session.targets(), workloads, clients));
    }

    @Command(name = "ab", description = "Is B faster than A? Each is a target, such as io_uring:shards=1.")
    int ab(
            @Mixin RunOptions options,
            @Mixin Workloads load,
            @Parameters(index = "0", paramLabel = "A", description = "The baseline.") Target a,
            @Parameters(index = "1", paramLabel = "B", description = "The contender.") Target b)
            throws IOException, InterruptedException {
        if (!options.targets().isEmpty()) {
            throw new IllegalArgumentException("ab measures only A and B; use throughput for more targets");
        }
        List<Target> pair = a.name().equals(b.name()) ? List.of(a.named("A"), b.named("B")) : List.of(a, b);
        List<Workload> workloads = load.chosen(options);
        List<Integer> clients = load.clients(List.of(USUAL_CLIENTS));
        return options.run(Pace.FULL, pair, session -> Throughput.run(session, "ab", pair, workloads, clients));
    }

    @Command(name = "latency", description = "What is the open-loop latency at a given rate?")
    int latency(
            @Mixin RunOptions options,
            @Mixin Pacing pacing,
            @Option(
                            names = {"-w", "--workload"},
                            paramLabel = "WORKLOAD",
                            description = "One of ${COMPLETION-CANDIDATES} (SIMPLE).")
                    @Nullable
                    Workload workload)
            throws IOException, InterruptedException {
        Latency.Offer offer = pacing.offer(
                Workloads.resolve(workload == null ? List.of() : List.of(workload), options)
                        .getFirst(),
                80);
        return options.run(session -> Latency.run(session, "latency", session.targets(), offer));
    }

    @Command(name = "stall", description = "What do clients see of a two-second lock, closed loop and open loop?")
    int stall(@Mixin RunOptions options, @Mixin Pacing pacing) throws IOException, InterruptedException {
        Latency.Offer offer = pacing.offer(Workload.SIMPLE, 40);
        return options.run(session -> Latency.stall(session, offer));
    }

    @Command(name = "storm", description = "How long do thousands of simultaneous logins take?")
    int storm(
            @Mixin RunOptions options,
            @Option(
                            names = "--login",
                            split = ",",
                            paramLabel = "LOGIN",
                            defaultValue = "TRUST,SCRAM,TLS",
                            description = CHOICES)
                    List<Login> logins,
            @Option(
                            names = "--transport",
                            split = ",",
                            paramLabel = "SOCKET",
                            defaultValue = "TCP",
                            description = CHOICES)
                    List<Transport> transports,
            @Option(
                            names = "--sizes",
                            split = ",",
                            paramLabel = "N",
                            converter = Count.class,
                            defaultValue = "1024,2048,4096,8192,16384",
                            description = "Logins in each storm (${DEFAULT-VALUE}).")
                    List<Integer> sizes)
            throws IOException, InterruptedException {
        if (logins.equals(List.of(Login.TLS)) && transports.contains(Transport.UNIX)) {
            throw new IllegalArgumentException("PostgreSQL's clients use no TLS on a Unix socket");
        }
        Machine.requireDescriptorsFor(Collections.max(sizes));
        return options.run(session -> {
            for (Transport transport : transports) {
                for (Login login : logins) {
                    if (login != Login.TLS || transport == Transport.TCP) {
                        Storm.run(session, session.targets(), login, transport, sizes);
                    }
                }
            }
        });
    }

    @Command(name = "ldap", description = "What does a slow or hung directory do to a storm of LDAP logins?")
    int ldap(
            @Mixin RunOptions options,
            @Option(
                            names = "--logins",
                            paramLabel = "N",
                            converter = Count.class,
                            defaultValue = "5000",
                            description = "Logins in each storm (${DEFAULT-VALUE}).")
                    int logins,
            @Option(
                            names = "--users",
                            paramLabel = "N",
                            converter = Count.class,
                            defaultValue = "50",
                            description = "Users among them (${DEFAULT-VALUE}).")
                    int users)
            throws IOException, InterruptedException {
        Machine.requireDescriptorsFor(logins);
        List<Target> targets = options.targets(Kind.IO_URING, Kind.NIO);
        if (!targets.stream().allMatch(target -> target.kind().isPgring())) {
            throw new IllegalArgumentException("only pgring is set up to ask a directory");
        }
        return options.run(Pace.SHORT, targets, session -> LdapStorm.run(session, logins, users));
    }

    @Command(name = "logins", description = "What CPU does a login cost?")
    int logins(
            @Mixin RunOptions options,
            @Option(
                            names = "--login",
                            split = ",",
                            paramLabel = "LOGIN",
                            defaultValue = "TRUST,SCRAM,TLS",
                            description = CHOICES)
                    List<Login> logins)
            throws IOException, InterruptedException {
        return options.run(session -> Logins.run(session, session.targets(), logins));
    }

    @Command(name = "idle", description = "What memory and CPU do idle clients cost?")
    int idle(
            @Mixin RunOptions options,
            @Option(names = "--login", paramLabel = "LOGIN", defaultValue = "TRUST", description = CHOICES) Login login,
            @Option(
                            names = "--clients",
                            paramLabel = "N",
                            converter = Count.class,
                            defaultValue = "10000",
                            description = CLIENTS)
                    int clients)
            throws IOException, InterruptedException {
        Machine.requireDescriptorsFor(clients);
        return options.run(
                Pace.FULL, poolers(options), session -> Idle.run(session, session.targets(), login, clients));
    }

    @Command(name = "scale", description = "What do ten times the pools, users, clients and so on cost?")
    int scale(
            @Mixin RunOptions options,
            @Option(
                            names = "--dimensions",
                            split = ",",
                            paramLabel = "NAME",
                            description = "Any of ${COMPLETION-CANDIDATES} (all).")
                    Dimension @Nullable [] dimensions,
            @Option(
                            names = "--size",
                            paramLabel = "N",
                            converter = Count.class,
                            description = "The smaller size, in place of each dimension's usual one.")
                    @Nullable
                    Integer size)
            throws IOException, InterruptedException {
        List<Target> targets = options.targets(Kind.IO_URING);
        if (!targets.stream().allMatch(target -> target.kind().isPgring() || target.kind() == Kind.PGBOUNCER)) {
            throw new IllegalArgumentException("scale measures only pgring and PgBouncer");
        }
        Set<Dimension> chosen = new LinkedHashSet<>(List.of(dimensions == null ? Dimension.values() : dimensions));
        options.useSmallTables();
        return options.run(Pace.SHORT, targets, session -> Scale.run(session, chosen, size));
    }

    @Command(name = "overload", description = "What happens at twice the pool's capacity?")
    int overload(@Mixin RunOptions options) throws IOException, InterruptedException {
        return options.run(Pace.FULL, poolers(options), session -> Overload.run(session, session.targets()));
    }

    @Command(name = "replicas", description = "What share of reads does a replica serve under a 10%% write load?")
    int replicas(
            @Mixin RunOptions options,
            @Option(
                            names = "--clients",
                            split = ",",
                            paramLabel = "N",
                            converter = Count.class,
                            defaultValue = "8,64",
                            description = CLIENTS)
                    List<Integer> clients)
            throws IOException, InterruptedException {
        List<Target> targets = options.targets(Kind.IO_URING, Kind.NIO);
        if (!targets.stream().allMatch(target -> target.kind().isPgring())) {
            throw new IllegalArgumentException("only pgring is set up to read from a replica");
        }
        return options.run(Pace.FULL, targets, session -> Offloading.run(session, clients));
    }

    @Command(name = "cold-start", description = "How soon after starting is a pooler useful?")
    int coldStart(
            @Mixin RunOptions options,
            @Option(
                            names = "--clients",
                            paramLabel = "N",
                            converter = Count.class,
                            defaultValue = "64",
                            description = CLIENTS)
                    int clients)
            throws IOException, InterruptedException {
        return options.run(new Pace(5, 3, 1), poolers(options), session -> ColdStart.run(session, clients));
    }

    @Command(name = "long-run", description = "What holds up through checkpoints and autovacuum?")
    int longRun(
            @Mixin RunOptions options,
            @Option(
                            names = "--clients",
                            paramLabel = "N",
                            converter = Count.class,
                            defaultValue = "64",
                            description = CLIENTS)
                    int clients)
            throws IOException, InterruptedException {
        List<Target> targets = options.targets(Kind.DIRECT, Kind.IO_URING, Kind.NIO);
        return options.run(new Pace(3, 120, 30), targets, session -> LongRun.run(session, clients));
    }

    @Command(name = "pooler-bound", description = "What is the peak throughput when the backend does no work?")
    int poolerBound(
            @Mixin RunOptions options,
            @Option(
                            names = "--clients",
                            split = ",",
                            paramLabel = "N",
                            converter = Count.class,
                            defaultValue = "64,256",
                            description = CLIENTS)
                    List<Integer> clients)
            throws IOException, InterruptedException {
        return options.run(session ->
                Throughput.run(session, "pooler-bound", session.targets(), List.of(Workload.TRIVIAL), clients));
    }

    @Command(name = "shards", description = "How does pooler-bound throughput grow with the number of shards?")
    int shards(
            @Mixin RunOptions options,
            @Option(
                            names = "--shards",
                            split = ",",
                            paramLabel = "N",
                            converter = Count.class,
                            description = "Shard counts (powers of two, up to the cores).")
                    @Nullable
                    List<Integer> counts,
            @Option(
                            names = "--clients",
                            paramLabel = "N",
                            converter = Count.class,
                            defaultValue = "256",
                            description = CLIENTS)
                    int clients)
            throws IOException, InterruptedException {
        List<Integer> shardCounts = counts != null
                ? counts
                : Stream.iterate(1, n -> n <= Machine.CORES, n -> 2 * n).toList();
        List<Target> targets = new ArrayList<>();
        for (Target target : options.targets(Kind.IO_URING)) {
            if (target.kind().isPgring()) {
                shardCounts.forEach(
                        n -> targets.add(target.named(target.name() + " x" + n).with(Map.of("shards", n.toString()))));
            } else {
                targets.add(target);
            }
        }
        return options.run(
                Pace.FULL,
                targets,
                session -> Throughput.run(session, "shards", targets, List.of(Workload.TRIVIAL), List.of(clients)));
    }

    private static List<Target> poolers(RunOptions options) {
        List<Target> targets = options.targets(Kind.IO_URING, Kind.NIO);
        if (targets.stream().anyMatch(target -> target.kind() == Kind.DIRECT)) {
            throw new IllegalArgumentException("this command measures poolers, so direct cannot be a target");
        }
        return targets;
    }
}
