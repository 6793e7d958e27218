package pgring.fuzz.simulation;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import pgring.testkit.wire.Body;

/** The bytes of the model server's messages. */
final class Replies {
    static final byte[] ROW_DESCRIPTION = new Body()
            .int16(1)
            .text("result")
            .int32(0)
            .int16(0)
            .int32(25)
            .int16(-1)
            .int32(-1)
            .int16(0)
            .frame('T');

    private Replies() {}

    static byte[] empty(char type) {
        return new byte[] {(byte) type, 0, 0, 0, 4};
    }

    static byte[] row(List<String> values) {
        Body body = new Body().int16(values.size());
        for (String value : values) {
            if (value == null) {
                body.int32(-1);
            } else {
                body.int32(value.length()).bytes(value.getBytes(UTF_8));
            }
        }
        return body.frame('D');
    }

    static byte[] tag(String tag) {
        return new Body().text(tag).frame('C');
    }

    static byte[] parameter(String name, String value) {
        return new Body().text(name).text(value).frame('S');
    }

    static byte[] error(String severity, String sqlState, String text) {
        return new Body()
                .text("S" + severity)
                .text("V" + severity)
                .text("C" + sqlState)
                .text("M" + text)
                .int8(0)
                .frame('E');
    }
}
