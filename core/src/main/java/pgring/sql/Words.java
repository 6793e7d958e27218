package pgring.sql;

import java.nio.charset.StandardCharsets;
import java.util.StringTokenizer;
import org.jspecify.annotations.Nullable;

/** Finds the token of a word, in a sparse hash table so that most unknown words cost one probe. */
final class Words {
    private static final int BITS = 12;
    private static final int MASK = (1 << BITS) - 1;
    private static final @Nullable Entry[] TABLE = new Entry[MASK + 1];
    private static final byte[] NUMBERED_TEMP_SCHEMA = "pg_temp_".getBytes(StandardCharsets.US_ASCII);

    private static final class Entry {
        final byte[] spelling;
        final Token token;

        Entry(byte[] spelling, Token token) {
            this.spelling = spelling;
            this.token = token;
        }
    }

    static {
        for (Token token : Token.values()) {
            for (StringTokenizer words = new StringTokenizer(token.spellings); words.hasMoreTokens(); ) {
                byte[] spelling = words.nextToken().getBytes(StandardCharsets.US_ASCII);
                int slot = slot(spelling, spelling.length);
                while (TABLE[slot] != null) {
                    slot = (slot + 1) & MASK;
                }
                TABLE[slot] = new Entry(spelling, token);
            }
        }
    }

    private Words() {}

    /** The token of a word that is already folded. */
    static Token find(Text word) {
        byte[] bytes = word.bytes;
        int length = word.length;
        if (length == 0) {
            return Token.NAME;
        }
        Entry entry;
        for (int slot = slot(bytes, length); (entry = TABLE[slot]) != null; slot = (slot + 1) & MASK) {
            if (entry.spelling.length == length && word.startsWith(entry.spelling)) {
                return entry.token;
            }
        }
        if (length > 3 && bytes[2] == '_' && bytes[0] == 'p' && bytes[1] == 'g') {
            return word.startsWith(NUMBERED_TEMP_SCHEMA) ? Token.PG_TEMP : Token.PG_NAME;
        }
        return Token.NAME;
    }

    private static int slot(byte[] word, int length) {
        int sample = word[0] << 24 ^ word[length >> 1] << 16 ^ word[length - 1] << 8 ^ length;
        return (sample * 0x9E3779B1) >>> (Integer.SIZE - BITS);
    }
}
