package pgring.mail;

import java.util.concurrent.atomic.AtomicBoolean;
import org.agrona.concurrent.ManyToOneConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * Many senders, one reader. It is linked rather than bounded, so that two shards can never wait on each other; every
 * message stands for a connection, a pool or a command, and those have limits.
 */
public final class Mailbox<T> {
    private final ManyToOneConcurrentLinkedQueue<T> queue = new ManyToOneConcurrentLinkedQueue<>();
    private final AtomicBoolean readerAsleep = new AtomicBoolean();
    private volatile Runnable wakeUp = () -> {};
    private long received;

    /** Says how to end the reader's sleep. */
    public void wakeWith(Runnable action) {
        wakeUp = action;
    }

    public void post(T message) {
        queue.add(message);
        if (readerAsleep.get() && readerAsleep.compareAndSet(true, false)) {
            wakeUp.run();
        }
    }

    public @Nullable T poll() {
        T message = queue.poll();
        received += message == null ? 0 : 1;
        return message;
    }

    public boolean isEmpty() {
        return queue.isEmpty();
    }

    /** How many messages the reader has taken. For the reader only. */
    public long received() {
        return received;
    }

    /** Announces that the reader will sleep, and returns false if it must not, as a message came first. */
    public boolean trySleep() {
        readerAsleep.set(true);
        return queue.isEmpty();
    }

    public void onAwake() {
        readerAsleep.setRelease(false);
    }
}
