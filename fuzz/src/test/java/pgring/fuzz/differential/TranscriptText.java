package pgring.fuzz.differential;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import pgring.testkit.wire.Frontend;
import pgring.wire.Frames;

/**
 * Frames as one line of text, and back. A frame is its type, a space and its body, and {@code |} parts two frames. In a
 * body {@code ~} is a NUL, {@code %ff} any other odd byte, and <code>{x*500}</code> a run.
 */
final class TranscriptText {
    private static final int LONGEST_OUTPUT = 100;
    private static final Pattern RUN = Pattern.compile("x{32,}");
    private static final Pattern ESCAPE = Pattern.compile("~|%([0-9a-f]{2})|\\{x\\*([0-9]+)}");

    private TranscriptText() {}

    /** All of it, so that {@link #parse} gives the same bytes. */
    static String exact(byte[] frames) {
        return String.join("|", each(frames));
    }

    /** For bytes that are only compared. A long frame is cut short, and ends with a hash of the whole. */
    static String abridged(byte[] frames) {
        return String.join(
                "|",
                each(frames).stream()
                        .map(frame -> frame.length() <= LONGEST_OUTPUT
                                ? frame
                                : frame.substring(0, LONGEST_OUTPUT / 2) + "...#"
                                        + Integer.toHexString(frame.hashCode()))
                        .toList());
    }

    static byte[] parse(String line) {
        return Frontend.concat(Arrays.stream(line.split("\\|", -1))
                .map(frame -> Frames.of(frame.charAt(0), unescape(frame.substring(Math.min(2, frame.length())))))
                .toArray(byte[][]::new));
    }

    private static List<String> each(byte[] frames) {
        List<String> texts = new ArrayList<>();
        for (ByteBuffer rest = ByteBuffer.wrap(frames); rest.hasRemaining(); ) {
            char type = (char) rest.get();
            byte[] body = new byte[rest.getInt() - 4];
            rest.get(body);
            texts.add(body.length == 0 ? "" + type : type + " " + escape(body));
        }
        return texts;
    }

    private static String escape(byte[] body) {
        StringBuilder text = new StringBuilder();
        for (byte value : body) {
            boolean plain = value >= ' ' && value < '{' && value != '%';
            text.append(
                    plain
                            ? Character.toString(value)
                            : value == 0 ? "~" : "%" + HexFormat.of().toHexDigits(value));
        }
        return RUN.matcher(text).replaceAll(run -> "{x*" + run.group().length() + "}");
    }

    private static byte[] unescape(String body) {
        return ESCAPE.matcher(body)
                .replaceAll(found -> Matcher.quoteReplacement(
                        found.group(2) != null
                                ? "x".repeat(Integer.parseInt(found.group(2)))
                                : Character.toString(
                                        found.group(1) == null ? 0 : Integer.parseInt(found.group(1), 16))))
                .getBytes(ISO_8859_1);
    }
}
