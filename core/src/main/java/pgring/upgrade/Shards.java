package pgring.upgrade;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Function;
import pgring.pool.ConductorMessage;
import pgring.pool.Mailboxes;
import pgring.shard.Order;
import pgring.shard.Shard;

/** Gives a process's shards and conductor work from the upgrade's thread, without waiting for them. */
record Shards(Mailboxes post, Executor thread) {
    int count() {
        return post.shardCount();
    }

    void tell(int index, Consumer<Shard> work) {
        post.shard(index).post(new Order<>(answering(work), new CompletableFuture<>()));
    }

    void tellAll(Consumer<Shard> work) {
        tellAll(work, () -> {});
    }

    /** Goes on, on the upgrade's thread, once every shard has done the work and all that it was given before. */
    void tellAll(Consumer<Shard> work, Runnable then) {
        askAll(answering(work), _ -> then.run());
    }

    <T> void askAll(Function<Shard, T> work, Consumer<List<T>> then) {
        Order.askAll(post, work, answers -> thread.execute(() -> then.accept(answers)));
    }

    void tellConductor(ConductorMessage message) {
        post.conductor().post(message);
    }

    /** Makes all of them look at what has changed. */
    void review() {
        tellConductor(new ConductorMessage.ReviewAll());
        tellAll(Shard::review);
    }

    private static Function<Shard, Boolean> answering(Consumer<Shard> work) {
        return shard -> {
            work.accept(shard);
            return true;
        };
    }
}
