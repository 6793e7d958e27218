package pgring.boot.upgrade;

import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import pgring.mail.Mailbox;
import pgring.upgrade.HandOver;

/** The one thread on which the steps of upgrades run. Shards give it work, so it takes that without a lock. */
final class UpgradeThread implements Executor {
    private final Mailbox<Runnable> mailbox = new Mailbox<>();
    private final AtomicBoolean started = new AtomicBoolean();
    private final Thread thread =
            Thread.ofPlatform().name("pgring-upgrade").daemon().unstarted(this::run);
    private @Nullable Runnable ticker;

    UpgradeThread() {
        mailbox.wakeWith(() -> LockSupport.unpark(thread));
    }

    @Override
    public void execute(Runnable step) {
        mailbox.post(step);
        if (!started.get() && started.compareAndSet(false, true)) {
            thread.start();
        }
    }

    /** Names what runs at each tick, or with null nothing. Only on this thread. */
    void tickWith(@Nullable Runnable action) {
        ticker = action;
    }

    private void run() {
        long nextTickNs = System.nanoTime();
        while (true) {
            if (ticker != null && System.nanoTime() - nextTickNs >= 0) {
                ticker.run();
                nextTickNs = System.nanoTime() + HandOver.TICK_NS;
            }
            Runnable step = mailbox.poll();
            if (step != null) {
                step.run();
            } else if (mailbox.trySleep()) {
                LockSupport.parkNanos(ticker == null ? Long.MAX_VALUE : nextTickNs - System.nanoTime());
            }
            mailbox.onAwake();
        }
    }
}
