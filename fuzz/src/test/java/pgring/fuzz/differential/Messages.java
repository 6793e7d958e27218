package pgring.fuzz.differential;

import java.util.Arrays;
import java.util.regex.Pattern;
import pgring.testkit.wire.Body;
import pgring.testkit.wire.Frontend;

/**
 * Turns a message's text into bytes. A name of "-" is the unnamed one, <code>{500}</code> stands for 500 letters, and
 * <code>{state}</code> for a query that shows the session.
 */
final class Messages {
    /** The row of COPY data that fails as soon as it is read. */
    static final String BAD_ROW = "copydata oops";

    private static final Pattern PADDING = Pattern.compile("\\{([0-9]+)}");
    private static final int INT4 = 23;
    private static final int INT8 = 20;

    private Messages() {}

    static String kind(String message) {
        return message.split(" ", 2)[0];
    }

    static byte[] encode(String message) {
        String text = PADDING.matcher(message).replaceAll(size -> "x".repeat(Integer.parseInt(size.group(1))));
        String[] words = text.replace("{state}", Sql.SESSION_STATE).split(" ", -1);
        return switch (words[0]) {
            case "query" -> Frontend.query(from(words, 1));
            case "parse" -> Frontend.parse(name(words[1]), from(words, 2));
            case "parse-int4" -> Frontend.parse(name(words[1]), from(words, 2), INT4);
            case "parse-int8" -> Frontend.parse(name(words[1]), from(words, 2), INT8);
            case "bind" -> Frontend.bindPortal(name(words[1]), name(words[2]), values(words, 3));
            case "bind-binary-results" ->
                new Body()
                        .text("")
                        .text(name(words[1]))
                        .int32(0)
                        .int16(1)
                        .int16(1)
                        .frame('B');
            case "describe" -> Frontend.describe(name(words[1]));
            case "describe-portal" -> Frontend.describePortal(name(words[1]));
            case "execute" -> Frontend.execute(name(words[1]), words.length > 2 ? Integer.parseInt(words[2]) : 0);
            case "close" -> Frontend.close(name(words[1]));
            case "close-portal" -> Frontend.closePortal(name(words[1]));
            case "sync" -> Frontend.sync();
            case "flush" -> Frontend.flush();
            case "call" -> Frontend.functionCall(Integer.parseInt(words[1]), values(words, 2));
            case "copydata" -> Frontend.copyData(words[1] + "\n");
            case "copydone" -> Frontend.copyDone();
            case "copyfail" -> Frontend.copyFail("the client gave up");
            default -> throw new IllegalArgumentException("unknown message: " + message);
        };
    }

    private static String name(String word) {
        return word.equals("-") ? "" : word;
    }

    private static String from(String[] words, int first) {
        return String.join(" ", Arrays.asList(words).subList(first, words.length));
    }

    private static Object[] values(String[] words, int first) {
        return Arrays.stream(words, first, words.length)
                .map(word -> word.equals("NULL") ? null : word)
                .toArray();
    }
}
