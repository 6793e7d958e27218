package pgring.admin.console;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import pgring.admin.console.Command.Verb;
import pgring.admin.view.View;
import pgring.admin.view.Views;
import pgring.control.Scope;
import pgring.wire.SqlState;

/** Reads {@code VERB [argument]}, {@code PAUSE db user} and {@code SET key = value}, with quotes, comments and a final semicolon. */
final class CommandParser {
    static final int MAX_CHARACTERS = 8192;

    private enum Kind {
        WORD,
        STRING,
        STAR,
        EQUALS
    }

    private record Token(Kind kind, String text) {}

    private final String sql;
    private int position;

    private CommandParser(String sql) {
        this.sql = sql;
    }

    static Command parse(String sql) {
        if (sql.length() > MAX_CHARACTERS) {
            throw new ConsoleError(
                    SqlState.LIMIT_EXCEEDED, "a console command may have at most " + MAX_CHARACTERS + " characters");
        }
        return new CommandParser(sql).command();
    }

    private Command command() {
        List<Token> tokens = tokens();
        if (tokens.isEmpty()) {
            return new Command.Empty();
        }
        String verb = word(tokens.getFirst()).toUpperCase(Locale.ROOT);
        if (verb.equals("SET")) {
            return assignment(tokens);
        }
        if (tokens.size() == 3 && (verb.equals("PAUSE") || verb.equals("RESUME"))) {
            String database = tokens.get(1).kind == Kind.STAR ? null : name(tokens.get(1));
            return new Command.ActOnUser(Verb.valueOf(verb), new Scope(database, name(tokens.get(2))));
        }
        if (tokens.size() > 2) {
            throw invalid();
        }
        String argument = tokens.size() == 2 ? name(tokens.getLast()) : "";
        return switch (verb) {
            case "SHOW", "SELECT" -> show(argument.toLowerCase(Locale.ROOT));
            case "BEGIN", "COMMIT", "ROLLBACK" -> {
                requireOneOf(argument, "");
                yield new Command.Transaction(verb);
            }
            case "SUSPEND" -> throw takeoverUnsupported("SUSPEND");
            default -> act(verb, argument);
        };
    }

    private Command show(String name) {
        if (name.equals("help")) {
            return new Command.Help();
        }
        View<?> view = Views.find(name);
        if (view == null) {
            throw name.equals("fds") ? takeoverUnsupported("SHOW FDS") : invalid();
        }
        return new Command.Show(view);
    }

    private Command act(String name, String argument) {
        Verb verb = Arrays.stream(Verb.values())
                .filter(candidate -> candidate.name().equals(name))
                .findAny()
                .orElseThrow(this::invalid);
        if (verb == Verb.RELOAD) {
            requireOneOf(argument, "");
        } else if (verb == Verb.SHUTDOWN) {
            requireOneOf(argument, "", "WAIT_FOR_SERVERS", "WAIT_FOR_CLIENTS");
        }
        return new Command.Act(verb, argument);
    }

    private Command assignment(List<Token> tokens) {
        if (tokens.size() != 4 || tokens.get(3).kind == Kind.EQUALS) {
            throw invalid();
        }
        if (tokens.get(2).kind != Kind.EQUALS) {
            requireOneOf(word(tokens.get(2)), "TO");
        }
        return new Command.Assign(word(tokens.get(1)).toLowerCase(Locale.ROOT), tokens.get(3).text);
    }

    private List<Token> tokens() {
        List<Token> tokens = new ArrayList<>();
        while (skipBlanks() && sql.charAt(position) != ';') {
            tokens.add(token());
        }
        // Past the semicolon, if there is one, there may be no second command.
        position++;
        if (skipBlanks()) {
            throw invalid();
        }
        return tokens;
    }

    private Token token() {
        char first = sql.charAt(position);
        if (first == '"' || first == '\'') {
            return new Token(first == '"' ? Kind.WORD : Kind.STRING, quoted(first));
        }
        if (first == '=' || first == '*') {
            position++;
            return new Token(first == '=' ? Kind.EQUALS : Kind.STAR, String.valueOf(first));
        }
        int start = position;
        while (position < sql.length() && isWordPart(sql.charAt(position)) && !sql.startsWith("--", position)) {
            position++;
        }
        if (position == start) {
            throw invalid();
        }
        return new Token(Kind.WORD, sql.substring(start, position));
    }

    private static boolean isWordPart(char c) {
        return Character.isLetterOrDigit(c) || c == '_' || c == '-' || c == '.';
    }

    private String quoted(char quote) {
        StringBuilder text = new StringBuilder();
        while (true) {
            int end = sql.indexOf(quote, position + 1);
            if (end < 0) {
                throw invalid();
            }
            text.append(sql, position + 1, end);
            position = end + 1;
            if (position == sql.length() || sql.charAt(position) != quote) {
                return text.toString();
            }
            text.append(quote);
        }
    }

    /** Passes spaces and comments, and tells whether anything is left. */
    private boolean skipBlanks() {
        while (position < sql.length()) {
            if (Character.isWhitespace(sql.charAt(position))) {
                position++;
            } else if (sql.startsWith("--", position)) {
                int end = sql.indexOf('\n', position);
                position = end < 0 ? sql.length() : end;
            } else if (sql.startsWith("/*", position)) {
                int end = sql.indexOf("*/", position + 2);
                if (end < 0) {
                    throw invalid();
                }
                position = end + 2;
            } else {
                return true;
            }
        }
        return false;
    }

    private String word(Token token) {
        if (token.kind != Kind.WORD) {
            throw invalid();
        }
        return token.text;
    }

    /** An empty name, as from an unset shell variable, must not turn KILL "$db" into a KILL of everything. */
    private String name(Token token) {
        if (word(token).isEmpty()) {
            throw invalid();
        }
        return token.text;
    }

    private void requireOneOf(String word, String... allowed) {
        if (Arrays.stream(allowed).noneMatch(word::equalsIgnoreCase)) {
            throw invalid();
        }
    }

    private ConsoleError invalid() {
        return ConsoleError.plain("invalid command '" + sql + "', use SHOW HELP;");
    }

    private static ConsoleError takeoverUnsupported(String command) {
        return new ConsoleError(
                SqlState.FEATURE_NOT_SUPPORTED, command + " is not supported: pgring -R takes over without it");
    }
}
