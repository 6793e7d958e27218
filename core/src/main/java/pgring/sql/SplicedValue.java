package pgring.sql;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import pgring.dynamic.Splices;

/**
 * Judges a value that a client or a trigger gives to a routine, which splices it into SQL. Names, conditions and plain queries are harmless.
 * Reusable.
 */
public final class SplicedValue {
    private static final int START = -1;

    private final Text word = new Text();

    /** The same word in its own case, as a quoted name has it. */
    private final Text spelled = new Text();

    private Reach reach = Reach.NONE;
    private Token last = Token.OTHER;
    private boolean inWord;

    /** Whether a statement could start here, as at the start of an element of an array or of JSON. */
    private boolean atStart;

    /** Whether the last word may be a table's name, with its columns behind it. */
    private boolean namesTable;

    /** The {@link Splices} under which a parenthesis here would call what the value does not name. */
    private long callsIf;

    private boolean updates;
    private boolean suspect;
    private int previous;

    /** For a constant in the catalog, with one char for each byte. */
    public static boolean isSuspect(String raw, long splices) {
        return new SplicedValue()
                .isSuspect(Reach.NONE, splices, new UnsafeBuffer(raw.getBytes(ISO_8859_1)), 0, raw.length());
    }

    /** Whether the value of a Bind, in text or binary form, may be code that a read-back would not show. */
    public boolean isSuspect(Reach known, long splices, DirectBuffer value, int offset, int length) {
        begin(known, splices);
        for (int i = offset; i < offset + length && !suspect; i++) {
            int b = value.getByte(i) & 0xff;
            accept(b);
            // No text has a NUL. In a binary array it starts an integer.
            i += b == 0 ? Integer.BYTES - 1 : 0;
        }
        return finish();
    }

    void begin(Reach known, long splices) {
        callsIf = splices & (Splices.AFTER_NAME | Splices.IN_NAME | Splices.CUT);
        reach = known;
        last = Token.OTHER;
        inWord = false;
        atStart = true;
        namesTable = false;
        updates = false;
        suspect = false;
        previous = START;
    }

    void accept(int b) {
        // A comment or an escape could part a name from its parenthesis, or spell it otherwise.
        suspect |= b == ';'
                || (previous == '-' && b == '-')
                || (previous == '/' && b == '*')
                || (previous == '\\' && b != '"' && b != '\\');
        suspect |= b == '(' && callsIf != 0;
        if (b > ' ') {
            boolean inFirstWord = Lexer.isWordByte(b) && (inWord || previous == START);
            callsIf &= Splices.CUT | (inFirstWord || b == '"' ? Splices.IN_NAME : 0);
        }
        boolean followsDot = previous == '.';
        previous = b;
        if (Lexer.isWordByte(b)) {
            if (!inWord) {
                word.clear();
                spelled.clear();
                namesTable = last == Token.INTO || (namesTable && followsDot);
            }
            inWord = true;
            word.add(Text.lower(b));
            spelled.add(b);
            return;
        }
        endWord(b == '"');
        suspect |= b == '(' && !namesTable && !isHarmlessCall();
        atStart |= b < ' ' || b == '"' || b == ',' || b == '{' || b == '|';
        last = b <= ' ' || b == '"' ? last : Token.OTHER;
    }

    boolean finish() {
        endWord(false);
        return suspect;
    }

    private boolean isHarmlessCall() {
        return last.isHarmlessBeforeParenthesis || last == Token.SIMPLE_FUNCTION || reach.onlyReads(word.hash());
    }

    /** A word that a double quote ends is no command, which would have more behind it. */
    private void endWord(boolean byQuote) {
        if (!inWord) {
            return;
        }
        inWord = false;
        last = Words.find(word);
        boolean isCommand = atStart && !byQuote;
        suspect |= reach.leadsToUnfindable(word)
                || (byQuote && reach.leadsToUnfindable(spelled))
                || switch (last) {
                    case BACKEND_STATE, SET_CONFIG, PG_SETTINGS, RUNS_QUERY, UESCAPE -> true;
                    case RESET, DEALLOCATE, LOAD, DO, EXECUTE, CREATE, DISCARD, UNLISTEN -> isCommand;
                    case SET -> isCommand && !updates;
                    default -> isCommand && word.is("alter");
                };
        updates = last == Token.UPDATE ? isCommand : updates && last != Token.SET;
        atStart = false;
    }
}
