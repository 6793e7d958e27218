package pgring.state;

import pgring.sql.Effect;

/** The built-in functions that touch a session, as a fast-path call names them. Their OIDs are the same in every version. */
public final class BuiltIns {
    public static final int SET_CONFIG = 2078;

    private static final int CURRVAL = 1575;
    private static final int LASTVAL = 2559;
    private static final int FIRST_ADVISORY = 2880;
    private static final int LAST_ADVISORY = 2892;

    private BuiltIns() {}

    public static boolean asksForLastId(int oid) {
        return oid == CURRVAL || oid == LASTVAL;
    }

    static long effectsOf(int oid) {
        return switch (oid) {
            case SET_CONFIG -> Effect.SETTINGS | Effect.UNNAMED_SETTING | Effect.UNSEEN_BUILT_IN;
            // setseed, a backup, a replication origin, and creating or copying a replication slot
            case 1599, 2172, 6006, 3779, 3786, 4220, 4221, 4222, 4223, 4224 -> Effect.BACKEND_STATE;
            // query_to_xml, ts_stat, ts_rewrite and the like run SQL that is not read here, and may do anything.
            case 2924, 2930, 3685, 3689, 3690 ->
                Effect.BACKEND_STATE | Effect.SETTINGS | Effect.UNNAMED_SETTING | Effect.OPAQUE;
            default -> oid >= FIRST_ADVISORY && oid <= LAST_ADVISORY ? Effect.ADVISORY_LOCK | Effect.RELEASE : 0;
        };
    }
}
