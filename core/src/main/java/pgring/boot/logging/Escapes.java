package pgring.boot.logging;

import java.util.HexFormat;

/** Keeps users' text from forging a line, steering a terminal or breaking out of a JSON string. */
public final class Escapes {
    private Escapes() {}

    /** The text with every control, line-breaking and direction-changing character spelt out. */
    public static String printable(String text) {
        return escape(new StringBuilder(text.length()), text, false).toString();
    }

    /** The text as a JSON string, quotes included. */
    public static String json(String text) {
        return escape(new StringBuilder("\""), text, true).append('"').toString();
    }

    private static StringBuilder escape(StringBuilder out, String text, boolean json) {
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            switch (c) {
                case '\n' -> out.append("\\n");
                case '\r' -> out.append("\\r");
                case '\t' -> out.append("\\t");
                case '"', '\\' -> out.append(json ? "\\" : "").append(c);
                default -> {
                    if (isInvisible(c)) {
                        out.append("\\u").append(HexFormat.of().toHexDigits(c));
                    } else {
                        out.append(c);
                    }
                }
            }
        }
        return out;
    }

    private static boolean isInvisible(char c) {
        return switch (Character.getType(c)) {
            case Character.CONTROL, Character.FORMAT, Character.LINE_SEPARATOR, Character.PARAGRAPH_SEPARATOR -> true;
            default -> false;
        };
    }
}
