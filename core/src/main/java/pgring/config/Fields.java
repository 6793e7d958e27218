package pgring.config;

import java.util.ArrayList;
import java.util.List;

/** A cursor over the fields of an hba or ident line. A field is one token, or several joined by commas. */
final class Fields {
    /** Quoting takes the special meaning from a word such as {@code all}. */
    record Token(String text, boolean quoted) {
        boolean is(String keyword) {
            return !quoted && text.equals(keyword);
        }

        boolean startsWith(String mark) {
            return !quoted && text.startsWith(mark);
        }
    }

    private final String line;
    private int at;

    Fields(String line) {
        this.line = line;
    }

    boolean hasNext() {
        at = Text.skipSpaces(line, at);
        return at < line.length() && line.charAt(at) != '#';
    }

    Token next(String what) {
        if (!hasNext() || line.charAt(at) == ',') {
            throw new ConfigException("expected " + what);
        }
        boolean quoted = line.charAt(at) == '"';
        StringBuilder text = new StringBuilder();
        while (true) {
            int end = Text.wordEnd(line, at, ",#\"");
            text.append(line, at, end);
            at = end;
            if (!line.startsWith("\"", at)) {
                return new Token(text.toString(), quoted);
            }
            Text.Quoted part = Text.quoted(line, at);
            text.append(part.value());
            at = part.end();
        }
    }

    List<Token> nextList(String what) {
        List<Token> tokens = new ArrayList<>();
        do {
            tokens.add(next(what));
        } while (skipComma());
        return tokens;
    }

    boolean skipComma() {
        boolean found = hasNext() && line.charAt(at) == ',';
        if (found) {
            at++;
        }
        return found;
    }
}
