package pgring.wire;

import org.agrona.DirectBuffer;

/** Decides about each frame of a stream from its start. */
public interface FrameHandler {
    /**
     * Offers a frame whose header, and perhaps more, has arrived.
     *
     * @return true to take the bytes at hand, the rest then going to {@link #onFrameRest}; false to be offered the frame
     *     again later
     */
    boolean onFrameStart(Frame frame);

    /** More bytes of the frame that was last taken. */
    void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last);
}
