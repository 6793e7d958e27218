package pgring.external;

import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Waits for blocking work no longer than a limit. */
public final class TimeLimit {
    private TimeLimit() {}

    /** Runs the work on a virtual thread. At the limit that is interrupted, which closes a socket that it waits on. */
    public static <T> T call(String what, Duration limit, Callable<T> work) throws Unavailable {
        FutureTask<T> task = new FutureTask<>(work);
        Thread.ofVirtual().name("pgring-external").start(task);
        return await(what, limit, task);
    }

    /** Cancels the future at the limit. */
    public static <T> T await(String what, Duration limit, Future<T> future) throws Unavailable {
        try {
            return future.get(limit.toNanos(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof Unavailable known ? known : new Unavailable(what + " failed", e);
        } catch (TimeoutException e) {
            throw new Unavailable(what + " did not answer within " + limit.toMillis() + " ms");
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new Unavailable(what + " was interrupted");
        } finally {
            future.cancel(true);
        }
    }
}
