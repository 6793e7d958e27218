package pgring.sql;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the scanner found in one text. Immutable. Names are the text's bytes as ISO-8859-1, unquoted, folded and cut to
 * 63 bytes as PostgreSQL does.
 *
 * @param effects bits of {@link Effect}
 * @param customSettings dotted names that it may set for the session, in lower case; the server cannot list these
 * @param boundSettings set_config calls whose name or is_local argument is a parameter
 * @param statementUses top-level statements that name a prepared statement, in order; DEALLOCATE ALL names none
 * @param unlistened channels of top-level UNLISTEN statements, in order, with "" for {@code *}
 * @param exclusiveDatabases those that it drops, renames, moves or copies, which fails while others are connected to them
 */
public record Verdict(
        int effects,
        List<String> customSettings,
        List<BoundSetting> boundSettings,
        List<StatementUse> statementUses,
        List<String> unlistened,
        List<String> exclusiveDatabases) {

    public Verdict(
            int effects,
            List<String> customSettings,
            List<BoundSetting> boundSettings,
            List<StatementUse> statementUses,
            List<String> unlistened) {
        this(effects, customSettings, boundSettings, statementUses, unlistened, List.of());
    }

    /** Of a text that does nothing to a session. */
    public static final Verdict NONE = new Verdict(0, List.of(), List.of(), List.of(), List.of());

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

    /** DEALLOCATE, EXECUTE (also under EXPLAIN and CREATE TABLE AS) or PREPARE of one name. */
    public record StatementUse(Kind kind, String name) {
        /** The statement that uses the name. */
        public enum Kind {
            DEALLOCATE,
            EXECUTE,
            PREPARE
        }
    }

    public boolean has(int effect) {
        return (effects & effect) != 0;
    }
}
