package pgring.wire;

import org.agrona.DirectBuffer;

/** Decides about each frame of a stream from its start. */
public interface FrameConsumer {
    /** Offers a frame whose header, and perhaps more, has arrived. */
    Offer onFrameStart(Frame frame);

    /** More bytes of the frame that was last consumed. */
    void onFrameRest(DirectBuffer buffer, int offset, int length, boolean last);
}
