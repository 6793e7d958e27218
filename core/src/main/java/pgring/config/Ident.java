package pgring.config;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;
import org.jspecify.annotations.Nullable;

/** The maps of an ident file: which proven names, such as Unix accounts, may log in as which users. Immutable. */
public final class Ident {
    static final Ident EMPTY = new Ident();

    private static final String FIRST_GROUP = "\\1";

    /** Bounds the time and stack that a regular expression takes on a shard. */
    private static final int MAX_MATCHED_CHARS = 256;

    /** A null {@code user} stands for all of them. */
    private record Mapping(String systemName, @Nullable String user) {}

    /** The same for a regular expression, whose first group the user may refer to. */
    private record Rewrite(Pattern systemName, @Nullable String user) {
        boolean permits(String provenName, String wanted) {
            Matcher match = systemName.matcher(provenName);
            if (!match.find()) {
                return false;
            }
            if (user == null || !user.contains(FIRST_GROUP)) {
                return user == null || user.equals(wanted);
            }
            return match.group(1) != null
                    && user.replace(FIRST_GROUP, match.group(1)).equals(wanted);
        }
    }

    private final Map<String, Set<Mapping>> mappings = new HashMap<>();
    private final Map<String, List<Rewrite>> rewrites = new HashMap<>();

    private Ident() {}

    static Ident parse(List<Line> lines) {
        Ident ident = new Ident();
        Line.each(lines, line -> ident.add(new Fields(line.text())));
        return ident;
    }

    boolean hasMap(String map) {
        return mappings.containsKey(map) || rewrites.containsKey(map);
    }

    public boolean permits(String map, String systemName, String user) {
        Set<Mapping> exact = mappings.getOrDefault(map, Set.of());
        if (exact.contains(new Mapping(systemName, user)) || exact.contains(new Mapping(systemName, null))) {
            return true;
        }
        // In Java, unlike PostgreSQL, $ also matches before a final line break.
        return systemName.length() <= MAX_MATCHED_CHARS
                && systemName.indexOf('\n') < 0
                && rewrites.getOrDefault(map, List.of()).stream().anyMatch(line -> line.permits(systemName, user));
    }

    private void add(Fields fields) {
        String map = fields.next("a map name").text();
        Fields.Token systemName = fields.next("a system user name after the map name");
        Fields.Token userField = fields.next("a database user name after the system user name");
        if (fields.hasNext()) {
            throw new ConfigException("expected only a map name, a system user and a database user");
        }
        if (userField.startsWith("/") || userField.startsWith("+") || userField.startsWith("@")) {
            throw new ConfigException(
                    "the database user cannot be a regular expression, +group or @file; quote a name that starts with /, + or @");
        }
        String user = userField.is("all") ? null : userField.text();
        if (systemName.startsWith("/")) {
            Pattern pattern = pattern(systemName.text().substring(1));
            if (user != null
                    && user.contains(FIRST_GROUP)
                    && pattern.matcher("").groupCount() == 0) {
                throw new ConfigException("\\1 needs a group in the regular expression");
            }
            rewrites.computeIfAbsent(map, _ -> new ArrayList<>()).add(new Rewrite(pattern, user));
        } else {
            mappings.computeIfAbsent(map, _ -> new HashSet<>()).add(new Mapping(systemName.text(), user));
        }
    }

    private static Pattern pattern(String text) {
        // Java would read [[:alpha:]] as a list of those letters.
        if (text.contains("[:")) {
            throw new ConfigException("write a class such as [[:alpha:]] as \\p{Alpha}");
        }
        try {
            return Pattern.compile(text, Pattern.UNIX_LINES);
        } catch (PatternSyntaxException e) {
            throw new ConfigException("invalid regular expression: " + e.getDescription());
        }
    }
}
