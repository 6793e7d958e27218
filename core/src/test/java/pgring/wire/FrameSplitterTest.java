package pgring.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;

class FrameSplitterTest {
    @Property(seed = "1")
    void framesDoNotDependOnWhereReadsSplit(
            @ForAll @Size(max = 12) List<byte[]> bodies,
            @ForAll @Size(min = 1, max = 20) List<@IntRange(min = 1, max = 90) Integer> reads,
            @ForAll @IntRange(max = 30) int awaitedBytes) {
        MessageWriter stream = new MessageWriter();
        List<String> expected = new ArrayList<>();
        for (byte[] body : bodies) {
            byte[] frame = Frames.of((char) ('A' + expected.size()), body);
            stream.bytes(frame);
            expected.add(HexFormat.of().formatHex(frame));
        }
        byte[] bytes = stream.toBytes();

        FrameSplitter splitter = new FrameSplitter();
        Collector collector = new Collector(awaitedBytes);
        int consumed = 0;
        for (int arrived = 0, read = 0; arrived < bytes.length; read++) {
            arrived = Math.min(bytes.length, arrived + reads.get(read % reads.size()));
            // A copy, so that looking at bytes that have not arrived is an error.
            UnsafeBuffer input = new UnsafeBuffer(Arrays.copyOf(bytes, arrived));
            consumed += splitter.split(input, consumed, arrived - consumed, collector);
        }

        assertThat(collector.frames).isEqualTo(expected);
        assertThat(splitter.isBetweenFrames()).isTrue();
    }

    @Example
    void impossibleLengthsAreRefused() {
        for (int length : new int[] {Integer.MIN_VALUE, -1, 0, 3, Integer.MAX_VALUE}) {
            UnsafeBuffer header =
                    new UnsafeBuffer(new MessageWriter().int8('Q').int32(length).toBytes());
            assertThatThrownBy(() -> new FrameSplitter().split(header, 0, 5, new Collector(0)))
                    .isInstanceOf(ProtocolViolation.class)
                    .hasMessageContaining("invalid message length");
        }
    }

    /** Declines a frame until it is whole or has some size, as the relays do. */
    private static final class Collector implements FrameConsumer {
        final List<String> frames = new ArrayList<>();
        private final MessageWriter current = new MessageWriter();
        private final int awaitedBytes;

        Collector(int awaitedBytes) {
            this.awaitedBytes = awaitedBytes;
        }

        @Override
        public Offer onFrameStart(Frame frame) {
            if (!frame.isWhole() && frame.available() < awaitedBytes) {
                return Offer.NEEDS_BYTES;
            }
            onFrameRest(frame.buffer(), frame.offset(), frame.available(), frame.isWhole());
            return Offer.TAKEN;
        }

        @Override
        public void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last) {
            current.bytes(buffer, offset, length);
            if (last) {
                frames.add(HexFormat.of().formatHex(current.toBytes()));
            }
        }
    }
}
