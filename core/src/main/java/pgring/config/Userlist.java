package pgring.config;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The users of an {@code auth_file} and their secrets, as written. */
final class Userlist {
    static final Userlist EMPTY = new Userlist(Map.of(), List.of());

    private final Map<String, String> secrets;
    private final List<Path> files;
    private final boolean mostlyVerifiers;

    private Userlist(Map<String, String> secrets, List<Path> files) {
        this.secrets = secrets;
        this.files = files;
        long verifiers = secrets.values().stream()
                .filter(text -> text.startsWith("SCRAM-SHA-256$"))
                .count();
        mostlyVerifiers = 2 * verifiers
                >= secrets.values().stream().filter(text -> !text.isEmpty()).count();
    }

    static Userlist load(Settings settings) {
        String name = settings.get(Keys.AUTH_FILE);
        // Under "any" PgBouncer never opens the file, so working setups name one that is not there.
        if (name.isEmpty() || (settings.get(Keys.AUTH_TYPE) == AuthType.ANY && Files.notExists(Path.of(name)))) {
            return EMPTY;
        }
        Reading reading = new Reading();
        List<Line> lines = ConfigException.at(settings.describe(Keys.AUTH_FILE), () -> reading.lines(Path.of(name), 0));
        return parse(lines, reading.files());
    }

    static Userlist parse(List<Line> lines, List<Path> files) {
        Map<String, String> secrets = new HashMap<>();
        Line.each(lines, line -> {
            Text.Quoted user = field(line.text(), 0);
            Text.Quoted secret = field(line.text(), Text.skipSpaces(line.text(), user.end()));
            // In "user" "pa"ss" the secret would silently be cut short.
            if (Text.wordEnd(line.text(), secret.end(), ";#") > secret.end()) {
                throw new ConfigException("unexpected text right after the secret; write a \" inside it as \"\"");
            }
            secrets.put(user.value(), secret.value());
        });
        return new Userlist(secrets, files);
    }

    private static Text.Quoted field(String text, int start) {
        if (!text.startsWith("\"", start)) {
            throw new ConfigException("expected \"user\" \"secret\", each in straight double quotes");
        }
        return Text.quoted(text, start);
    }

    /** Adds a user unless the file lists it. */
    Userlist withDefault(String user, String secret) {
        Map<String, String> all = new HashMap<>(secrets);
        all.putIfAbsent(user, secret);
        return new Userlist(all, files);
    }

    @Nullable
    String secret(String user) {
        return secrets.get(user);
    }

    boolean mostlyVerifiers() {
        return mostlyVerifiers;
    }

    Set<String> names() {
        return Collections.unmodifiableSet(secrets.keySet());
    }

    List<Path> files() {
        return files;
    }
}
