package pgring.routines;

import java.util.HashSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgring.sql.Effect;
import pgring.sql.Reach;
import pgring.sql.Verdict;

/**
 * A routine in another language than SQL and PL/pgSQL. Its interpreter or library may keep values that not even DISCARD ALL
 * removes. It is judged by its words, those of strings and comments included, which errs towards a pin.
 *
 * @param body for C, the library and the symbol with a space between them
 */
record ForeignRoutine(String language, boolean isVolatile, String body) {
    private static final Pattern WORD = Pattern.compile("[A-Za-z_\\x80-\\xff][\\w\\x80-\\xff]*+");

    private static final Pattern NAMED_SETTING =
            Pattern.compile("(?i)\\b(?:set_config\\s*+\\([\\s'\"\\\\]++|set\\s++(?:session\\s++)?)(\\w++\\.[\\w.]++)");
    private static final Pattern COMPUTED_SETTING = Pattern.compile(
            "(?i)\\bset_config\\s*+\\((?!\\s*+\\\\?'{1,2}[\\w.]++\\\\?')(?![^;\\n]{0,200}?,\\s*+true\\s*+\\))");

    /** A set_config that is not known to set another name may set the seed too, even a local one. */
    private static final Pattern MAY_SEED =
            Pattern.compile("(?i)\\bseed\\b|\\bset_config\\s*+\\((?!\\s*+\\\\?'{1,2}[\\w.]++\\\\?')");

    /** SQL that is more than one string without a variable in it. Perl and Tcl put variables into double quotes. */
    private static final Pattern COMPUTED_SQL = Pattern.compile("""
            (?x) \\bspi_(?:exec|query|prepare|exec_query)\\b (?! \\s*+ \\( \\s*+ %1$s \\s*+ [),] | [\\ \\t]++ %1$s (?!\\s*+\\.) )
            | \\bpl(?:py|v8)\\.(?:execute|prepare|cursor)\\b (?! \\s*+ \\( \\s*+ (?: %2$s \\s*+ [),] | plpy\\.prepare\\b ) )
               (?: \\s*+ \\( \\s*+ (?<plan>\\w++) \\s*+ [),] )?""".formatted(
                    "(?:\"[^\"$@\\[]*+\"|'[^']*+'|\\{[^{}]*+\\})",
                    "(?:\"{3}[^\"]*+\"{3}|'{3}[^']*+'{3}|\"[^\"]*+\"|'[^']*+')"));

    private static final Pattern ASSIGNMENT =
            Pattern.compile("\\b(\\w++)\\s*+\\+?=(?!=)\\s*+(pl(?:py|v8)\\.prepare\\b)?");

    private static final Pattern PYTHON_STATE = Pattern.compile("""
            (?x) \\b(?:[GS]D|global|globals|vars|exec|eval|setattr|seed|environ|__(?!init__|iter__|next__|name__)\\w+__)\\b
            | (?m:^|[;:])[\\ \\t]*+(?!self\\.)\\w++\\.[\\w.]++\\s*+[-+*/|&]?=[^=]""");
    private static final Pattern PYTHON_IMPORT =
            Pattern.compile("\\bfrom\\s++([\\w.]++)\\s++import\\b|\\bimport\\s++([\\w., \\t]++)");

    private static final Pattern PERL_STATE = Pattern.compile(
            "_SHARED|\\b(?:our|state)\\s*+[$@%(]|\\b(?:srand|eval\\s*+[^\\s{])|[$@%]\\{?\\w*+::|[$@%*]\\{\\s*+['\"]");
    private static final Pattern PERL_IMPORT =
            Pattern.compile("(?:^|[;{}\\n])[ \\t]*+(?:use|require)\\s++(\\S[\\w:]*+)");
    private static final Pattern PERL_DECLARATION = Pattern.compile("\\bmy\\s*+(\\([^()]*+\\)|[$@%]\\w++)");
    private static final Pattern PERL_VARIABLE =
            Pattern.compile("(?:\\$#?\\{?|(?<!\\w)@\\{?|%(?=\\w++\\s*+=[^=]))([A-Za-z_]\\w*+)");

    /** A variable is local to its procedure unless one of these reaches outside. */
    private static final Pattern TCL_STATE = Pattern.compile("""
            (?x) \\b(?:GD|global|upvar|uplevel|variable|namespace|proc|rename|eval|interp|package|source|srand)\\b
            | (?<![\\w')\\]}])::\\w""");

