package pgring.routines;

import java.util.HashSet;
import java.util.Locale;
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
    private static final Pattern COMMENT = Pattern.compile("(?s)--[^\\n]*+|/\\*.*?(?:\\*/|\\z)");

    /** A string that starts with a word of SQL, and not with a placeholder. */
    private static final String WRITTEN_OUT =
            "[\\s(]*+(?:(?:format|concat)[\\s(]++)?(?:[ef]?['\"]++|\\$\\w*+\\$)(?:[\\s(]|\\\\n)*+[a-z]";

    private static final Pattern RUNS_A_VALUE =
            Pattern.compile("(?i)\\b(?:execute|spi_exec(?:_query)?)\\b(?!" + WRITTEN_OUT + ")[\\s(]*+([\\w.$]*+)");

    private static final Pattern STARTS_A_VARIABLE = Pattern.compile(
            "(?i)\\b(\\w++)\\s*+(?:(?:constant\\s++)?(?:text|varchar)\\s*+)?(?::?=|default\\b)" + WRITTEN_OUT);

    /** The scanner cannot tell the statements in another language's strings. */
    private static final Pattern SPELLS_A_RESET = Pattern.compile("(?i)\\breset\\s|(?:\\bto|=)\\s*+default\\b");

    private final Set<String> names = new HashSet<>();

    /** For a routine in SQL or PL/pgSQL. */
    void addThoseOf(String code, Vocabulary scanned) {
        names.addAll(scanned.computedSettings);
        if (scanned.runsStrings && runsWhatItIsGiven(COMMENT.matcher(code).replaceAll(" "))) {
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
        Set<String> writtenOut = STARTS_A_VARIABLE
                .matcher(code)
                .results()
                .map(found -> found.group(1).toLowerCase(Locale.ROOT))
                .collect(Collectors.toSet());
        return RUNS_A_VALUE
                .matcher(code)
                .results()
                .anyMatch(run -> !writtenOut.contains(run.group(1).toLowerCase(Locale.ROOT)));
    }
}
