package pgring.nio;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.UnixDomainSocketAddress;
import org.junit.jupiter.api.Test;
import pgring.io.EngineProvider;
import pgring.io.ListenOptions;
import pgring.io.SocketOptions;
import pgring.io.contract.EngineContract;

class NioEngineTest extends EngineContract {
    @Override
    protected EngineProvider provider() {
        return load("nio");
    }

    @Test
    void namesTheOptionsThatJavaCannotSet() {
        ListenOptions options = new ListenOptions(1, false, true, new SocketOptions(true, 1, 1, 1, 1000, 0));
        assertThat(provider().unsupported(options)).containsExactly("tcp_defer_accept", "tcp_user_timeout");
    }

    @Test
    void refusesAnAbstractSocketInsteadOfMakingAFile() {
        ListenOptions options = new ListenOptions(1, false, false, SocketOptions.DEFAULTS);
        assertThatThrownBy(() -> provider().listen(UnixDomainSocketAddress.of("@pgring-test"), options))
                .hasMessageContaining("abstract");
    }
}