    private static final Pattern OTHER_STATE = Pattern.compile("\\bglobalThis\\b|\\bplv8\\.\\w++\\s*+=[^=]");

    /** Any other module may keep what it is given. */
    private static final Set<String> PLAIN_MODULES = Set.of("""
            plpy base64 binascii bisect calendar collections copy csv datetime difflib fractions hashlib heapq hmac html io
            ipaddress itertools json math operator random re secrets statistics string struct textwrap time unicodedata
            urllib.parse uuid zlib
            strict warnings utf8 integer feature constant Carp Encode JSON JSON::PP JSON::XS POSIX List::Util Scalar::Util
            MIME::Base64 Digest::MD5 Digest::SHA Unicode::Normalize""".split("\\s+", -1));

    /** What it may do besides what the names in {@link #words} lead to. */
    Reach.Touch touch(Libraries libraries) {
        Set<String> settings = NAMED_SETTING
                .matcher(body)
                .results()
                .map(found -> found.group(1).toLowerCase(Locale.ROOT))
                .collect(Collectors.toUnmodifiableSet());
        boolean computesSql = computesSql();
        long effects = (keepsState(libraries) ? Effect.BACKEND_STATE : 0)
                | (computesSql ? Effect.DYNAMIC_SQL | Effect.OF_UNKNOWN_SQL : 0)
                | (!isCompiled() && MAY_SEED.matcher(body).find() ? Effect.UNSEEN_BUILT_IN : 0)
                | (settings.isEmpty() ? 0 : Effect.SETTINGS)
                | (COMPUTED_SETTING.matcher(body).find() ? Effect.SETTINGS | Effect.UNNAMED_SETTING : 0);
        boolean doesAnything =
                isVolatile || computesSql || body.toLowerCase(Locale.ROOT).contains("set_config");
        return doesAnything
                ? new Reach.Touch(effects, settings, Set.of(Verdict.PossibleReset.UNREADABLE))
                        .with(Reach.Touch.ANYTHING)
                : new Reach.Touch(effects, settings, Set.of());
    }

    /** Its words as a list for the SQL scanner, which would take its code for statements. As a field, each may be a call. */
    String words() {
        return isCompiled()
                ? ""
                : WORD.matcher(body)
                        .results()
                        .map(MatchResult::group)
                        .flatMap(word -> Stream.of(word, word.toLowerCase(Locale.ROOT)))
                        .distinct()
                        .collect(Collectors.joining("\", t.\"", "SELECT t.\"", "\""));
    }

    boolean isCompiled() {
        return language.equals("c") || language.equals("internal");
    }

    /** A variable that is only ever given a plan has no SQL but that plan's. */
    private boolean computesSql() {
        Map<String, Boolean> plans = ASSIGNMENT
                .matcher(body)
                .results()
                .collect(Collectors.toMap(
                        found -> found.group(1), found -> found.group(2) != null, Boolean::logicalAnd));
        return COMPUTED_SQL.matcher(body).results().anyMatch(found -> !plans.getOrDefault(found.group("plan"), false));
    }

    private boolean keepsState(Libraries libraries) {
        if (isCompiled()) {
            return libraries.mayKeepState(body);
        } else if (language.startsWith("plpython")) {
            return PYTHON_STATE.matcher(body).find() || importsOthers(PYTHON_IMPORT);
        } else if (language.startsWith("plperl")) {
            return PERL_STATE.matcher(body).find() || importsOthers(PERL_IMPORT) || hasGlobalPerlVariable();
        } else if (language.startsWith("pltcl")) {
            return TCL_STATE.matcher(body).find();
        }
        // It cannot be judged, so only its own declaration speaks for it.
        return isVolatile || OTHER_STATE.matcher(body).find();
    }

    private boolean importsOthers(Pattern imports) {
        return imports.matcher(body)
                .results()
                .map(found -> found.group(1) != null ? found.group(1) : found.group(2))
                .flatMap(modules -> Stream.of(modules.split(",", -1)))
                .anyMatch(module -> !PLAIN_MODULES.contains(module.strip().replaceFirst("\\s.*", "")));
    }

    private boolean hasGlobalPerlVariable() {
        Set<String> local = new HashSet<>(Set.of("_", "_TD", "a", "b"));
        PERL_DECLARATION
                .matcher(body)
                .results()
                .forEach(
                        declared -> WORD.matcher(declared.group(1)).results().forEach(name -> local.add(name.group())));
        return PERL_VARIABLE.matcher(body).results().anyMatch(used -> !local.contains(used.group(1)));
    }
}
