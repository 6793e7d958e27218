package pgring.sql;

import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The tokens that the scanner tells apart. Where no spelling is given, a word is spelled like its constant. */
enum Token {
    STRING(Kind.SYMBOL),
    PARAMETER(Kind.SYMBOL),
    OPEN(Kind.SYMBOL),
    OPEN_BRACKET(Kind.SYMBOL),
    /** A closing parenthesis or bracket. */
    SHUT(Kind.SYMBOL),
    COMMA(Kind.SYMBOL),
    SEMICOLON(Kind.SYMBOL),
    DOT(Kind.SYMBOL),
    COLON(Kind.SYMBOL),
    EQUALS(Kind.SYMBOL),
    /** Either spelling of a named argument. */
    ARROW(Kind.SYMBOL),
    /** A number, or a character of an operator. */
    OTHER(Kind.SYMBOL),

    NAME(Kind.NAME, ""),
    /** Any other name that starts with pg_: its value may depend on the server that is asked. */
    PG_NAME(Kind.NAME, ""),
    PG_CATALOG(Kind.NAME),
    PG_TEMP(Kind.NAME),
    PG_SETTINGS(Kind.NAME),
    PG_NOTIFY(Kind.NAME),
    /** These run a query that they are given as text. */
    RUNS_QUERY(Kind.NAME, "query_to_xml query_to_xml_and_xmlschema ts_stat"),
    /** One form of it does so too, but as a rule its strings are a user's search words. */
    TS_REWRITE(Kind.NAME),
    /** These leave what {@link Effect#BACKEND_STATE} stands for. */
    BACKEND_STATE(Kind.NAME, """
            setseed pg_backup_start pg_start_backup pg_replication_origin_session_setup pg_create_physical_replication_slot
            pg_create_logical_replication_slot pg_copy_physical_replication_slot pg_copy_logical_replication_slot
            dblink_connect dblink_connect_u
            """),
    /** These run no user's code and leave nothing, but their results may depend on which server is asked, or how. */
    SIMPLE_FUNCTION(Kind.NAME, """
            current_setting random gen_random_uuid version pg_sleep pg_backend_pid pg_is_in_recovery txid_current
            pg_current_xact_id statement_timestamp
            """),
    /** Built-in functions that write and take one argument, so that they can be called as a field of that. */
    WRITING_FUNCTION(
            Kind.NAME,
            "nextval lo_creat lo_create lo_import lo_unlink brin_summarize_new_values gin_clean_pending_list"),
    SET_CONFIG(Kind.NAME),
    SETTING_NAME(Kind.NAME),
    NEW_VALUE(Kind.NAME),
    IS_LOCAL(Kind.NAME),
    SEQUENCE_STATE(Kind.NAME, "currval lastval"),
    ADVISORY_LOCK(
            Kind.NAME, "pg_advisory_lock pg_advisory_lock_shared pg_try_advisory_lock pg_try_advisory_lock_shared"),
    ADVISORY_XACT_LOCK(Kind.NAME, """
            pg_advisory_xact_lock pg_advisory_xact_lock_shared pg_try_advisory_xact_lock pg_try_advisory_xact_lock_shared
            """),
    ADVISORY_UNLOCK(Kind.NAME, "pg_advisory_unlock pg_advisory_unlock_shared pg_advisory_unlock_all"),
    SEQUENCE_POSITION(Kind.NAME, "log_cnt is_called pg_sequences pg_sequence_last_value pg_get_sequence_data"),
    /** A window function, and also a column of every sequence. */
    LAST_VALUE(Kind.FUNCTION),
    PURE_FUNCTION(Kind.FUNCTION, PlainWords.FUNCTIONS),
    /** A cast to one of these keeps the meaning of an argument of set_config. */
    LOSSLESS_TYPE(Kind.FUNCTION, "text varchar bool boolean"),

    SYNTAX(Kind.SYNTAX, PlainWords.SYNTAX),
    ALL(Kind.SYNTAX),
    AS(Kind.SYNTAX),
    CAST(Kind.SYNTAX),
    ELSE(Kind.SYNTAX),
    FOR(Kind.SYNTAX),
    FROM(Kind.SYNTAX),
    ONLY(Kind.SYNTAX),
    QUERY(Kind.SYNTAX, "select values table"),
    THEN(Kind.SYNTAX),
    TIME(Kind.SYNTAX),
    TO(Kind.SYNTAX),

    ATOMIC,
    BEGIN,
    CALL,
    CHARACTERISTICS,
    CLOSE,
    COMMIT(Kind.KEYWORD, "commit rollback abort"),
    CONSTRAINTS,
    COPY,
    CREATE,
    CURSOR,
    DEALLOCATE,
    DEFAULT,
    DELETE,
    DISCARD,
    DO,
    DROP,
    END,
    EXECUTE,
    EXPLAIN,
    EXPLAIN_OPTION(Kind.KEYWORD, "analyze analyse verbose"),
    FETCH,
    GLOBAL,
    HOLD,
    INSERT(Kind.KEYWORD, "insert merge"),
    INTO,
    LANGUAGE,
    LISTEN,
    LOAD,
    LOCAL,
    LOCK,
    LOCK_STRENGTH(Kind.KEYWORD, "share key"),
    LOOP,
    NEEDS_PRIMARY(Kind.KEYWORD, "serializable write"),
    NOTIFY,
    /** Starts a form of SET that has no equals sign and changes how text is parsed. */
    PARSE_SETTING(Kind.KEYWORD, "role authorization names schema xml"),
    PREPARE,
    RAISE,
    RECURSIVE,
    REPLACE(Kind.FUNCTION),
    RESET,
    ROUTINE(Kind.KEYWORD, "function procedure rule"),
    SESSION,
    /** Starts a statement that runs no user's code. */
    SHOW(Kind.KEYWORD, "show savepoint release"),
    SET,
    START,
    TEMP(Kind.KEYWORD, "temp temporary"),
    TRANSACTION,
    TRUE,
    UESCAPE,
    UNLISTEN,
    UPDATE,
    WITH,
    WORK;

    private enum Kind {
        SYMBOL,
        NAME,
        FUNCTION,
        SYNTAX,
        KEYWORD
    }

    /** An identifier or a keyword. */
    final boolean isWord;

    /** Means the same between double quotes. */
    final boolean mayBeQuoted;

    /** A parenthesis after it calls nothing that has a side effect. */
    final boolean isHarmlessBeforeParenthesis;

    /** Lower-case words, separated by white space. */
    final String spellings;

    Token() {
        this(Kind.KEYWORD);
    }

    Token(Kind kind) {
        this(kind, null);
    }

    Token(Kind kind, @Nullable String spellings) {
        isWord = kind != Kind.SYMBOL;
        mayBeQuoted = kind == Kind.NAME || kind == Kind.FUNCTION;
        isHarmlessBeforeParenthesis = kind != Kind.NAME && kind != Kind.KEYWORD;
        this.spellings = spellings != null ? spellings : isWord ? name().toLowerCase(Locale.ROOT) : "";
    }
}
