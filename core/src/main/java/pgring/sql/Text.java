package pgring.sql;

import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/** The first bytes of a token or a setting's name. Reused. */
final class Text {
    static final int CAPACITY = 128;

    /** PostgreSQL cuts identifiers to this many bytes. */
    static final int MAX_IDENTIFIER = 63;

    final byte[] bytes = new byte[CAPACITY];

    /** {@link #CAPACITY} means that bytes may have been left out. */
    int length;

    static int lower(int b) {
        return b >= 'A' && b <= 'Z' ? b + ('a' - 'A') : b;
    }

    void clear() {
        length = 0;
    }

    void add(int b) {
        if (length < CAPACITY) {
            bytes[length++] = (byte) b;
        }
    }

    void add(Text other) {
        for (int i = 0; i < other.length; i++) {
            add(other.bytes[i]);
        }
    }

    boolean isFull() {
        return length == CAPACITY;
    }

    void cutToIdentifier(boolean utf8) {
        if (length > MAX_IDENTIFIER) {
            length = MAX_IDENTIFIER;
            while (utf8 && length > 1 && (bytes[length] & 0xc0) == 0x80) {
                length--;
            }
        }
    }

    /** Compares with a lower-case word, ignoring case. */
    boolean is(String word) {
        if (word.length() != length) {
            return false;
        }
        for (int i = 0; i < length; i++) {
            if (lower(bytes[i]) != word.charAt(i)) {
                return false;
            }
        }
        return true;
    }

    boolean startsWith(byte[] prefix) {
        return length >= prefix.length && Arrays.equals(bytes, 0, prefix.length, prefix, 0, prefix.length);
    }

    long hash() {
        return Reach.hashOf(bytes, length);
    }

    boolean contains(char c) {
        for (int i = 0; i < length; i++) {
            if (bytes[i] == c) {
                return true;
            }
        }
        return false;
    }

    String toLowerCase() {
        byte[] copy = new byte[length];
        for (int i = 0; i < length; i++) {
            copy[i] = (byte) lower(bytes[i]);
        }
        return new String(copy, StandardCharsets.ISO_8859_1);
    }

    @Override
    public String toString() {
        return new String(bytes, 0, length, StandardCharsets.ISO_8859_1);
    }
}
