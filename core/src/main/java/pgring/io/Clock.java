package pgring.io;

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
    };

    /** Monotonic, comparable across threads, and above zero. */
    long nowNs();

    long epochMs();
}
