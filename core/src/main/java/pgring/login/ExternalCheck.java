package pgring.login;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;
import pgring.config.Config;
import pgring.config.Keys;
import pgring.context.ShardContext;
import pgring.context.Watched;
import pgring.external.Unavailable;
import pgring.external.Verdict;
import pgring.io.Offload;
import pgring.log.Log;

/**
 * One question to somebody outside about one credential. It runs on a virtual thread, under its kind's limit and a
 * deadline. Logins that bring the same credential while it runs, or shortly after it has passed, share its verdict.
 */
final class ExternalCheck implements Watched {
    /** Asks the question. It may block, for about this long. */
    @FunctionalInterface
    interface Question {
        Verdict ask(Duration limit) throws Unavailable;
    }

    /** The question's own time limit ends first, so that the log can say who did not answer. */
    private static final long GRACE_NS = 200_000_000;

    private final Chain.Node<Watched> watchNode = new Chain.Node<>(this);
    private final CompletableFuture<Verdict> verdict = new CompletableFuture<>();
    private final Logins logins;
    private final Config config;
    private final @Nullable String fingerprint;
    private final String place;
    private final long deadlineNs;
    private volatile long reusableUntilNs = Long.MAX_VALUE;

    private ExternalCheck(Attempt attempt, @Nullable String fingerprint) {
        this.fingerprint = fingerprint;
        logins = attempt.caller().logins;
        config = attempt.config();
        place = attempt.rule().place();
        deadlineNs = logins.context.nowNs() + config.get(Keys.AUTH_CHECK_TIMEOUT);
    }

    /**
     * Hands the verdict over on the caller's shard.
     *
     * @param fingerprint of all that the verdict depends on, or null if it must never be shared
     */
    static void run(
            Attempt attempt,
            Offload.Kind kind,
            @Nullable String fingerprint,
            Question question,
            Consumer<Verdict> then) {
        ShardContext context = attempt.caller().context;
        ExternalCheck fresh = new ExternalCheck(attempt, fingerprint);
        ExternalCheck shared = fingerprint == null
                ? fresh
                : fresh.logins.ledger.externalChecks.merge(
                        fingerprint,
                        fresh,
                        (old, _) -> old.config == fresh.config && context.nowNs() < old.reusableUntilNs ? old : fresh);
        var _ = shared.verdict.thenAccept(found -> context.complete(() -> then.accept(found)));
        if (shared == fresh) {
            fresh.start(kind, question);
        }
    }

    @Override
    public Chain.Node<Watched> watchNode() {
        return watchNode;
    }

    @Override
    public void onTick() {
        long nowNs = logins.context.nowNs();
        if (!verdict.isDone() && nowNs - deadlineNs >= GRACE_NS) {
            end(new Verdict.Unknown("no answer within auth_check_timeout"));
        }
        if (nowNs >= reusableUntilNs) {
            watchNode.unlink();
            if (fingerprint != null) {
                logins.ledger.externalChecks.remove(fingerprint, this);
            }
        }
    }

    private void start(Offload.Kind kind, Question question) {
        ShardContext context = logins.context;
        context.watch(this);
        // A check outlives a client that hangs up, so the limit on logins does not bound them by itself.
        AtomicInteger unfinished =
                logins.ledger.externalChecksUnfinished.computeIfAbsent(kind, _ -> new AtomicInteger());
        if (unfinished.incrementAndGet() > config.get(Keys.MAX_LOGINS_IN_PROGRESS)) {
            unfinished.decrementAndGet();
            end(new Verdict.Unknown("too many checks are waiting (max_logins_in_progress)"));
            return;
        }
        context.offload(kind, () -> ask(question), found -> {
            unfinished.decrementAndGet();
            end(found);
        });
    }

    /** Runs off the shard. */
    private Verdict ask(Question question) {
        long leftNs = deadlineNs - logins.context.commons.clock.nowNs();
        try {
            return leftNs > 0
                    ? question.ask(Duration.ofNanos(leftNs))
                    : new Verdict.Unknown("earlier checks took all of auth_check_timeout");
        } catch (Unavailable e) {
            return new Verdict.Unknown(e.reason());
        }
    }

    private void end(Verdict found) {
        if (verdict.isDone()) {
            return;
        }
        if (found instanceof Verdict.Unknown(String reason)) {
            Log.warn("cannot check a login under " + place + ": " + reason);
        }
        long keepNs = 0;
        if (found instanceof Verdict.Proven proven) {
            long validMs = proven.expiresMs() - logins.context.commons.clock.epochMs();
            keepNs = Math.min(config.get(Keys.AUTH_CACHE_TTL), TimeUnit.MILLISECONDS.toNanos(validMs));
        }
        reusableUntilNs = keepNs > 0 ? logins.context.nowNs() + keepNs : 0;
        verdict.complete(found);
    }
}
