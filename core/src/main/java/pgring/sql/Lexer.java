package pgring.sql;

import org.agrona.DirectBuffer;

/** Cuts bytes into tokens as PostgreSQL's scanner does, and hands them to {@link Statements}. */
final class Lexer {
    /** Marks the second byte of a character, so that it never equals an ASCII one. */
    static final int TRAIL_BYTE = 0x100;

    /** A byte of a word in lower case, or 0 if it cannot be in a word. */
    private static final byte[] FOLDED = new byte[2 * TRAIL_BYTE];

    static final int MAX_PARAMETER = 65_535;

    static {
        for (int b = 0; b < FOLDED.length; b++) {
            int lower = Text.lower(b);
            if (b >= 0x80 || b == '_' || b == '$' || isDigit(b) || (lower >= 'a' && lower <= 'z')) {
                FOLDED[b] = (byte) lower;
            }
        }
    }

    private enum State {
        CODE,
        WORD,
        NUMBER,
        PARAMETER,
        /** After u&amp;, which may start a string or an identifier with Unicode escapes. */
        AMPERSAND,
        QUOTED,
        QUOTED_QUOTE,
        DOLLAR,
        STRING,
        /** After a character whose meaning depends on the next. */
        PAIR,
        LINE_COMMENT,
        BLOCK_COMMENT
    }

    private final Findings findings;
    private final Text text = new Text();
    private final Statements statements;
    private final Strings strings;
    private final NormalText normal;
    private State state = State.CODE;
    private int previous;
    private int number;
    private int commentDepth;

    /** In a comment, the index of the byte at hand. */
    private int index;

    private boolean unicodeEscapes;

    /** Level 0 reads the client's text, level 1 the body of a DO, level 2 a string in that body, and so on. */
    Lexer(Findings findings, int level) {
        this(findings, level, NormalText.NONE);
    }

    Lexer(Findings findings, int level, NormalText normal) {
        this.normal = normal;
        this.findings = findings;
        statements = new Statements(findings, text, level > 0);
        strings = new Strings(findings, statements, text, level);
    }

    static boolean isWordByte(int b) {
        return FOLDED[b] != 0;
    }

    private static boolean isDigit(int b) {
        return b >= '0' && b <= '9';
    }

    void begin() {
        state = State.CODE;
        statements.begin();
    }

    int statementsEnded() {
        return statements.ended();
    }

    void finish() {
        if (state != State.CODE && state != State.STRING) {
            accept('\n');
        }
        if (state == State.STRING) {
            strings.finish();
        }
        statements.finish();
    }

    /** Does what {@link #accept(int)} does for each byte, taking whole words and strings at a time. */
    void accept(DirectBuffer buffer, int from, int to) {
        int i = from;
        while (i < to) {
            int b = buffer.getByte(i++) & 0xff;
            if (state == State.CODE) {
                if (b <= ' ') {
                    continue;
                }
                code(b);
            } else {
                index = i - 1;
                accept(b);
            }
            if (state == State.WORD) {
                i = restOfWord(buffer, i, to);
            } else if (state == State.STRING) {
                i = strings.skip(buffer, i, to);
            }
        }
    }

    private int restOfWord(DirectBuffer buffer, int from, int to) {
        byte[] bytes = text.bytes;
        int length = text.length;
        int i = from;
        for (; i < to && length < Text.CAPACITY; i++) {
            int b = buffer.getByte(i) & 0xff;
            byte folded = FOLDED[b];
            if (folded == 0) {
                if (length > 1) {
                    text.length = length;
                    endWord();
                    return i;
                }
                break;
            }
            bytes[length++] = folded;
        }
        text.length = length;
        return i;
    }

    void accept(int b) {
        switch (state) {
            case CODE -> code(b);
            case WORD -> word(b);
            case NUMBER -> {
                if (isDigit(b) || b == '.') {
                    statements.sign = b == '.' && previous == '.' ? '.' : statements.sign;
                    previous = b;
                    number = b == '.' ? MAX_PARAMETER : Math.min(number * 10 + b - '0', MAX_PARAMETER);
                } else {
                    normal.number(b);
                    statements.number = number;
                    emitBefore(Token.OTHER, b);
                }
            }
            case PARAMETER -> parameter(b);
            case AMPERSAND -> ampersand(b);
            case QUOTED, QUOTED_QUOTE -> quoted(b);
            case DOLLAR -> dollar(b);
            case STRING -> string(b);
            case PAIR -> pair(b);
            case LINE_COMMENT -> {
                if (b == '\n' || b == '\r') {
                    endComment();
                } else {
                    commentText(b);
                }
            }
            case BLOCK_COMMENT -> blockComment(b);
        }
    }

    private void code(int b) {
        if (b > '9' && isWordByte(b)) {
            text.bytes[0] = FOLDED[b];
            text.length = 1;
            state = State.WORD;
        } else if (b > ' ') {
            symbol(b);
        }
    }

    private void symbol(int b) {
        switch (b) {
            case '(' -> emit(Token.OPEN, b);
            case '[' -> emit(Token.OPEN_BRACKET, b);
            case ')', ']' -> emit(Token.SHUT, b);
            case ',' -> emit(Token.COMMA, b);
            case ';' -> emit(Token.SEMICOLON, b);
            case '.' -> emit(Token.DOT, b);
            case '\'' -> {
                startString(findings.standardStrings ? Strings.Form.PLAIN : Strings.Form.ESCAPED);
                strings.followsSetting = true;
            }
            case '"' -> startQuoted(false);
            case '$' -> {
                text.clear();
                state = State.DOLLAR;
            }
            case '-', '/', ':', '=' -> {
                previous = b;
                state = State.PAIR;
            }
            case '0', '1', '2', '3', '4', '5', '6', '7', '8', '9' -> {
                number = b - '0';
                previous = b;
                state = State.NUMBER;
            }
            default -> emit(Token.OTHER, b);
        }
    }

