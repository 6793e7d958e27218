package pgring.boot;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgring.config.ConfigSource;
import pgring.config.EngineChoice;
import pgring.config.Key;
import pgring.config.Keys;
import picocli.CommandLine.Option;

/** The options that change the configuration, which running and checking share. */
final class ConfigOptions {
    @Option(
            names = "--engine",
            paramLabel = "NAME",
            completionCandidates = EngineNames.class,
            description = "The I/O engine: auto, io_uring or nio. The default, auto, takes io_uring where it works.")
    private @Nullable String engine;

    @Option(names = "--shards", paramLabel = "N", description = "Event-loop threads. The default is one for each core.")
    private @Nullable String shards;

    @Option(
            names = {"-u", "--user"},
            paramLabel = "ACCOUNT",
            description = "Switch to this Unix account before listening.")
    private @Nullable String user;

    @Option(
            names = "--set",
            paramLabel = "KEY=VALUE",
            description = "Override a key of the [pgbouncer] section. May be repeated.")
    private List<String> assignments = new ArrayList<>();

    /** For shell completion. */
    static final class EngineNames implements Iterable<String> {
        @Override
        public Iterator<String> iterator() {
            return Arrays.stream(EngineChoice.values())
                    .map(EngineChoice::keyword)
                    .iterator();
        }
    }

    /** Whether they change anything but the account. */
    boolean changeKeys() {
        return engine != null || shards != null || !assignments.isEmpty();
    }

    ConfigSource source(String fileOrUrl) {
        List<String> all = new ArrayList<>(assignments);
        override(all, Keys.ENGINE, engine);
        override(all, Keys.SHARDS, shards);
        override(all, Keys.USER, user);
        return ConfigSource.of(fileOrUrl, all, System.getenv());
    }

    private static void override(List<String> assignments, Key<?> key, @Nullable String value) {
        if (value != null) {
            assignments.add(key.name() + "=" + value);
        }
    }
}
