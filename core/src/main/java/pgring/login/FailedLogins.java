package pgring.login;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.util.Arrays;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;
import pgring.auth.Fingerprint;

/**
 * Counts wrong passwords by address and user, and says how long an answer must wait. Nobody is ever locked out: the
 * wait has a ceiling, and a right password ends it. All shards share it. Lock-free.
 */
final class FailedLogins {
    static final int FREE_FAILURES = 5;
    static final long FIRST_DELAY_NS = 100_000_000;
    static final long MEMORY_NS = 300_000_000_000L;

    /** A newer pair takes an older one's slot. Nobody can aim at a slot, since fingerprints are unpredictable. */
    private static final int SLOTS = 16_384;

    private static final int MAX_DOUBLINGS = 20;

    private record Streak(String who, int failures, long lastNs) {}

    private final AtomicReferenceArray<@Nullable Streak> streaks = new AtomicReferenceArray<>(SLOTS);

    /** Spares every login the fingerprint while nobody is failing. */
    private volatile long quietFromNs;

    /** Notes how a check ended, and returns how long to keep that from the client. */
    long onVerdict(@Nullable InetAddress address, String user, boolean failed, long nowNs, long maxDelayNs) {
        if (maxDelayNs == 0 || (!failed && nowNs >= quietFromNs)) {
            return 0;
        }
        // A directory takes "Ada " for "ada", so spelling must not buy further guesses.
        String who = Fingerprint.of(
                origin(address), user.strip().toLowerCase(Locale.ROOT).getBytes(UTF_8));
        int slot = Math.floorMod(who.hashCode(), SLOTS);
        Streak before;
        if (failed) {
            quietFromNs = nowNs + MEMORY_NS;
            before = streaks.getAndUpdate(slot, old -> new Streak(who, failures(old, who, nowNs) + 1, nowNs));
        } else {
            before = streaks.getAndUpdate(slot, old -> failures(old, who, nowNs) > 0 ? null : old);
        }
        int excess = failures(before, who, nowNs) - FREE_FAILURES;
        return excess < 0 ? 0 : Math.min(maxDelayNs, FIRST_DELAY_NS << excess);
    }

    private static int failures(@Nullable Streak streak, String who, long nowNs) {
        return streak != null && streak.who().equals(who) && nowNs - streak.lastNs() < MEMORY_NS
                ? Math.min(streak.failures(), FREE_FAILURES + MAX_DOUBLINGS)
                : 0;
    }

    /** One IPv6 host usually has a whole /64 to choose addresses from. */
    private static byte[] origin(@Nullable InetAddress address) {
        byte[] bytes = address == null ? new byte[0] : address.getAddress();
        return address instanceof Inet6Address ? Arrays.copyOf(bytes, 8) : bytes;
    }
}
