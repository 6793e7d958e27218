package pgring.nio;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.spi.SelectorProvider;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import pgring.io.Descriptors;
import pgring.io.Engine;
import pgring.io.EngineProvider;
import pgring.io.ListenOptions;
import pgring.io.Listener;
import pgring.io.support.DrivenEngine;

/** Provides the {@code nio} engine. */
public final class NioProvider implements EngineProvider {
    @Override
    public String name() {
        return "nio";
    }

    @Override
    public Optional<String> whyUnavailable() {
        return Optional.empty();
    }

    @Override
    public List<String> unsupported(ListenOptions options) {
        List<String> keys = new ArrayList<>();
        if (options.reusePort() && !supportsReusePort()) {
            keys.add("so_reuseport");
        }
        if (options.deferAccept()) {
            keys.add("tcp_defer_accept");
        }
        if (options.accepted().userTimeoutMs() > 0) {
            keys.add("tcp_user_timeout");
        }
        return keys;
    }

    @Override
    public Map<String, String> features() {
        return Map.of("selector", SelectorProvider.provider().getClass().getSimpleName());
    }

    @Override
    public Listener listen(SocketAddress address, ListenOptions options) throws IOException {
        return NioListener.bind(address, options);
    }

    @Override
    public Descriptors descriptors() throws IOException {
        return new NioDescriptors();
    }

    @Override
    public Engine open() throws IOException {
        return new DrivenEngine<>(new NioDriver());
    }

    private static boolean supportsReusePort() {
        try (ServerSocketChannel probe = ServerSocketChannel.open()) {
            return probe.supportedOptions().contains(StandardSocketOptions.SO_REUSEPORT);
        } catch (IOException e) {
            return false;
        }
    }
}
