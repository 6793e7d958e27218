package pgring.bench.rig;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import pgring.bench.load.Endpoint;
import pgring.bench.report.Report;
import pgring.testkit.Certificates;
import pgring.testkit.Command;
import pgring.testkit.Io;
import pgring.testkit.Scratch;
import pgring.testkit.Tools;

/** Starts servers and poolers when they are first needed, and keeps them until the run ends. */
public final class Lab implements AutoCloseable {
    private static final int SPARE_CONNECTIONS = 100;

    private final List<Target> targets;
    private final Options options;
    private final Path pgbench = Tools.postgres("pgbench");
    private final Certificates authority = new Certificates();
    private final Certificates.Identity identity = authority.localhost();
    private final Map<Target, Database> databases = new HashMap<>();
    private final Map<Target, TrivialBackend> trivialBackends = new HashMap<>();
    private final List<DelayRelay> relays = new ArrayList<>();
    private final Map<Use, Instance> kept = new HashMap<>();

    /** What all targets have in common. {@code directLimit} is the most clients that PostgreSQL takes directly. */
    public record Options(int scale, int poolSize, int directLimit, boolean profiled) {}

    private record Use(Target target, Setup setup) {}

    public Lab(List<Target> targets, Options options) {
        this.targets = targets;
        this.options = options;
    }

    public Options options() {
        return options;
    }

    public Path pgbench() {
        return pgbench;
    }

    /** Asks the program, which makes pgring's launcher build it now and not in the middle of a round. */
    public String version(Target target) {
        if (target.kind() == Kind.DIRECT) {
            return Report.Contender.NO_POOLER;
        }
        String version = firstLine(Command.run(target.program().toString(), "--version"));
        return target.kind().isPgring() ? version + revision(target.program()) : version;
    }

    private static String revision(Path launcher) {
        String script = "git -C \"${1%/*}\" describe --always --dirty";
        try (Command git = Command.start(List.of("sh", "-c", script, "sh", launcher.toString()))) {
            Command.Result result = git.await();
            return result.status() == 0 ? " at " + firstLine(result.output()) : "";
        }
    }

    /** The versions and sizes of what surrounds the targets. */
    public Map<String, String> describe() {
        Map<String, String> facts = new LinkedHashMap<>();
        facts.put("pgbench", firstLine(Command.run(pgbench.toString(), "--version")));
        facts.put("postgres", database(targets.getFirst()).version() + ", scale " + options.scale + ", fsync off");
        facts.put("pool size", Integer.toString(options.poolSize));
        return facts;
    }

    /** The instance that earlier scenarios have warmed, if there is one. */
    public Instance kept(Target target, Setup setup) throws IOException, InterruptedException {
        Use use = new Use(target, setup);
        Instance instance = kept.get(use);
        if (instance == null) {
            instance = fresh(target, setup);
            kept.put(use, instance);
        }
        return instance;
    }

    /** A new instance, which the caller closes. */
    public Instance fresh(Target target, Setup setup) throws IOException, InterruptedException {
        Backend backend = setup.trivialBackend()
                ? trivialBackends.computeIfAbsent(target, _ -> Io.get(TrivialBackend::new))
                : database(target);
        if (target.kind() == Kind.DIRECT) {
            return Instance.direct(target, backend);
        }
        Endpoint endpoint = new Endpoint(Io.freePort(), Scratch.directory("pooler"));
        int replicaPort =
                setup.replicated() ? database(target).replica().endpoint().port() : 0;
        Configuration configuration =
                new Configuration(target, setup, endpoint, portOf(backend, setup), replicaPort, options.poolSize);
        return Instance.start(configuration, backend, identity, options.profiled);
    }

    private int portOf(Backend backend, Setup setup) throws IOException {
        if (setup.roundTrip().isZero()) {
            return backend.endpoint().port();
        }
        relays.add(new DelayRelay(backend.endpoint().port(), setup.roundTrip()));
        return relays.getLast().port();
    }

    /** Stops an instance, so that its next use gets a new one. */
    public void discard(Instance instance) {
        kept.values().remove(instance);
        instance.close();
    }

    /** Stops every instance that is being kept. */
    public void discardAll() {
        List.copyOf(kept.values()).forEach(this::discard);
    }

    public Database database(Target target) {
        if (databases.isEmpty()) {
            boolean direct = targets.stream().anyMatch(t -> t.kind() == Kind.DIRECT);
            // Each kind of setup keeps a pool of its own.
            int connections = Math.max(4 * options.poolSize, direct ? options.directLimit : 0) + SPARE_CONNECTIONS;
            Database first = Database.create(pgbench, options.scale, connections, authority);
            targets.forEach(t -> databases.put(t, databases.isEmpty() ? first : first.copy()));
            databases.values().forEach(Database::settle);
            // Otherwise the kernel writes all of that out half a minute from now, during someone's round.
            Command.run("sync", "-f", first.endpoint().socketDirectory().toString());
        }
        return requireNonNull(databases.get(target));
    }

    private static String firstLine(String output) {
        return output.lines().findFirst().orElse("").strip();
    }

    @Override
    public void close() {
        kept.values().forEach(Instance::close);
        relays.forEach(DelayRelay::close);
        databases.values().forEach(Database::close);
        trivialBackends.values().forEach(TrivialBackend::close);
    }
}
