package pgring.sql;

import pgring.dynamic.Splices;

/** The bits of {@link Verdict#effects}. Each means "may": the server has the last word. */
public final class Effect {
    /** Changes a setting for the session: SET, RESET, DISCARD ALL, a non-local set_config, UPDATE pg_settings. */
    public static final long SETTINGS = 1;

    /** Changes, for the transaction only, a setting that may affect parsing or planning, or one whose name is not known. */
    public static final long LOCAL_PARSE_SETTINGS = 1L << 1;

    /** Changes a setting for the session, under a name that is computed and so cannot be read back. */
    public static final long UNNAMED_SETTING = 1L << 2;

    /** Creates a temporary object. */
    public static final long TEMP_OBJECT = 1L << 3;

    /** Takes a session-level advisory lock. */
    public static final long ADVISORY_LOCK = 1L << 4;

    /** Declares a cursor WITH HOLD. */
    public static final long HELD_CURSOR = 1L << 5;

    /** Runs SQL PREPARE (not PREPARE TRANSACTION). */
    public static final long SQL_PREPARE = 1L << 6;

    /** Runs LISTEN, or an UNLISTEN in code, of which only the server can tell whether it ran. */
    public static final long LISTEN = 1L << 7;

    /** Runs a LOAD that cannot be repeated on another server. Nothing undoes it. */
    public static final long LOAD = 1L << 8;

    /** Gives up something that pins: DROP, DISCARD, CLOSE, DEALLOCATE, UNLISTEN, an advisory unlock. */
    public static final long RELEASE = 1L << 9;

    /** Runs code that the scanner cannot fully see: DO, CALL, dynamic SQL, or a routine in another language. */
    public static final long OPAQUE = 1L << 10;

    /** Runs NOTIFY or pg_notify. */
    public static final long NOTIFY = 1L << 11;

    /** Reads currval or lastval. */
    public static final long SEQUENCE_STATE = 1L << 12;

    /** Has a statement other than LISTEN and UNLISTEN. */
    public static final long NOT_ONLY_LISTEN = 1L << 13;

    /** Has a statement that cannot be shown to be a plain read, or the start or end of a read-only transaction. */
    public static final long NOT_PLAIN_READ = 1L << 14;

    /** Starts with a comment that says {@code pgring: primary}. */
    public static final long HINT_PRIMARY = 1L << 15;

    /** Starts with a comment that says {@code pgring: replica}. */
    public static final long HINT_REPLICA = 1L << 16;

    /** Starts with a comment that says {@code pgring: stale-ok}. */
    public static final long HINT_STALE_OK = 1L << 17;

    /** Is only BEGIN or START TRANSACTION ... READ ONLY (not SERIALIZABLE), perhaps followed by plain reads. */
    public static final long BEGIN_READ_ONLY = 1L << 18;

    /** Has a top-level DEALLOCATE or DISCARD ALL, which act on the client's prepared statements. */
    public static final long DEALLOCATE = 1L << 19;

    /** Runs CREATE or SELECT INTO, which makes a temporary object if search_path starts with pg_temp. */
    public static final long CREATE = 1L << 20;

    /** Runs FETCH or EXECUTE, whose columns are those of whatever has the name at the time. */
    public static final long BORROWED_COLUMNS = 1L << 21;

    /** Has a top-level COPY, which may exchange data with the client. */
    public static final long COPY = 1L << 22;

    /** Takes a lock that ends with the transaction: LOCK, or a transaction-level advisory lock. */
    public static final long TRANSACTION_LOCK = 1L << 23;

    /** Reads how far a sequence has got. A standby sees a later value, since sequences are logged in advance. */
    public static final long SEQUENCE_POSITION = 1L << 24;

    /** Changes what a login finds: a role, a database, a privilege, a default or the server's configuration. */
    public static final long LOGINS = 1L << 25;

    /** Leaves a transaction block open: it has a BEGIN or START TRANSACTION that no plain COMMIT or ROLLBACK follows. */
    public static final long OPENS_TRANSACTION = 1L << 26;

    /** Has a COMMIT, END, ROLLBACK or ABORT, other than ROLLBACK TO. */
    public static final long ENDS_TRANSACTION = 1L << 27;

    /** Is one such statement and nothing else, without AND CHAIN. */
    public static final long ONLY_ENDS_TRANSACTION = 1L << 28;

    /** May make or change a routine, trigger, view or the like: ALTER, or a CREATE of anything but a temporary relation. */
    public static final long DEFINES = 1L << 29;

    /** Writes, or calls a function that is not one of PostgreSQL's simple ones, so that it may run a user's code. */
    public static final long RUNS_ROUTINE = 1L << 30;

    /** Makes what neither a reset removes nor another server can be given: a backup, a seed, an interpreter's variable. */
    public static final long BACKEND_STATE = 1L << 31;

    /**
     * A plan that is made with it, or after it, may hold what only this client has set: it changes a setting that constants depend
     * on, or calls an IMMUTABLE routine that reads one.
     */
    public static final long OWN_PLANS = 1L << 32;

    /** Changes search_path or the role, and so what a bare name means. */
    public static final long PATH = 1L << 33;

    /** Runs a routine whose variables get other types under another search_path, and keep them while the backend lives. */
    public static final long OWN_TYPES = 1L << 34;

    /** Runs SQL with a part that the scanner never sees. It counts as a call of every routine, and pins. */
    public static final long UNKNOWN_SQL = 1L << 35;

    /** Defines a routine or a rule, whose calls do not run now. */
    public static final long DEFINES_ROUTINE = 1L << 36;

    /** May call a built-in function, or set {@code seed}, by a name that is put together. */
    public static final long UNSEEN_BUILT_IN = 1L << 37;

    /** May set the role to none for the session. Afterwards that looks like a reset, on a backend that was started without a role. */
    public static final long CLEARS_ROLE = 1L << 38;

    /** Runs dynamic SQL, which may name any relation. */
    public static final long DYNAMIC_SQL = 1L << 39;

    /** The parameters whose text becomes a part of dynamic SQL: a routine's arguments, or the values of a Bind. */
    public static final long SPLICED = Splices.ALL;

    /** All that {@link #UNKNOWN_SQL} brings with it. */
    public static final long OF_UNKNOWN_SQL = UNKNOWN_SQL | BACKEND_STATE | SettingNames.effectsOfUnknown(false);

    private Effect() {}
}
