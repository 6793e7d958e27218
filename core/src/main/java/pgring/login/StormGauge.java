package pgring.login;

/**
 * Tells a storm from busy times: many logins are unfinished at once, or the number of connections leaps. Clients that come
 * and go, however fast, are none. Any shard may use it, and a race misjudges one period at worst.
 */
final class StormGauge {
    static final int THRESHOLD = 64;

    private volatile int connectionsBefore;
    private volatile boolean storm;

    boolean isStorm() {
        return storm;
    }

    /** A storm can begin with any connection. */
    void onArrival(int unfinished, int clients) {
        if (!storm && isSurging(unfinished, clients)) {
            storm = true;
        }
    }

    /** It ends only with a calm period, so that the verdict does not flutter. */
    void onPeriodEnd(int unfinished, int clients) {
        storm = isSurging(unfinished, clients);
        connectionsBefore = unfinished + clients;
    }

    private boolean isSurging(int unfinished, int clients) {
        return unfinished > THRESHOLD || unfinished + clients - connectionsBefore > THRESHOLD;
    }
}
