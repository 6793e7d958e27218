package pgring.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.ArrayList;
import java.util.List;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

/** The far end of a connection in a test. Frames are written as their type and body, with ~ for a NUL. */
public final class Recorded implements ByteSink {
    private final MessageWriter received = new MessageWriter();

    public static byte[] frames(String... texts) {
        MessageWriter out = new MessageWriter();
        for (String text : texts) {
            out.begin(text.charAt(0))
                    .bytes(text.substring(1).replace('~', '\0').getBytes(ISO_8859_1))
                    .end();
        }
        return out.toBytes();
    }

    /** Offers the frames, and returns whether all were consumed. */
    public static boolean offer(FrameConsumer consumer, String... texts) {
        byte[] bytes = frames(texts);
        return new FrameSplitter().split(new UnsafeBuffer(bytes), 0, bytes.length, consumer) == bytes.length;
    }

    /** What it was sent since the last call. An error is shown by its SQLSTATE. */
    public List<String> take() {
        List<String> texts = new ArrayList<>();
        for (MessageReader in = new MessageReader(received.toBytes()); in.remaining() > 0; ) {
            char type = (char) in.int8();
            String body = new String(in.bytes(in.int32() - 4), ISO_8859_1).replace('\0', '~');
            texts.add(type + body.replaceFirst("^SERROR~.*?C(\\w{5})~.*", "$1"));
        }
        return texts;
    }

    @Override
    public void forward(DirectBuffer buffer, int offset, int length) {
        send(buffer, offset, length);
    }

    @Override
    public void send(DirectBuffer buffer, int offset, int length) {
        received.bytes(buffer, offset, length);
    }
}
