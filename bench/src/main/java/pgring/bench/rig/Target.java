package pgring.bench.rig;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Something to measure, written {@code KIND[:KEY=VALUE,...]}. The keys {@code name}, {@code bin} and {@code jvm} are
 * ours; any other is a setting of the pooler, or with {@code db.} in front, of its database.
 */
public record Target(String name, Kind kind, @Nullable Path binary, String jvmFlags, Map<String, String> settings) {
    /** The name of an earlier pgring, which is measured only to be compared with. */
    public static final String RELEASED = "released";

    private static final String OF_DATABASE = "db.";

    public static Target of(Kind kind, @Nullable Path binary) {
        if (binary == null && kind.isPeer()) {
            throw new IllegalArgumentException("name its program, as in " + kind.label() + ":bin=PATH");
        }
        if (binary != null && !(Files.isRegularFile(binary) && Files.isExecutable(binary))) {
            throw new IllegalArgumentException(binary + " is not a program");
        }
        return new Target(kind.label(), kind, binary == null ? null : binary.toAbsolutePath(), "", Map.of());
    }

    public static Target parse(String text) {
        String[] halves = text.split(":", 2);
        Kind kind = Stream.of(Kind.values())
                .filter(k -> k.label().equals(halves[0]))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("\"%s\" is none of %s"
                        .formatted(
                                halves[0],
                                Stream.of(Kind.values()).map(Kind::label).toList())));
        Map<String, String> keys = halves.length == 1 ? new TreeMap<>() : pairs(halves[1]);
        String name = Objects.requireNonNullElse(keys.remove("name"), kind.label());
        if (!name.matches("[\\w .+-]{1,24}")) {
            throw new IllegalArgumentException("a name is 1 to 24 letters, digits, spaces and any of _.+-");
        }
        if (kind == Kind.DIRECT && !keys.isEmpty()) {
            throw new IllegalArgumentException("direct takes only a name");
        }
        String binary = keys.remove("bin");
        String jvmFlags = keys.remove("jvm");
        if (jvmFlags != null && !kind.isPgring()) {
            throw new IllegalArgumentException("jvm applies only to pgring");
        }
        if (!kind.isPgring()
                && kind != Kind.PGBOUNCER
                && keys.keySet().stream().anyMatch(key -> key.startsWith(OF_DATABASE))) {
            throw new IllegalArgumentException("db.KEY applies only to pgring and PgBouncer");
        }
        Target plain = of(kind, binary == null ? null : Path.of(binary));
        return new Target(name, kind, plain.binary, Objects.requireNonNullElse(jvmFlags, ""), keys);
    }

    private static Map<String, String> pairs(String text) {
        Map<String, String> pairs = new TreeMap<>();
        for (String pair : text.split(",", -1)) {
            if (!pair.matches("(db\\.)?\\w+=.*")) {
                throw new IllegalArgumentException("expected KEY=VALUE, not \"" + pair + "\"");
            }
            String[] halves = pair.split("=", 2);
            pairs.put(halves[0], halves[1]);
        }
        return pairs;
    }

    public Target named(String other) {
        return new Target(other, kind, binary, jvmFlags, settings);
    }

    public Target with(Map<String, String> more) {
        Map<String, String> merged = new TreeMap<>(settings);
        merged.putAll(more);
        return new Target(name, kind, binary, jvmFlags, merged);
    }

    public Target withDatabaseSetting(String key, String value) {
        return with(Map.of(OF_DATABASE + key, value));
    }

    /** Whether its figures are the ones in question, and not those of something to compare with. */
    public boolean isUnderTest() {
        return kind.isPgring() && !name.equals(RELEASED);
    }

    Map<String, String> globalSettings() {
        Map<String, String> global = new TreeMap<>(settings);
        global.keySet().removeIf(key -> key.startsWith(OF_DATABASE));
        return global;
    }

    /** The end of its line under {@code [databases]}. */
    String databaseSettings() {
        return settings.entrySet().stream()
                .filter(entry -> entry.getKey().startsWith(OF_DATABASE))
                .map(entry -> " " + entry.getKey().substring(OF_DATABASE.length()) + "=" + entry.getValue())
                .collect(Collectors.joining());
    }

    /** Its program, which for pgring is this checkout's launcher unless another was named. */
    Path program() {
        return binary != null ? binary : Path.of(System.getProperty("pgring.root", "."), "bin", "pgring");
    }
}
