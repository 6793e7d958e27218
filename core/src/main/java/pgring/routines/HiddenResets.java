package pgring.routines;

import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import pgring.sql.Verdict.PossibleReset;
import pgring.sql.Vocabulary;

/**
 * The settings that a database's routines may reset although no statement in them says so: by SQL that they are given, or by a
 * set_config whose value turns out to be NULL. Only a backend that was started with a client's value gives that back in time.
 */
final class HiddenResets {
    /** A string, which is the first group, or a comment. */
    private static final Pattern STRING_OR_COMMENT =
            Pattern.compile("(?s)('[^']*+'?|(\\$(?:[A-Za-z_]\\w*+)?\\$).*?(?:\\2|\\z))|--[^\\n]*+|/\\*.*?(?:\\*/|\\z)");

    /** A string that starts with a word of SQL, and not with a placeholder. */
    private static final String WRITTEN_OUT =
            "[\\s(]*+(?:(?:format|concat)[\\s(]++)?(?:[ef]?\\s*+['\"]++|\\$\\w*+\\$)(?:[\\s(]|\\\\n)*+[a-z]";

    private static final Pattern RUNS_A_VALUE =
            Pattern.compile("(?i)\\b(?:execute|spi_exec(?:_query)?)\\b(?!" + WRITTEN_OUT + ")[\\s(]*+([\\w.$]*+)");

    /** A variable's name, and a second group if its new value is written out. One that only grows does not match. */
    private static final Pattern ASSIGNMENT =
            Pattern.compile("(?i)(?:^|[;\\n]|\\b(?:declare|begin|then|else|loop)\\b)[ \\t]*+(\\w++)\\s*+"
                    + "(?:(?:constant\\s++)?(?:text|varchar)\\s*+)?(?::?=|default\\b)(?![\\s(]*+(?:(?:concat|replace)[\\s(]++)?\\1\\b)((?="
                    + WRITTEN_OUT + "))?");

    /** The scanner cannot tell the statements in another language's strings. */
    private static final Pattern SPELLS_A_RESET = Pattern.compile("(?i)\\breset\\s|(?:\\bto|=)\\s*+default\\b");

    private final Set<String> names = new HashSet<>();

    /** For a routine in SQL or PL/pgSQL. */
    void addThoseOf(String code, Vocabulary scanned) {
        names.addAll(scanned.computedSettings);
        if (scanned.runsStrings
                && runsWhatItIsGiven(STRING_OR_COMMENT.matcher(code).replaceAll(" $1"))) {
            names.add(PossibleReset.ANY);
        }
    }

    void addThoseOf(ForeignRoutine routine) {
        if (routine.isVolatile()
                && !routine.isCompiled()
                && (runsWhatItIsGiven(routine.body())
                        || SPELLS_A_RESET.matcher(routine.body()).find())) {
            names.add(PossibleReset.ANY);
        }
    }

    Set<String> names() {
        return Set.copyOf(names);
    }

    private static boolean runsWhatItIsGiven(String code) {
        Map<String, Boolean> writtenOut = ASSIGNMENT
                .matcher(code)
                .results()
                .collect(Collectors.toMap(
                        found -> found.group(1).toLowerCase(Locale.ROOT),
                        found -> found.group(2) != null,
                        Boolean::logicalAnd));
        return RUNS_A_VALUE
                .matcher(code)
                .results()
                .anyMatch(run -> !writtenOut.getOrDefault(run.group(1).toLowerCase(Locale.ROOT), false));
    }
}
