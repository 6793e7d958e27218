package pgring.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The users of an {@code auth_file} and their secrets, as written. There may be hundreds of thousands, and a reload holds two
 * lists at once, so each user is one byte array, which the new list shares with the old if it has not changed.
 */
final class Userlist {
    static final Userlist EMPTY = new Userlist(List.of(), List.of());

    private static final Comparator<byte[]> BY_NAME =
            (one, other) -> Arrays.compare(one, 0, nameLength(one), other, 0, nameLength(other));

    /** Sorted by name. Each is a name, a zero byte and a secret, in UTF-8. */
    private final byte[][] entries;

    private final List<Path> files;
    private final boolean mostlyVerifiers;

    /** Takes entries that are sorted by name. Of those with the same name, the last counts. */
    private Userlist(List<byte[]> sorted, List<Path> files) {
        List<byte[]> distinct = new ArrayList<>(sorted.size());
        for (int i = 0; i < sorted.size(); i++) {
            if (i + 1 == sorted.size() || BY_NAME.compare(sorted.get(i), sorted.get(i + 1)) != 0) {
                distinct.add(sorted.get(i));
            }
        }
        entries = distinct.toArray(byte[][]::new);
        this.files = files;
        long verifiers =
                secrets().filter(text -> text.startsWith("SCRAM-SHA-256$")).count();
        mostlyVerifiers =
                2 * verifiers >= secrets().filter(text -> !text.isEmpty()).count();
    }

    static Userlist load(Settings settings, Userlist previous) {
        String name = settings.get(Keys.AUTH_FILE);
        // Under "any" PgBouncer never opens the file, so working setups name one that is not there.
        if (name.isEmpty() || (settings.get(Keys.AUTH_TYPE) == AuthType.ANY && Files.notExists(Path.of(name)))) {
            return EMPTY;
        }
        List<byte[]> entries = new ArrayList<>();
        new LineReader(Path.of(name), settings.describe(Keys.AUTH_FILE) + ": ")
                .forEach(line -> entries.add(previous.share(entryOf(line))));
        return of(entries.stream(), List.of(Path.of(name).toAbsolutePath()));
    }

    static Userlist parse(List<Line> lines, List<Path> files) {
        return of(lines.stream().map(Userlist::entryOf), files);
    }

    /** Adds a user unless the file lists it. */
    Userlist withDefault(String user, String secret) {
        return of(Stream.concat(Stream.of(entry(user, secret)), Arrays.stream(entries)), files);
    }

    @Nullable
    String secret(String user) {
        int at = Arrays.binarySearch(entries, user.getBytes(UTF_8), BY_NAME);
        // The search would take a name with a NUL or half a surrogate pair for another.
        return at >= 0 && nameOf(entries[at]).equals(user) ? secretOf(entries[at]) : null;
    }

    boolean mostlyVerifiers() {
        return mostlyVerifiers;
    }

    int size() {
        return entries.length;
    }

    Stream<String> names() {
        return Arrays.stream(entries).map(Userlist::nameOf);
    }

    List<Path> files() {
        return files;
    }

    private Stream<String> secrets() {
        return Arrays.stream(entries).map(Userlist::secretOf);
    }

    /** This list's own copy of the entry, if it has an equal one. */
    private byte[] share(byte[] entry) {
        int at = Arrays.binarySearch(entries, entry, BY_NAME);
        return at >= 0 && Arrays.equals(entries[at], entry) ? entries[at] : entry;
    }

    private static Userlist of(Stream<byte[]> entries, List<Path> files) {
        return new Userlist(entries.sorted(BY_NAME).toList(), files);
    }

    private static byte[] entryOf(Line line) {
        return ConfigException.at(line.place(), () -> {
            Text.Quoted user = field(line.text(), 0);
            Text.Quoted secret = field(line.text(), Text.skipSpaces(line.text(), user.end()));
            // In "user" "pa"ss" the secret would silently be cut short.
            if (Text.wordEnd(line.text(), secret.end(), ";#") > secret.end()) {
                throw new ConfigException("unexpected text right after the secret; write a \" inside it as \"\"");
            }
            return entry(user.value(), secret.value());
        });
    }

    private static Text.Quoted field(String text, int start) {
        if (!text.startsWith("\"", start)) {
            throw new ConfigException("expected \"user\" \"secret\", each in straight double quotes");
        }
        return Text.quoted(text, start);
    }

    private static byte[] entry(String user, String secret) {
        return (user + '\0' + secret).getBytes(UTF_8);
    }

    private static String nameOf(byte[] entry) {
        return new String(entry, 0, nameLength(entry), UTF_8);
    }

    private static String secretOf(byte[] entry) {
        int start = nameLength(entry) + 1;
        return new String(entry, start, entry.length - start, UTF_8);
    }

    private static int nameLength(byte[] entry) {
        int length = 0;
        while (length < entry.length && entry[length] != 0) {
            length++;
        }
        return length;
    }
}
