package pgring.login;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.InetAddress;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FailedLoginsTest {
    private static final long MAX_NS = 2_000_000_000;

    private final FailedLogins failures = new FailedLogins();
    private long nowNs = 1;

    @Test
    void theDelayDoublesUpToItsCeiling() {
        assertThat(Stream.generate(() -> delayMs("10.0.0.1", "ada", true)).limit(12))
                .containsExactly(0L, 0L, 0L, 0L, 0L, 100L, 200L, 400L, 800L, 1600L, 2000L, 2000L);
    }

    @Test
    void theRightPasswordWaitsOnceAndEndsTheDelay() {
        failOften("10.0.0.1");
        assertThat(delayMs("10.0.0.1", "ada", false)).isEqualTo(2000);
        assertThat(delayMs("10.0.0.1", "ada", false)).isZero();
    }

    @Test
    void otherUsersAndAddressesDoNotWait() {
        failOften("2001:db8::1");
        assertThat(delayMs("2001:db8::1", "bob", false)).isZero();
        assertThat(delayMs("2001:db8:1::1", "ada", false)).isZero();
        assertThat(delayMs("2001:db8::2", "Ada ", true)).isEqualTo(2000);
    }

    @Test
    void failuresAreForgotten() {
        failOften("10.0.0.1");
        nowNs += FailedLogins.MEMORY_NS;
        assertThat(delayMs("10.0.0.1", "ada", true)).isZero();
    }

    private void failOften(String address) {
        for (int i = 0; i < 100; i++) {
            delayMs(address, "ada", true);
        }
    }

    private long delayMs(String address, String user, boolean failed) {
        return failures.onVerdict(InetAddress.ofLiteral(address), user, failed, nowNs, MAX_NS) / 1_000_000;
    }
}
