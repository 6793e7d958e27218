package pgring.admin.ops;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.junit.jupiter.api.Test;
import pgring.admin.FakePooler;
import pgring.config.Config;
import pgring.wire.PgError;

class FailureWatchTest {
    private final Config config = new FakePooler("server_login_retry = 15").config();
    private volatile boolean hostListens;
    private final FailureWatch watch = new FailureWatch(_ -> hostListens);

    @Test
    void anOutageLastsUntilTheHostIsBack() {
        PgError refused = PgError.error("08006", "connection refused");
        assertThat(isOver(refused, 0)).isFalse();
        assertThat(isOver(refused, 3600)).isFalse();

        hostListens = true;
        assertThat(isOver(refused, 3601)).isTrue();
        assertThat(isOver(PgError.error("57P03", "starting up"), 3602)).isFalse();
    }

    @Test
    void aRejectionLastsWhileItIsRepeated() {
        hostListens = true;
        PgError first = PgError.fatal("28P01", "wrong password");
        PgError second = PgError.fatal("28P01", "wrong password");

        assertThat(isOver(first, 0)).isFalse();
        assertThat(isOver(second, 15)).isFalse();
        assertThat(isOver(second, 30)).isFalse();
        assertThat(isOver(second, 33)).isTrue();
    }

    private boolean isOver(PgError failure, long atSeconds) {
        watch.review(Map.of(FakePooler.APP, failure), config, SECONDS.toNanos(atSeconds));
        return watch.isOver(FakePooler.APP);
    }
}
