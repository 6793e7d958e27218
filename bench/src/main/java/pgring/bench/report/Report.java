package pgring.bench.report;

import java.util.List;
import java.util.Map;
import java.util.Optional;

/** All that one run found, exactly as it is stored. */
public record Report(
        int formatVersion,
        String startedAt,
        String command,
        Map<String, String> machine,
        List<Contender> targets,
        List<String> warnings,
        List<Experiment> experiments,
        List<Goal> goals) {

    /** Raised when a field is removed or changes its meaning. Readers ignore fields that they do not know. */
    public static final int FORMAT_VERSION = 1;

    /** A measured target. Only those that are {@code pgring} can fail a comparison. */
    public record Contender(String name, boolean pgring, String version, Map<String, String> settings) {
        /** The version of a direct connection. */
        public static final String NO_POOLER = "no pooler";
    }

    boolean isPgring(String target) {
        return targets.stream().anyMatch(t -> t.pgring() && t.name().equals(target));
    }

    Optional<Experiment> experiment(String id) {
        return experiments.stream().filter(e -> e.id().equals(id)).findFirst();
    }
}
