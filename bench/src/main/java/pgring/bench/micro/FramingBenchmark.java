package pgring.bench.micro;

import org.agrona.DirectBuffer;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;
import pgring.wire.Frame;
import pgring.wire.FrameConsumer;
import pgring.wire.FrameSplitter;
import pgring.wire.MessageWriter;
import pgring.wire.Offer;

/** Cutting a server's reply into frames, as it arrives in reads of 16 KB. */
public class FramingBenchmark extends Micro implements FrameConsumer {
    private static final int READ_BYTES = 16 * 1024;

    @Param({"1", "1000"})
    public int rows;

    private final FrameSplitter splitter = new FrameSplitter();
    private DirectBuffer reply = offHeap(new byte[0]);
    private int types;

    @Setup
    public void writeReply() {
        MessageWriter writer = new MessageWriter().begin('2').end();
        for (int i = 0; i < rows; i++) {
            writer.begin('D').int16(1).value(new byte[100]).end();
        }
        reply = offHeap(writer.begin('C')
                .string("SELECT " + rows)
                .end()
                .readyForQuery('I')
                .toBytes());
    }

    @Benchmark
    public int split() {
        for (int offset = 0; offset < reply.capacity(); ) {
            offset += splitter.split(reply, offset, Math.min(READ_BYTES, reply.capacity() - offset), this);
        }
        return types;
    }

    @Override
    public Offer onFrameStart(Frame frame) {
        types += frame.type();
        return Offer.TAKEN;
    }

    @Override
    public void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last) {}
}
