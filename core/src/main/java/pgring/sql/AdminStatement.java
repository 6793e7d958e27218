package pgring.sql;

import java.util.List;

/** Recognises the statements that change who may log in and with which defaults, or that need a database to themselves. */
final class AdminStatement {
    private static final List<String> ROLE_WORDS = List.of("role", "user", "group", "owned");
    private static final List<String> LOGIN_CATALOGS = List.of("pg_authid", "pg_database", "pg_db_role_setting");

    private enum State {
        NONE,
        ALTER,
        CREATE,
        DROP,
        UPDATE,
        DROPPED_NAME,
        ALTERED_NAME,
        ALTER_ACTION,
        CREATED_NAME,
        CREATE_OPTIONS,
        TEMPLATE
    }

    private final Findings findings;
    private final Text text;
    private State state = State.NONE;

    /** The database that the statement may turn out to need. */
    private String database = "";

    AdminStatement(Findings findings, Text text) {
        this.findings = findings;
        this.text = text;
    }

    /** Takes a statement's first token. */
    void begin(Token token) {
        database = "";
        state = switch (token) {
            case CREATE -> State.CREATE;
            case DROP -> State.DROP;
            case UPDATE -> State.UPDATE;
            case NAME -> {
                if (text.is("grant") || text.is("revoke") || text.is("reassign")) {
                    findings.add(Effect.LOGINS);
                }
                yield text.is("alter") ? State.ALTER : State.NONE;
            }
            default -> State.NONE;
        };
    }

    /** Takes each further token. */
    void accept(Token token) {
        if (token == Token.PG_NAME && (text.is("pg_reload_conf") || text.is("pg_promote"))) {
            findings.add(Effect.LOGINS);
        }
        if (state != State.NONE) {
            state = next(token);
        }
    }

    boolean needsStringValue() {
        return state == State.TEMPLATE;
    }

    private State next(Token token) {
        return switch (state) {
            case ALTER -> objectKind(token, State.ALTERED_NAME);
            case CREATE -> objectKind(token, State.CREATED_NAME);
            case DROP -> objectKind(token, State.DROPPED_NAME);
            case UPDATE -> updatedTable(token);
            case DROPPED_NAME -> droppedName(token);
            case ALTERED_NAME -> remember(token, State.ALTER_ACTION);
            case ALTER_ACTION -> alterAction(token);
            case CREATED_NAME -> {
                database = "template1";
                yield State.CREATE_OPTIONS;
            }
            case CREATE_OPTIONS -> isWord(token, "template") ? State.TEMPLATE : vacateAtEnd(token);
            case TEMPLATE ->
                token == Token.EQUALS
                        ? State.TEMPLATE
                        : isWord(token, "default") ? State.CREATE_OPTIONS : remember(token, State.CREATE_OPTIONS);
            case NONE -> State.NONE;
        };
    }

    private State objectKind(Token token, State ifDatabase) {
        boolean isDatabase = isWord(token, "database");
        if (isDatabase || (token.isWord && isAnyOf(ROLE_WORDS))) {
            findings.add(Effect.LOGINS);
        }
        return isDatabase ? ifDatabase : State.NONE;
    }

    /** Scripts lock a database with {@code UPDATE pg_database SET datallowconn = false}. */
    private State updatedTable(Token token) {
        if (token == Token.PG_NAME && isAnyOf(LOGIN_CATALOGS)) {
            findings.add(Effect.LOGINS);
        }
        return token == Token.ONLY || token == Token.PG_CATALOG || token == Token.DOT ? State.UPDATE : State.NONE;
    }

    /** The name is the last word before the options, so IF EXISTS needs no case of its own. */
    private State droppedName(Token token) {
        return token.isWord && token != Token.WITH ? remember(token, State.DROPPED_NAME) : vacate();
    }

    private State alterAction(Token token) {
        if (token == Token.SET || token == Token.WITH) {
            return State.ALTER_ACTION;
        }
        return isWord(token, "rename") || isWord(token, "tablespace") ? vacate() : State.NONE;
    }

    private State vacateAtEnd(Token token) {
        return token == Token.SEMICOLON ? vacate() : state;
    }

    private State remember(Token token, State next) {
        if (!token.isWord && token != Token.STRING) {
            return State.NONE;
        }
        database = text.toString();
        return next;
    }

    private State vacate() {
        if (!database.isEmpty()) {
            findings.needsAlone(database);
        }
        return State.NONE;
    }

    private boolean isWord(Token token, String word) {
        return token.isWord && text.is(word);
    }

    private boolean isAnyOf(List<String> words) {
        for (int i = 0; i < words.size(); i++) {
            if (text.is(words.get(i))) {
                return true;
            }
        }
        return false;
    }
}
