package pgring.sql;

/** What is known about a setting from its name. Any that is not listed is taken to decide what a text or its plan means. */
public final class SettingNames {
    /** No plan holds a constant that depends on these. A star stands for the rest of a name. */
    private static final String[] LEAVE_PLANS_ALONE = """
            application_name client_min_messages *_timeout work_mem maintenance_work_mem synchronous_commit
            default_transaction_* transaction_* log_* track_* tcp_*""".split("\\s+", -1);

    /** These decide what a name means, or which plan is chosen, but no constant. PostgreSQL itself follows the first four. */
    private static final String[] FOLD_NOTHING = """
            search_path role session_authorization row_security enable_* jit jit_* *_cost max_parallel_* plan_cache_mode
            """.strip().split("\\s+", -1);

    /** RESET ALL is read as the reset of a setting of that name. */
    private static final String[] PATH = {"search_path", "role", "session_authorization", "all"};

    /** Setting it is a call of setseed, even if that is local or rolled back. */
    private static final String[] SEED = {"seed"};

    /** Only a superuser may read these, so a read-back would miss them once the session has taken a role. */
    private static final String[] HIDDEN = {
        "dynamic_library_path", "extension_control_path", "session_preload_libraries"
    };

    private SettingNames() {}

    public static boolean isSeed(CharSequence name) {
        return isAmong(SEED, name);
    }

    /** Whether sessions that differ in this setting must not share a statement and its plan. */
    public static boolean partsPlans(String name) {
        return name.indexOf('.') >= 0 || effectsOf(name, true) != 0;
    }

    /** The same for the plans that routines keep. A custom setting gets into one only through an IMMUTABLE routine. */
    public static boolean partsRoutinePlans(String name) {
        return (effectsOf(name, false) & Effect.OWN_PLANS) != 0;
    }

    /** What a change of the setting, whose name may be in any case, does to plans and to the backend. Allocates nothing. */
    public static long effectsOf(CharSequence name, boolean local) {
        for (int i = 0; i < name.length(); i++) {
            if (name.charAt(i) == '.') {
                return 0;
            }
        }
        if (isAmong(LEAVE_PLANS_ALONE, name)) {
            return 0;
        }
        return (local ? Effect.LOCAL_PARSE_SETTINGS : 0)
                | (isAmong(FOLD_NOTHING, name) ? 0 : Effect.OWN_PLANS)
                | (isAmong(PATH, name) ? Effect.PATH : 0)
                | (!local && isAmong(HIDDEN, name) ? Effect.UNNAMED_SETTING : 0)
                | (isSeed(name) ? Effect.BACKEND_STATE : 0);
    }

    /** All the effects of a change of a setting whose name cannot be seen. */
    public static long effectsOfUnknown(boolean local) {
        return Effect.OWN_PLANS
                | Effect.PATH
                | Effect.UNSEEN_BUILT_IN
                | (local ? Effect.LOCAL_PARSE_SETTINGS : Effect.SETTINGS | Effect.UNNAMED_SETTING);
    }

    private static boolean isAmong(String[] patterns, CharSequence name) {
        for (String pattern : patterns) {
            int from = pattern.startsWith("*") ? 1 : 0;
            int fixed = pattern.length() - (pattern.contains("*") ? 1 : 0);
            int start = from == 1 ? name.length() - fixed : 0;
            boolean matches = fixed < pattern.length() ? name.length() > fixed : name.length() == fixed;
            for (int i = 0; matches && i < fixed; i++) {
                matches = Text.lower(name.charAt(start + i)) == pattern.charAt(from + i);
            }
            if (matches) {
                return true;
            }
        }
        return false;
    }
}
