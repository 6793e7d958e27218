package pgring.fuzz;

import java.time.Duration;
import net.jqwik.api.AfterFailureMode;
import net.jqwik.api.lifecycle.AroundPropertyHook;
import net.jqwik.api.lifecycle.PropertyExecutionResult;
import net.jqwik.api.lifecycle.PropertyExecutor;
import net.jqwik.api.lifecycle.PropertyLifecycleContext;

/**
 * Runs a property from the seed in {@code pgring.fuzz.seed}, then from each following seed until {@code
 * pgring.fuzz.seconds} have passed. Without them it runs one round from a fixed seed.
 */
public final class Campaign implements AroundPropertyHook {
    @Override
    public PropertyExecutionResult aroundProperty(PropertyLifecycleContext context, PropertyExecutor property) {
        long first = Long.getLong("pgring.fuzz.seed", 1);
        Duration limit = Duration.ofSeconds(Long.getLong("pgring.fuzz.seconds", 0));
        long start = System.nanoTime();
        context.attributes().setAfterFailure(AfterFailureMode.RANDOM_SEED);
        for (long seed = first; ; seed++) {
            context.attributes().setSeed(Long.toString(seed));
            PropertyExecutionResult result = property.execute();
            if (result.status() != PropertyExecutionResult.Status.SUCCESSFUL) {
                String replay = "Replay with: bin/fuzz --minutes 0 --seed " + seed;
                return result.mapToFailed(
                        new AssertionError(replay, result.throwable().orElse(null)));
            }
            if (System.nanoTime() - start >= limit.toNanos()) {
                long tries = (seed - first + 1) * context.attributes().tries().orElseThrow();
                System.out.printf("%s: %d cases passed, seeds %d to %d%n", context.label(), tries, first, seed);
                return result;
            }
        }
    }
}
