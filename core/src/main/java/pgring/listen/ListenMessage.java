package pgring.listen;

import java.util.Set;
import java.util.function.Consumer;
import org.agrona.DirectBuffer;
import pgring.mail.ShardMessage;
import pgring.pool.Pool;

/** What a pool's hub, on the pool's home shard, and the shards of its listeners tell each other. */
public sealed interface ListenMessage extends ShardMessage {
    /** The shard wants these channels, and to hear when they and all earlier notifications have come through. */
    record Want(Pool pool, int shard, Set<String> channels, Consumer<Boolean> then) implements ListenMessage {}

    /** The shard's last listener has left the channel. */
    record Drop(Pool pool, int shard, String channel) implements ListenMessage {}

    /** A whole NotificationResponse, which nobody changes. */
    record Notification(Pool pool, String channel, DirectBuffer frame) implements ListenMessage {}

    /** The shard has delivered every notification that was sent before this. */
    record Marker(Runnable onReached) implements ListenMessage {}

    /** The answer to a {@link Want}. */
    record Answer(Want want, boolean heard) implements ListenMessage {}

    /** The shared connection is gone, so notifications may have been missed. */
    record Lost(Pool pool) implements ListenMessage {}
}
