package pgring.shard;

import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import pgring.mail.ShardMessage;

/** Work that another thread, such as the console, has a shard do, and its answer. */
public record Order<T>(Function<Shard, T> work, CompletableFuture<T> answer) implements ShardMessage {
    void carryOut(Shard shard) {
        answer.complete(work.apply(shard));
    }
}
