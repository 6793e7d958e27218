package pgring.bench.rig;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Something to measure, written {@code KIND[:KEY=VALUE,...]}. The keys {@code name}, {@code bin} and {@code jvm} are
 * ours; any other is a setting of the pooler.
 */
public record Target(String name, Kind kind, @Nullable Path binary, String jvmFlags, Map<String, String> settings) {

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
        Target plain = of(kind, binary == null ? null : Path.of(binary));
        return new Target(name, kind, plain.binary, Objects.requireNonNullElse(jvmFlags, ""), keys);
    }

    private static Map<String, String> pairs(String text) {
        Map<String, String> pairs = new TreeMap<>();
        for (String pair : text.split(",", -1)) {
            if (!pair.matches("\\w+=.*")) {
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

    /** Its program, which for pgring is this checkout's launcher unless another was named. */
    Path program() {
        return binary != null ? binary : Path.of(System.getProperty("pgring.root", "."), "bin", "pgring");
    }
}
