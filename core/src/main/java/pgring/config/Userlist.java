package pgring.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The users of an {@code auth_file} and their secrets, as written. There may be hundreds of thousands, and a reload holds two
 * lists at once, so each user is one byte array, which the new list shares with the old if it has not changed.
 */
final class Userlist {
    static final Userlist EMPTY = new Userlist(List.of(), List.of());

    private static final String VERIFIER = "SCRAM-SHA-256$";

    /** A bare third field stays ignored, since old files have anything there. */
    private static final Pattern ALSO = Pattern.compile("\\s+also\\s+(?=\")", Pattern.CASE_INSENSITIVE);

    private static final Comparator<byte[]> BY_NAME =
            (one, other) -> Arrays.compare(one, 0, nameLength(one), other, 0, nameLength(other));

    /** Sorted by name. Each is a name, then one or two secrets, with zero bytes between, in UTF-8. */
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
        long verifiers = secrets().filter(text -> text.startsWith(VERIFIER)).count();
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

    List<String> secrets(String user) {
        int at = Arrays.binarySearch(entries, user.getBytes(UTF_8), BY_NAME);
        // The search would take a name with a NUL or half a surrogate pair for another.
        return at >= 0 && nameOf(entries[at]).equals(user)
                ? List.of(secretOf(entries[at]).split("\0", 2))
                : List.of();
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
            Text.Quoted secret = secret(line.text(), Text.skipSpaces(line.text(), user.end()));
            Matcher also =
                    ALSO.matcher(line.text()).region(secret.end(), line.text().length());
            return entry(
                    user.value(),
                    also.lookingAt()
                            ? pair(
                                    secret.value(),
                                    secret(line.text(), also.end()).value())
                            : secret.value());
        });
    }

    private static Text.Quoted secret(String text, int start) {
        Text.Quoted secret = field(text, start);
        // In "user" "pa"ss" the secret would silently be cut short.
        if (Text.wordEnd(text, secret.end(), ";#") > secret.end()) {
            throw new ConfigException("unexpected text right after the secret; write a \" inside it as \"\"");
        }
        return secret;
    }

    /** A client is sent one challenge before it shows which password it has, so both secrets must fit that one. */
    private static String pair(String first, String second) {
        if (first.isEmpty() || second.isEmpty()) {
            throw new ConfigException("neither of two secrets may be empty");
        }
        if (challenge(first).isEmpty()
                || challenge(second).isEmpty()
                || challenge(first).equals(challenge(second))) {
            return first + '\0' + second;
        }
        throw new ConfigException("no one challenge fits both secrets; write one of them as a password,"
                + " or make both verifiers with the same salt and iteration count");
    }

    /** What a secret needs of the challenge, which for a password is nothing. */
    private static String challenge(String secret) {
        if (secret.startsWith(VERIFIER)) {
            return secret.substring(0, secret.lastIndexOf('$'));
        }
        return secret.matches("md5[0-9a-f]{32}") ? "md5" : "";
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
