package pgring.boot.upgrade;

import org.jspecify.annotations.Nullable;

/** How far one process has got with taking over, for a command that waits to hear. Thread-safe. */
final class Progress {
    private volatile boolean serving;
    private volatile boolean ended;
    private volatile @Nullable String failure;

    void onServing() {
        serving = true;
    }

    /** With null, it has taken everything over. */
    void onEnded(@Nullable String reason) {
        failure = reason;
        ended = true;
    }

    boolean isServing() {
        return serving;
    }

    boolean hasEnded() {
        return ended;
    }

    @Nullable
    String failure() {
        return failure;
    }
}
