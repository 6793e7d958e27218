package pgring.transport;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Set;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;

class RecordTrackerTest {
    @Test
    void findsTheEndsOfRecordsWhereverReadsSplit() {
        ByteBuffer stream = ByteBuffer.allocate(305 + 5 + 6);
        for (int length : new int[] {300, 0, 1}) {
            stream.put(new byte[] {23, 3, 3}).putShort((short) length).put(new byte[length]);
        }
        UnsafeBuffer bytes = new UnsafeBuffer(stream.array());

        for (int split = 0; split <= bytes.capacity(); split++) {
            RecordTracker tracker = new RecordTracker();
            tracker.onReceived(bytes, 0, split);
            assertThat(tracker.isWithinRecord())
                    .isEqualTo(!Set.of(0, 305, 310, 316).contains(split));
            tracker.onReceived(bytes, split, bytes.capacity() - split);
            assertThat(tracker.isWithinRecord()).isFalse();
        }
    }
}
