package pgring.shard;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.Stream;
import pgring.mail.ShardMessage;
import pgring.pool.Mailboxes;

/** Work that another thread, such as the console, has a shard do, and its answer. */
public record Order<T>(Function<Shard, T> work, CompletableFuture<T> answer) implements ShardMessage {
    /** Has every shard do the work. {@code then} gets the answers by shard, and runs on the shard that answers last. */
    public static <T> void askAll(Mailboxes post, Function<Shard, T> work, Consumer<List<T>> then) {
        List<CompletableFuture<T>> answers = Stream.generate(CompletableFuture<T>::new)
                .limit(post.shardCount())
                .toList();
        var _ = CompletableFuture.allOf(answers.toArray(CompletableFuture[]::new))
                .thenRun(() -> then.accept(
                        answers.stream().map(CompletableFuture::resultNow).toList()));
        for (int shard = 0; shard < answers.size(); shard++) {
            post.shard(shard).post(new Order<>(work, answers.get(shard)));
        }
    }

    void carryOut(Shard shard) {
        answer.complete(work.apply(shard));
    }
}
