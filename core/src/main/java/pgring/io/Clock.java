package pgring.io;

import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** Time, passed in so that a simulation can control it. */
public interface Clock {
    Clock SYSTEM = new Clock() {
        private final long originNs = System.nanoTime() - 1;

        @Override
        public long nowNs() {
            return System.nanoTime() - originNs;
        }

        @Override
        public long epochMs() {
            return System.currentTimeMillis();
        }

        @Override
        public long epochNs() {
            return ChronoUnit.NANOS.between(Instant.EPOCH, Instant.now());
        }
    };

    /** Monotonic, comparable across threads, and above zero. */
    long nowNs();

    long epochMs();

    default long epochNs() {
        return epochMs() * 1_000_000;
    }
}
