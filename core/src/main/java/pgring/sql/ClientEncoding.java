package pgring.sql;

import java.util.Locale;

/** The families of client_encoding that the scanner must tell apart. */
public enum ClientEncoding {
    UTF8,
    /** Any other encoding in which a byte below 128 is always an ASCII character. */
    ASCII_SAFE,
    /** BIG5, GBK, GB18030, UHC and JOHAB: the byte after a high one can look like a backslash. */
    DOUBLE_BYTE,
    /** Like {@link #DOUBLE_BYTE}, but half-width katakana take one byte. */
    SHIFT_JIS;

    /** The family of an encoding, by the name that the server reports in ParameterStatus. */
    public static ClientEncoding named(String name) {
        return switch (name.toUpperCase(Locale.ROOT)) {
            case "UTF8", "UTF-8", "UNICODE" -> UTF8;
            case "SJIS", "SHIFT_JIS_2004" -> SHIFT_JIS;
            case "BIG5", "GBK", "GB18030", "UHC", "JOHAB" -> DOUBLE_BYTE;
            default -> ASCII_SAFE;
        };
    }

    boolean hidesAscii() {
        return this == DOUBLE_BYTE || this == SHIFT_JIS;
    }

    /** Whether the next byte belongs to the same character. Only for encodings that hide ASCII. */
    boolean isLeadByte(int b) {
        return b >= 0x80 && !(this == SHIFT_JIS && b >= 0xa1 && b <= 0xdf);
    }
}
