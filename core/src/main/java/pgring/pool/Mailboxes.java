package pgring.pool;

import java.util.ArrayList;
import java.util.List;
import pgring.mail.Mailbox;
import pgring.mail.ShardMessage;

/** Every shard's mailbox, and the conductor's. */
public final class Mailboxes {
    /** Sets of shards are bit masks. */
    public static final int MAX_SHARDS = Long.SIZE;

    private final List<Mailbox<ShardMessage>> shards = new ArrayList<>();
    private final Mailbox<ConductorMessage> conductor = new Mailbox<>();

    public Mailboxes(int shardCount) {
        if (shardCount < 1 || shardCount > MAX_SHARDS) {
            throw new IllegalArgumentException("shards must be between 1 and " + MAX_SHARDS);
        }
        for (int i = 0; i < shardCount; i++) {
            shards.add(new Mailbox<>());
        }
    }

    public int shardCount() {
        return shards.size();
    }

    public Mailbox<ShardMessage> shard(int index) {
        return shards.get(index);
    }

    public Mailbox<ConductorMessage> conductor() {
        return conductor;
    }
}
