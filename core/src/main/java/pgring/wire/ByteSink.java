package pgring.wire;

import org.agrona.DirectBuffer;

/** Where frames go. */
public interface ByteSink {
    ByteSink DISCARD = new ByteSink() {
        @Override
        public void forward(DirectBuffer buffer, int offset, int length) {}

        @Override
        public void send(DirectBuffer buffer, int offset, int length) {}
    };

    /** Passes on bytes of the input being delivered. They must stay as they are until that delivery ends. */
    void forward(DirectBuffer buffer, int offset, int length);

    /** Sends bytes from a buffer that the caller may reuse at once. */
    void send(DirectBuffer buffer, int offset, int length);
}
