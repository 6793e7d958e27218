package pgring.sql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Finds the {@link Command}s of a text, from an outline of each statement that could be one. */
final class Commands {
    private static final Pattern RESET =
            Pattern.compile("(?:reset|set(?: session(?! auth)| (local))?) (.*?)(?: to| =)?(?: default| local)?");
    private static final Pattern NAME = Pattern.compile("[\\w$.]+");
    private static final Pattern LIBRARY = Pattern.compile("[\\w$/.-]{1,120}");
    private static final byte[] SET_TEMP_BUFFERS = "temp_buffers".getBytes(ISO_8859_1);

    private final Findings findings;
    private final Text text;

    /** The statement's words with a space between them, and a question mark for any constant. */
    private final Text outline = new Text();

    private Token first = Token.SEMICOLON;
    private Command.Savepoint.@Nullable Kind savepoint;
    private int statements;

    Commands(Findings findings, Text text) {
        this.findings = findings;
        this.text = text;
    }

    void begin() {
        first = Token.SEMICOLON;
        savepoint = null;
        statements = 0;
    }

    /** How many statements have ended, not counting empty ones. */
    int statements() {
        return statements;
    }

    void onStart(Token token) {
        first = token;
        outline.clear();
        findings.hasBlock |= token == Token.DO;
        findings.evaluates |= switch (token) {
            case QUERY, WITH, OPEN, DO, CALL, INSERT, UPDATE, DELETE, COPY -> true;
            default -> text.is("truncate");
        };
        savepoint = findings.findsSavepoints ? savepointKindOf(token) : null;
    }

    private Command.Savepoint.@Nullable Kind savepointKindOf(Token token) {
        if (token == Token.SHOW && !text.is("show")) {
            return text.is("release") ? Command.Savepoint.Kind.RELEASE : Command.Savepoint.Kind.DEFINE;
        }
        if (token == Token.END || (token == Token.COMMIT && text.is("commit"))) {
            return Command.Savepoint.Kind.COMMIT;
        }
        return token == Token.COMMIT ? Command.Savepoint.Kind.ROLLBACK : null;
    }

    void accept(Token token, Token previous) {
        if (savepoint != null) {
            savepoint = token == Token.TO ? Command.Savepoint.Kind.ROLLBACK_TO : savepoint;
            if (token.isWord) {
                // The name is the last word.
                outline.clear();
                outline.add(text);
            }
        } else if (first == Token.LOAD && previous == Token.LOAD) {
            boolean plain =
                    token == Token.STRING && LIBRARY.matcher(text.toString()).matches();
            findings.command(new Command.Load(plain ? text.toString() : ""));
            findings.add(plain ? 0 : Effect.LOAD);
        } else if ((first == Token.SET || first == Token.RESET || first == Token.DISCARD) && token != Token.SEMICOLON) {
            if (outline.length > 0 && token != Token.DOT && previous != Token.DOT) {
                outline.add(' ');
            }
            if (token.isWord) {
                outline.add(text);
            } else {
                outline.add(token == Token.DOT ? '.' : token == Token.EQUALS ? '=' : '?');
            }
            if (first == Token.SET && token.isWord && text.startsWith(SET_TEMP_BUFFERS)) {
                findings.command(new Command.SetTempBuffers());
            }
        }
    }

    /** The statement has ended with this token. */
    void onEnd(Token last) {
        if (savepoint != null) {
            boolean ends = savepoint == Command.Savepoint.Kind.COMMIT || savepoint == Command.Savepoint.Kind.ROLLBACK;
            findings.command(new Command.Savepoint(savepoint, ends ? "" : outline.toString(), statements));
            savepoint = null;
        } else if (first == Token.DEALLOCATE && statements > 0) {
            findings.command(new Command.Deallocate(last == Token.ALL, statements));
        } else if (first == Token.DISCARD && last == Token.ALL) {
            findings.command(new Command.Reset(Command.Reset.DISCARD_ALL, false, statements));
        } else if (first == Token.RESET || (first == Token.SET && (last == Token.DEFAULT || last == Token.LOCAL))) {
            onReset(last);
        }
        statements++;
        first = Token.SEMICOLON;
    }

    private void onReset(Token last) {
        Matcher parts = RESET.matcher(outline.toLowerCase());
        if (!parts.matches()
                || (first == Token.SET && last == Token.LOCAL && !parts.group(2).equals("time zone"))) {
            return;
        }
        String name = switch (parts.group(2)) {
            case "time zone" -> "timezone";
            case "names" -> "client_encoding";
            case "session authorization" -> "session_authorization";
            default -> parts.group(2);
        };
        if (NAME.matcher(name).matches()) {
            findings.command(new Command.Reset(name, parts.group(1) != null, statements));
        }
    }
}
