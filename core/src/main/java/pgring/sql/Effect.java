package pgring.sql;

/** The bits of {@link Verdict#effects}. Each means "may": the server has the last word. */
public final class Effect {
    /** Changes a setting for the session: SET, RESET, DISCARD ALL, a non-local set_config, UPDATE pg_settings. */
    public static final int SETTINGS = 1;

    /** Changes, for the transaction only, a setting that affects parsing or one whose name is not known. */
    public static final int LOCAL_PARSE_SETTINGS = 1 << 1;

    /** Changes a setting for the session, under a name that is computed and so cannot be read back. */
    public static final int UNNAMED_SETTING = 1 << 2;

    /** Creates a temporary object. */
    public static final int TEMP_OBJECT = 1 << 3;

    /** Takes a session-level advisory lock. */
    public static final int ADVISORY_LOCK = 1 << 4;

    /** Declares a cursor WITH HOLD. */
    public static final int HELD_CURSOR = 1 << 5;

    /** Runs SQL PREPARE (not PREPARE TRANSACTION). */
    public static final int SQL_PREPARE = 1 << 6;

    /** Runs LISTEN, or an UNLISTEN in code, of which only the server can tell whether it ran. */
    public static final int LISTEN = 1 << 7;

    /** Runs a LOAD that cannot be repeated on another server. Nothing undoes it. */
    public static final int LOAD = 1 << 8;

    /** Gives up something that pins: DROP, DISCARD, CLOSE, DEALLOCATE, UNLISTEN, an advisory unlock. */
    public static final int RELEASE = 1 << 9;

    /** Runs code that the scanner cannot fully see: DO, CALL, dynamic SQL, or a routine in another language. */
    public static final int OPAQUE = 1 << 10;

    /** Runs NOTIFY or pg_notify. */
    public static final int NOTIFY = 1 << 11;

    /** Reads currval or lastval. */
    public static final int SEQUENCE_STATE = 1 << 12;

    /** Has a statement other than LISTEN and UNLISTEN. */
    public static final int NOT_ONLY_LISTEN = 1 << 13;

    /** Has a statement that cannot be shown to be a plain read, or the start or end of a read-only transaction. */
    public static final int NOT_PLAIN_READ = 1 << 14;

    /** Starts with a comment that says {@code pgring: primary}. */
    public static final int HINT_PRIMARY = 1 << 15;

    /** Starts with a comment that says {@code pgring: replica}. */
    public static final int HINT_REPLICA = 1 << 16;

    /** Starts with a comment that says {@code pgring: stale-ok}. */
    public static final int HINT_STALE_OK = 1 << 17;

    /** Is only BEGIN or START TRANSACTION ... READ ONLY (not SERIALIZABLE), perhaps followed by plain reads. */
    public static final int BEGIN_READ_ONLY = 1 << 18;

    /** Has a top-level DEALLOCATE or DISCARD ALL, which act on the client's prepared statements. */
    public static final int DEALLOCATE = 1 << 19;

    /** Runs CREATE or SELECT INTO, which makes a temporary object if search_path starts with pg_temp. */
    public static final int CREATE = 1 << 20;

    /** Runs FETCH or EXECUTE, whose columns are those of whatever has the name at the time. */
    public static final int BORROWED_COLUMNS = 1 << 21;

    /** Runs COPY. */
    public static final int COPY = 1 << 22;

    /** Takes a lock that ends with the transaction: LOCK, or a transaction-level advisory lock. */
    public static final int TRANSACTION_LOCK = 1 << 23;

    /** Reads how far a sequence has got. A standby sees a later value, since sequences are logged in advance. */
    public static final int SEQUENCE_POSITION = 1 << 24;

    /** Changes what a login finds: a role, a database, a privilege, a default or the server's configuration. */
    public static final int LOGINS = 1 << 25;

    /** Leaves a transaction block open: it has a BEGIN or START TRANSACTION that no plain COMMIT or ROLLBACK follows. */
    public static final int OPENS_TRANSACTION = 1 << 26;

    /** Has a COMMIT, END, ROLLBACK or ABORT, other than ROLLBACK TO. */
    public static final int ENDS_TRANSACTION = 1 << 27;

    /** Is one such statement and nothing else, without AND CHAIN. */
    public static final int ONLY_ENDS_TRANSACTION = 1 << 28;

    /** May make or change a routine, trigger, view or the like: ALTER, or a CREATE of anything but a temporary relation. */
    public static final int DEFINES = 1 << 29;

    /** Writes, or calls a function that is not one of PostgreSQL's simple ones, so that it may run a user's code. */
    public static final int RUNS_ROUTINE = 1 << 30;

    /** Makes what neither a reset removes nor another server can be given: a backup, a seed, an interpreter's variable. */
    public static final int BACKEND_STATE = 1 << 31;

    private Effect() {}
}
