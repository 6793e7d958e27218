package pgring.wire;

import static java.nio.ByteOrder.BIG_ENDIAN;

import org.agrona.DirectBuffer;

/** Cuts one direction of a connection into frames, wherever its reads happen to split. It keeps no bytes. */
public final class FrameSplitter {
    private final Frame frame = new Frame();
    private int restBytes;

    /** Hands frames over until the input ends or the handler declines one, and returns the bytes consumed. */
    public int split(DirectBuffer input, int offset, int length, FrameConsumer handler) {
        int position = offset;
        int end = offset + length;
        if (restBytes > 0 && length > 0) {
            int taken = Math.min(restBytes, length);
            restBytes -= taken;
            handler.onFrameRest(input, position, taken, restBytes == 0);
            position += taken;
        }
        while (end - position >= Frames.HEADER_BYTES) {
            frame.wrap(input, position, end);
            if (!handler.onFrameStart(frame).isConsumed()) {
                break;
            }
            position += frame.available();
            restBytes = frame.length() - frame.available();
        }
        frame.unwrap();
        return position - offset;
    }

    public boolean isBetweenFrames() {
        return restBytes == 0;
    }

    /** Whether this input, which is the next to be split, leads up to a frame of the type without a gap. */
    public boolean leadsTo(char type, DirectBuffer input, int offset, int length) {
        for (long at = (long) offset + restBytes; at + Frames.HEADER_BYTES <= offset + length; ) {
            int declared = input.getInt((int) at + 1, BIG_ENDIAN);
            if (declared < 4 || input.getByte((int) at) == type) {
                return declared >= 4;
            }
            at += declared + 1L;
        }
        return false;
    }
}