    private void emit(Token token, int symbol) {
        normal.symbol(symbol);
        statements.sign = symbol;
        statements.accept(token);
    }

    /** Ends a token at a byte that is not part of it. */
    private void emitBefore(Token token, int b) {
        state = State.CODE;
        statements.accept(token);
        code(b);
    }

    private void word(int b) {
        int letter = text.length == 1 ? text.bytes[0] : 0;
        if (isWordByte(b)) {
            text.add(FOLDED[b]);
        } else if (b == '\'' && letter == 'e') {
            startString(Strings.Form.ESCAPED);
        } else if (b == '\'' && (letter == 'b' || letter == 'x')) {
            startString(Strings.Form.PLAIN);
        } else if (b == '&' && letter == 'u') {
            state = State.AMPERSAND;
        } else {
            endWord();
            code(b);
        }
    }

    private void endWord() {
        state = State.CODE;
        text.cutToIdentifier(findings.encoding == ClientEncoding.UTF8);
        findings.onWord(text);
        Token token = Words.find(text);
        normal.word(text, token);
        statements.accept(token);
    }

    private void ampersand(int b) {
        if (b == '\'') {
            startString(Strings.Form.UNICODE);
        } else if (b == '"') {
            startQuoted(true);
        } else {
            endWord();
            normal.symbol('&');
            emitBefore(Token.OTHER, b);
        }
    }

    private void startQuoted(boolean withEscapes) {
        unicodeEscapes = withEscapes;
        text.clear();
        state = State.QUOTED;
    }

    private void quoted(int b) {
        if (state == State.QUOTED_QUOTE && b != '"') {
            text.cutToIdentifier(findings.encoding == ClientEncoding.UTF8);
            findings.onWord(text);
            Token token = Words.find(text);
            normal.quotedName(text);
            statements.sign = '"';
            emitBefore(token.mayBeQuoted ? token : Token.NAME, b);
        } else if (state == State.QUOTED && b == '"') {
            state = State.QUOTED_QUOTE;
        } else {
            if (b == '\\' && unicodeEscapes) {
                findings.add(Findings.ANYTHING);
            }
            text.add(b);
            state = State.QUOTED;
        }
    }

    private void dollar(int b) {
        if (b == '$') {
            startString(Strings.Form.DOLLAR);
        } else if (text.length == 0 && isDigit(b)) {
            number = b - '0';
            state = State.PARAMETER;
        } else if (isWordByte(b)) {
            text.add(b);
        } else {
            emitBefore(Token.OTHER, b);
        }
    }

    private void parameter(int b) {
        if (isDigit(b)) {
            number = Math.min(number * 10 + b - '0', MAX_PARAMETER + 1);
        } else {
            statements.number = number;
            normal.constant();
            emitBefore(Token.PARAMETER, b);
        }
    }

    private void startString(Strings.Form form) {
        state = State.STRING;
        normal.constant();
        strings.begin(form);
    }

    private void string(int b) {
        Strings.Step step = strings.accept(b);
        if (step != Strings.Step.INSIDE) {
            state = State.CODE;
            if (step == Strings.Step.ENDED_BEFORE_MINUS) {
                emit(Token.OTHER, '-');
            }
            if (step != Strings.Step.ENDED) {
                code(b);
            }
        }
    }

    private void pair(int b) {
        if (previous == '-' && b == '-') {
            text.clear();
            state = State.LINE_COMMENT;
        } else if (previous == '/' && b == '*') {
            text.clear();
            commentDepth = 1;
            previous = ' ';
            state = State.BLOCK_COMMENT;
        } else if ((previous == ':' && b == '=') || (previous == '=' && b == '>')) {
            normal.symbol('=');
            normal.symbol('>');
            emitBefore(Token.ARROW, ' ');
        } else {
            normal.symbol(previous);
            statements.sign = previous;
            emitBefore(previous == ':' ? Token.COLON : previous == '=' ? Token.EQUALS : Token.OTHER, b);
        }
    }

    private void blockComment(int b) {
        if (previous == '/' && b == '*') {
            commentDepth++;
            previous = ' ';
        } else if (previous == '*' && b == '/') {
            previous = ' ';
            if (--commentDepth == 0) {
                endComment();
            }
        } else {
            previous = b;
            commentText(b);
        }
    }

    private void commentText(int b) {
        normal.comment(b, index);
        if (b > ' ' && b != '*') {
            text.add(b);
        }
    }

    private void endComment() {
        normal.endComment();
        state = State.CODE;
        if (statements.isAtStartOfText()) {
            readHint();
        }
        // A parenthesis after it must not take the comment for the name of its function.
        text.clear();
    }

    private void readHint() {
        if (text.is("pgring:primary")) {
            Hints.note(Effect.HINT_PRIMARY, findings);
        } else if (text.is("pgring:replica")) {
            findings.add(Effect.HINT_REPLICA);
        } else if (text.is("pgring:stale-ok")) {
            Hints.note(Effect.HINT_STALE_OK, findings);
        } else if (text.is("pgring:strict-fresh")) {
            Hints.note(Hints.STRICT_FRESH, findings);
        }
    }
}
