package pgring.listen;

import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.agrona.DirectBuffer;
import pgring.handover.Successor;
import pgring.mail.ShardMessage;
import pgring.memory.MemoryBudget;
import pgring.memory.MemoryKind;
import pgring.pool.Pool;

/** What a pool's hub, on the pool's home shard, and the shards of its listeners tell each other. */
public sealed interface ListenMessage extends ShardMessage {
    /** The shard wants these channels, and to hear when they and all earlier notifications have come through. */
    record Want(Pool pool, int shard, Set<String> channels, Consumer<Boolean> then) implements ListenMessage {}

    /** The shard's last listener has left the channel. */
    record Drop(Pool pool, int shard, String channel) implements ListenMessage {}

    /** A whole NotificationResponse, which nobody changes. It counts against the budget once, however many listeners hold it. */
    record Notification(Pool pool, String channel, DirectBuffer frame, AtomicInteger holders) implements ListenMessage {
        /** About what the objects around a frame take. */
        private static final int OVERHEAD_BYTES = 160;

        Notification(Pool pool, String channel, DirectBuffer frame) {
            this(pool, channel, frame, new AtomicInteger());
        }

        int bytes() {
            return frame.capacity();
        }

        int footprint() {
            return bytes() + OVERHEAD_BYTES;
        }

        /** Returns false if there is no memory for it. */
        boolean hold(MemoryBudget budget) {
            if (holders.getAndUpdate(count -> count == 0 ? 0 : count + 1) > 0) {
                return true;
            }
            // They may wait for long, so they get only half of what input does.
            if (budget.usedBytes(MemoryKind.NOTIFICATIONS) + footprint() > budget.kindLimitBytes() / 2) {
                return false;
            }
            budget.add(MemoryKind.NOTIFICATIONS, footprint());
            // A listener on another shard may have paid meanwhile.
            if (holders.getAndIncrement() > 0) {
                budget.add(MemoryKind.NOTIFICATIONS, -footprint());
            }
            return true;
        }

        void release(MemoryBudget budget) {
            if (holders.decrementAndGet() == 0) {
                budget.add(MemoryKind.NOTIFICATIONS, -footprint());
            }
        }
    }

    /** The shard has delivered every notification that was sent before this. */
    record Marker(Runnable onReached) implements ListenMessage {}

    /** The answer to a {@link Want}. */
    record Answer(Want want, boolean heard) implements ListenMessage {}

    /** The shared connection is gone, so notifications may have been missed. */
    record Lost(Pool pool) implements ListenMessage {}

    /** The shared connection has passed to that process, after the last notification that was sent before this. */
    record Left(Pool pool, Successor successor) implements ListenMessage {}
}
