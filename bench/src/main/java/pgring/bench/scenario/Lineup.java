package pgring.bench.scenario;

import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.bench.rig.Kind;
import pgring.bench.rig.Target;

/** Finds the targets that rows need. Every variant of pgring starts from the caller's one, and so has its settings. */
public final class Lineup {
    private final List<Target> peers;
    private final Target pgring;
    private final @Nullable Target released;

    public Lineup(List<Target> given, @Nullable Path releasedProgram) {
        peers = given.stream().filter(target -> target.kind().isPeer()).toList();
        List<Target> others =
                given.stream().filter(target -> !target.kind().isPeer()).toList();
        if (others.size() != 1 || others.getFirst().kind() != Kind.IO_URING) {
            throw new IllegalArgumentException(
                    "besides peers, name only one target, of the kind io_uring; the rows add the others");
        }
        pgring = others.getFirst();
        released = releasedProgram == null
                ? null
                : Target.of(Kind.IO_URING, releasedProgram).named(Target.RELEASED);
    }

    /** Fails if a row needs a program that was not named. */
    public List<Target> targetsOf(Collection<Row> rows) {
        return rows.stream()
                .flatMap(row -> row.roles.stream())
                .flatMap(this::targets)
                .distinct()
                .toList();
    }

    Target target(Role role) {
        return targets(role).findFirst().orElseThrow();
    }

    private Stream<Target> targets(Role role) {
        return switch (role) {
            case PGBOUNCER -> required(peers.stream().filter(peer -> peer.kind() == Kind.PGBOUNCER), "--pgbouncer");
            case PEERS -> peers.stream();
            case DIRECT -> Stream.of(Target.of(Kind.DIRECT, null));
            case RELEASED -> required(Stream.ofNullable(released), "--released");
            case ANY_RELEASED -> Stream.ofNullable(released);
            case PGRING -> Stream.of(pgring);
            case NIO -> Stream.of(new Target("nio", Kind.NIO, pgring.binary(), pgring.jvmFlags(), pgring.settings()));
            case UNBATCHED -> Stream.of(pgring.named("batching off").with(Map.of("max_batch_depth", "1")));
            case CACHING -> Stream.of(pgring.named("cache on").withDatabaseSetting("cache_unnamed_statements", "1"));
            case LARGE_CATALOG -> Stream.of(pgring.named("large catalog"));
        };
    }

    private static Stream<Target> required(Stream<Target> found, String option) {
        return Stream.of(found.findFirst()
                .orElseThrow(() -> new IllegalArgumentException("these rows need " + option + " PROGRAM")));
    }
}
