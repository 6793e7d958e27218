package pgring.fuzz.simulation;

import java.util.List;
import java.util.SplittableRandom;
import java.util.random.RandomGenerator;

/** One stream of chance. Each part has its own, so that a smaller scenario leaves the other parts much as they were. */
final class Dice implements RandomGenerator {
    private final SplittableRandom random;

    Dice(long seed, String part) {
        random = new SplittableRandom(new SplittableRandom(seed).nextLong() + part.hashCode());
    }

    @Override
    public long nextLong() {
        return random.nextLong();
    }

    boolean oneIn(int odds) {
        return nextInt(odds) == 0;
    }

    /** Mostly below the mean, and now and then several times as much. */
    long about(long mean) {
        return (long) (-StrictMath.log(1 - nextDouble()) * mean);
    }

    <T> T among(List<T> choices) {
        return choices.get(nextInt(choices.size()));
    }

    int oneOf(int... choices) {
        return choices[nextInt(choices.length)];
    }
}
