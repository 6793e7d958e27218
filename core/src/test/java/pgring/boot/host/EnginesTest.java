package pgring.boot.host;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.SocketAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import pgring.config.Config;
import pgring.config.EngineChoice;
import pgring.config.Keys;
import pgring.io.Descriptors;
import pgring.io.Engine;
import pgring.io.EngineProvider;
import pgring.io.ListenOptions;
import pgring.io.Listener;

class EnginesTest {
    private final EngineProvider nio = new Fake("nio", Optional.empty());
    private final Engines forbidden =
            new Engines(List.of(nio, new Fake("io_uring", Optional.of("seccomp forbids it"))));

    private record Fake(String name, Optional<String> whyUnavailable) implements EngineProvider {
        @Override
        public List<String> unsupported(ListenOptions options) {
            return List.of("so_reuseport", "tcp_defer_accept");
        }

        @Override
        public Map<String, String> features() {
            return Map.of();
        }

        @Override
        public Listener listen(SocketAddress address, ListenOptions options) {
            throw new AssertionError("nothing may be bound");
        }

        @Override
        public Descriptors descriptors() {
            throw new UnsupportedOperationException();
        }

        @Override
        public Engine open() {
            throw new AssertionError("nothing may be opened");
        }
    }

    @Test
    void autoPrefersIoUringAndFallsBack() {
        EngineProvider uring = new Fake("io_uring", Optional.empty());
        assertThat(new Engines(List.of(nio, uring)).choose(EngineChoice.AUTO)).isSameAs(uring);
        assertThat(forbidden.choose(EngineChoice.AUTO)).isSameAs(nio);
    }

    @Test
    void anEngineThatWasAskedForMustWork() {
        assertThatThrownBy(() -> forbidden.choose(EngineChoice.IO_URING))
                .hasMessage("engine io_uring cannot start: seccomp forbids it");
    }

    @Test
    void onlyKeysThatWereSetAreReportedAndAMissingReusePortIsRefused() {
        Config config = Config.parse("[pgbouncer]\nso_reuseport = 1", "");
        assertThat(Listeners.unsupportedKeys(config, nio)).containsExactly(Keys.SO_REUSEPORT);
        assertThatThrownBy(() -> new Listeners(config, nio).bind(config))
                .hasMessageContaining("so_reuseport is not supported");
    }
}
