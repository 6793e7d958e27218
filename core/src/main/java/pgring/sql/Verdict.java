package pgring.sql;

import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What the scanner found in one text. Immutable. Names are the text's bytes as ISO-8859-1, unquoted, folded and cut to
 * 63 bytes as PostgreSQL does.
 *
 * @param effects bits of {@link Effect}
 * @param subjects a hash of the functions that it calls and the tables that it inserts into, or 0 if there are none
 * @param calls a Bloom filter of those functions, as by {@link Reach#filterOf}
 * @param mayDraw whether one of those may take a value from a sequence
 * @param customSettings dotted names that it may set for the session, in lower case; the server cannot list these
 * @param resets those that no {@link Command} shows
 * @param boundSettings set_config calls whose name or is_local argument is a parameter
 * @param statementUses top-level statements that name a prepared statement, in order; DEALLOCATE ALL names none
 * @param unlistened channels of top-level UNLISTEN statements, in order, with "" for {@code *}
 * @param exclusiveDatabases those that it drops, renames, moves or copies, which fails while others are connected to them
 * @param commands top-level statements that pgring must follow up, in order
 */
public record Verdict(
        long effects,
        long subjects,
        long calls,
        boolean mayDraw,
        List<String> customSettings,
        List<PossibleReset> resets,
        List<BoundSetting> boundSettings,
        List<StatementUse> statementUses,
        List<String> unlistened,
        List<String> exclusiveDatabases,
        List<Command> commands) {

    private static final Command MAY_RESET = new Command.MayReset();

    /** Of a text that does nothing to a session. */
    public static final Verdict NONE = of(0, List.of());

    /**
     * A set_config call that only its Bind can judge. It adds no effect by itself.
     *
     * @param name the literal name, or null if it is a parameter
     * @param nameParameter the name's parameter, from 1, or 0
     * @param localParameter the parameter for is_local, from 1; or {@link #ALWAYS_LOCAL} or {@link #MAYBE_SESSION}
     */
    public record BoundSetting(@Nullable String name, int nameParameter, int localParameter) {
        public static final int ALWAYS_LOCAL = -1;
        public static final int MAYBE_SESSION = 0;
    }

    /**
     * A setting may be reset, for the session unless it is {@link #local}. For a custom one or the role, the server cannot tell that from a SET to the default.
     *
     * @param name in lower case, or {@link Command.Reset#ALL}, {@link #ANY}, one of these as {@link #local} or {@link #unseen}, or {@link #GOES_ON}
     * @param valueParameter the parameter, from 1, that resets it if it is NULL, or 0
     */
    public record PossibleReset(String name, int valueParameter) {
        /** Unlike RESET ALL, it includes the role. */
        public static final String ANY = "*";

        /** Code that cannot be read has run, and nothing shows that it resets anything. */
        public static final String UNSEEN = unseen(ANY);

        /** That code may also set the value again. */
        public static final String UNREADABLE = undone(ANY);

        /** Beside other names: the code may go on after a reset, and use the setting. */
        public static final String GOES_ON = "!";

        private static final String LOCAL = "local ";
        private static final String DOUBTED = "unseen ";
        private static final String UNDONE = DOUBTED + "undone ";

        /** The name of a reset that lasts for the transaction. */
        public static String local(String setting) {
            return LOCAL + setting;
        }

        /** The name of a reset that no statement shows, but that cannot be ruled out. It {@link #covers} nothing. */
        public static String unseen(String setting) {
            return DOUBTED + setting;
        }

        /** The name of an {@link #unseen} reset behind which the same statement may set the value again, so that no check finds it. */
        public static String undone(String setting) {
            return UNDONE + setting;
        }

        public static boolean isUndone(String name) {
            return name.startsWith(UNDONE);
        }

        public static boolean isUnseen(String name) {
            return name.startsWith(DOUBTED);
        }

        /** Whether this is an {@link #unseen} reset of the setting. */
        public static boolean mayCover(String reset, String setting) {
            return isUnseen(reset) && covers(reset.substring((isUndone(reset) ? UNDONE : DOUBTED).length()), setting);
        }

        public static String settingOf(String name) {
            return name.startsWith(LOCAL) ? name.substring(LOCAL.length()) : name;
        }

        /** Whether a reset of this name, which may also be that of a {@link Command.Reset}, is one of the setting. */
        public static boolean covers(String reset, String setting) {
            return switch (reset) {
                case ANY, Command.Reset.DISCARD_ALL -> true;
                case Command.Reset.ALL -> !isIdentity(setting);
                case "session_authorization" -> isIdentity(setting);
                default -> reset.equals(setting);
            };
        }

        public static boolean isIdentity(String setting) {
            return setting.equals("role") || setting.equals("session_authorization");
        }
    }

    /** DEALLOCATE, EXECUTE (also under EXPLAIN and CREATE TABLE AS) or PREPARE of one name. */
    public record StatementUse(Kind kind, String name) {
        /** The statement that uses the name. */
        public enum Kind {
            DEALLOCATE,
            EXECUTE,
            PREPARE
        }
    }

    public static Verdict of(long effects, List<String> customSettings) {
        return new Verdict(
                effects, 0, 0, false, customSettings, List.of(), List.of(), List.of(), List.of(), List.of(), List.of());
    }

    public boolean has(long effect) {
        return (effects & effect) != 0;
    }

    /** Whether it has {@link #resets}, and a statement behind it can look for them. */
    public boolean canBeFollowedUp() {
        return !resets.isEmpty() && commands.contains(MAY_RESET);
    }

    /** Whether it has a top-level DISCARD ALL. */
    public boolean discardsAll() {
        for (int i = 0; i < commands.size(); i++) {
            if (commands.get(i) instanceof Command.Reset reset && reset.name().equals(Command.Reset.DISCARD_ALL)) {
                return true;
            }
        }
        return false;
    }

    /** Whether there are {@link #sureResets}. Allocates nothing. */
    public boolean hasSureResets() {
        for (int i = 0; i < resets.size(); i++) {
            if (resets.get(i).valueParameter() == 0) {
                return true;
            }
        }
        return false;
    }

    /** The names of those {@link #resets} that depend on no parameter. */
    public List<String> sureResets() {
        return resets.stream()
                .filter(reset -> reset.valueParameter() == 0)
                .map(PossibleReset::name)
                .toList();
    }

    /** With these effects too. Allocates nothing if it has them. */
    public Verdict with(long more) {
        return (more & ~effects) == 0 ? this : withEffects(effects | more);
    }

    public Verdict withEffects(long others) {
        return copy(others, customSettings, resets, boundSettings, commands);
    }

    public Verdict withCommands(List<Command> others) {
        return copy(effects, customSettings, resets, boundSettings, others);
    }

    /** With just these names as its resets, whatever the parameters. */
    public Verdict withResets(List<String> names) {
        List<PossibleReset> others =
                names.stream().map(name -> new PossibleReset(name, 0)).toList();
        return copy(effects, customSettings, others, boundSettings, commands);
    }

    /** Adds what another reading of the same text may do to the session. */
    public Verdict orSessionEffectsOf(Verdict other) {
        return copy(
                effects | (other.effects & (Findings.ANYTHING | Effect.UNKNOWN_SQL | Effect.SPLICED)),
                union(customSettings, other.customSettings),
                union(resets, other.resets),
                union(boundSettings, other.boundSettings),
                commands);
    }

    private Verdict copy(
            long effects,
            List<String> customSettings,
            List<PossibleReset> resets,
            List<BoundSetting> boundSettings,
            List<Command> commands) {
        return new Verdict(
                effects,
                subjects,
                calls,
                mayDraw,
                customSettings,
                resets,
                boundSettings,
                statementUses,
                unlistened,
                exclusiveDatabases,
                commands);
    }

    private static <T> List<T> union(List<T> some, List<T> more) {
        return Stream.concat(some.stream(), more.stream()).distinct().toList();
    }
}
