package pgring.fuzz.parsers;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static pgring.testkit.wire.Frontend.close;
import static pgring.testkit.wire.Frontend.concat;
import static pgring.testkit.wire.Frontend.copyData;
import static pgring.testkit.wire.Frontend.copyDone;
import static pgring.testkit.wire.Frontend.describe;
import static pgring.testkit.wire.Frontend.extended;
import static pgring.testkit.wire.Frontend.frame;
import static pgring.testkit.wire.Frontend.functionCall;
import static pgring.testkit.wire.Frontend.parse;
import static pgring.testkit.wire.Frontend.query;
import static pgring.testkit.wire.Frontend.run;
import static pgring.testkit.wire.Frontend.sync;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import pgring.wire.ProtocolViolation;

/** Frames in both directions. An input is what a client sends, a separator, and what its server sends. */
final class FrameParsers {
    private static final String SEPARATOR = "<>";
    private static final String COLUMNS = "T\0\1a\0" + "\0".repeat(18);
    private static final String ROW = "D\0\1\0\0\0\1x";
    private static final String ERROR = "ESERROR\0C26000\0Mno pgring_1\0\0";

    private FrameParsers() {}

    static Parser frames() {
        return new Parser(
                "frames",
                FrameParsers::read,
                List.of(
                        example(
                                concat(query("select 1"), functionCall(177, 1, 2)),
                                "NSNOTICE\0\0|" + COLUMNS + "|" + ROW + "|CSELECT 1\0|ZT|V\0\0\0\0|ZT"),
                        example(
                                concat(parse("s", "select $1", 23), describe("s"), run("s", 1), close("s"), sync()),
                                "1|t\0\1\0\0\0\27|" + COLUMNS + "|t\0\1\0\0\0\27|" + COLUMNS + "|2|" + ROW + "|s|3|ZI"),
                        example(
                                concat(parse("s", ""), sync(), run("s"), sync(), query("deallocate s")),
                                "1|t\0\0|n|ZI|" + ERROR + "|ZI|3|1|ZI|CDEALLOCATE\0|ZI"),
                        example(
                                concat(extended("copy t from stdin"), sync(), copyData("1"), copyDone(), sync()),
                                "1|2|G\0\0\0|" + ERROR + "|ZI|ZI|ZI|3"),
                        example(
                                concat(extended("select set_config($1, 'v', $2)", "app.x", "f"), sync()),
                                "1|2|CSELECT 1\0|STimeZone\0UTC\0|A\0\0\0\1c\0p\0|ZI|3|1|2|CBEGIN\0|3|1|2|"
                                        + "D\0\3\0\0\0\1s\0\0\0\5app.x\0\0\0\1v|"
                                        + "D\0\3\0\0\0\1p\0\0\0\6LISTEN\0\0\0\0|CSELECT 2\0|3|1|2|CSET\0|3|1|2|CSELECT 0\0|3|1|2|CCOMMIT\0|3|ZI"),
                        example(concat(extended("begin"), sync()), "1|2|CBEGIN\0|ZT")));
    }

    /** Each of the server's messages is its type and body, with bars between them. */
    private static byte[] example(byte[] requests, String responses) {
        Stream<byte[]> frames = Arrays.stream(responses.split("\\|", -1))
                .map(text -> frame(text.charAt(0), text.substring(1).getBytes(ISO_8859_1)));
        byte[] answers = concat(frames.toArray(byte[][]::new));
        // An example that the relay refuses would leave most of it unfuzzed.
        new Relay(requests, answers, 1).run();
        return concat(requests, SEPARATOR.getBytes(ISO_8859_1), answers);
    }

    private static void read(byte[] input) {
        String[] sides = new String(input, ISO_8859_1).split(SEPARATOR, 2);
        byte[] requests = sides[0].getBytes(ISO_8859_1);
        byte[] responses = sides.length < 2 ? new byte[0] : sides[1].getBytes(ISO_8859_1);
        Relay.answerWithoutServer(requests);
        String whole = outcome(requests, responses, input.length + 1);
        if (!whole.equals(outcome(requests, responses, 1 + input.length % 7))) {
            throw new AssertionError("what is relayed depends on where reads split");
        }
    }

    private static String outcome(byte[] requests, byte[] responses, int pieceBytes) {
        try {
            return new Relay(requests, responses, pieceBytes).run();
        } catch (ProtocolViolation refused) {
            return refused.error().sqlState();
        }
    }
}
