package pgring.io.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgring.io.EngineProvider;
import pgring.io.ListenOptions;
import pgring.io.Listener;
import pgring.io.PeerIdentity;
import pgring.io.Socket;
import pgring.io.SocketOptions;

/** Listening, accepting and connecting. */
abstract class ConnectingContract extends Rig {
    private final Recorder handler = new Recorder();

    ConnectingContract(EngineProvider provider) {
        super(provider);
    }

    @ParameterizedTest
    @ValueSource(strings = {"127.0.0.1", "::1"})
    void bothEndsAgreeOnTheAddresses(String host) throws IOException {
        Listener listener = listen(new InetSocketAddress(InetAddress.ofLiteral(host), 0));
        handler.slot = engine.connect(listener.address(), new SocketOptions(true, 60, 5, 3, 0, 65536), handler);
        Socket accepted = accepted();
        until(() -> handler.heard("connected"));
        Socket connected = engine.socket(handler.slot);
        assertThat(connected.remoteAddress()).isEqualTo(listener.address()).isEqualTo(accepted.localAddress());
        assertThat(accepted.remoteAddress()).isEqualTo(connected.localAddress());
        assertThat(accepted.peerIdentity()).isNull();
        accepted.discard();
        until(() -> handler.heard("closed"));
        assertThat(accepted.remoteAddress()).isEqualTo(connected.localAddress());
    }

    @Test
    void aUnixListenerKnowsItsPeersAndRemovesItsFile() throws IOException {
        UnixDomainSocketAddress address = (UnixDomainSocketAddress) freeAddress(Transport.UNIX);
        Listener listener = listen(address);
        closing(SocketChannel.open(address));
        Socket socket = accepted();
        assertThat(socket.peerIdentity())
                .isEqualTo(new PeerIdentity(Files.getOwner(directory).getName(), true));
        assertThat(socket.localAddress()).isEqualTo(listener.address()).isEqualTo(address);
        assertThat(socket.remoteAddress()).isInstanceOf(UnixDomainSocketAddress.class);
        socket.discard();
        listener.close();
        assertThat(address.getPath()).doesNotExist();
    }

    @ParameterizedTest
    @EnumSource
    void bytesSentAndACloseBeforeTheConnectCompletesStillArrive(Transport transport) throws IOException {
        int slot = engine.connect(listen(freeAddress(transport)).address(), SocketOptions.DEFAULTS, handler);
        engine.send(slot, new UnsafeBuffer("cancel".getBytes(UTF_8)), 0, 6);
        engine.close(slot);
        Recorder server = new Recorder();
        server.slot = engine.adopt(accepted(), server);
        until(() -> server.heard("closed"));
        assertThat(server.text()).isEqualTo("cancel");
        assertThat(handler.events).isEmpty();
        assertNothingIsHeld();
    }

    @Test
    void aRefusedConnectIsReportedFromDispatch() throws IOException {
        // Bound and not listening: the port is ours, and refuses.
        SocketChannel holder = closing(SocketChannel.open()).bind(LOOPBACK);
        assertThat(failureOfConnect(holder.getLocalAddress())).contains("refused");
    }

    @Test
    void aConnectThatCannotStartIsReportedFromDispatch() {
        assertThat(failureOfConnect(freeAddress(Transport.UNIX))).contains("No such file");
        assertThat(failureOfConnect(UnixDomainSocketAddress.of(directory.resolve("x".repeat(120)))))
                .contains("too long");
        assertThat(failureOfConnect(InetSocketAddress.createUnresolved("localhost", 1)))
                .contains("not been resolved");
    }

    @Test
    void aConnectCanBeAbandoned() throws IOException {
        SocketAddress address = closing(provider.listen(LOOPBACK, OPTIONS)).address();
        engine.abort(engine.connect(address, SocketOptions.DEFAULTS, handler));
        int slot = engine.connect(address, SocketOptions.DEFAULTS, handler);
        engine.await(0);
        engine.close(slot);
        engine.close(engine.connect(freeAddress(Transport.UNIX), SocketOptions.DEFAULTS, handler));
        assertNothingIsHeld();
        assertThat(handler.events).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void anAddressInUseIsAnError(Transport transport) throws IOException {
        SocketAddress address = listen(freeAddress(transport)).address();
        assertThatThrownBy(() -> provider.listen(address, OPTIONS)).hasMessageContaining("already in use");
        closing(SocketChannel.open(address));
        accepted().discard();
    }

    @Test
    void anOptionThatTheSystemRefusesStopsTheListen() {
        ListenOptions options = new ListenOptions(1, false, false, new SocketOptions(true, 0, 0, 100_000, 0, 0));
        assertThatThrownBy(() -> provider.listen(LOOPBACK, options))
                .isInstanceOf(IOException.class)
                .hasMessageContaining("TCP_KEEPC");
    }

    @Test
    void reusePortLetsTwoListenersShareAnAddress() throws IOException {
        ListenOptions options = new ListenOptions(16, true, false, SocketOptions.DEFAULTS);
        assertThat(provider.unsupported(options)).isEmpty();
        SocketAddress address = closing(provider.listen(LOOPBACK, options)).address();
        assertThat(closing(provider.listen(address, options)).address()).isEqualTo(address);
    }

    @Test
    void acceptingStopsAndStartsAndThePortIsFreeATurnAfterTheStop() throws IOException {
        Listener listener = listen(LOOPBACK);
        turns(1);
        engine.stopAccepting(listener);
        turns(1);
        closing(SocketChannel.open(listener.address()));
        turns(3);
        assertThat(arrivals.sockets).isEmpty();

        engine.startAccepting(listener, arrivals);
        accepted().discard();
        engine.stopAccepting(listener);
        engine.startAccepting(listener, arrivals);
        closing(SocketChannel.open(listener.address()));
        accepted().discard();

        engine.stopAccepting(listener);
        listener.close();
        turns(1);
        assertThatThrownBy(() -> SocketChannel.open(listener.address())).isInstanceOf(ConnectException.class);
        assertThat(arrivals.failures).isEmpty();
    }

    @Test
    void acceptsAStormOfConnections() throws IOException {
        int waves = 4;
        int wave = 4096;
        Listener listener = listen(freeAddress(Transport.UNIX));
        for (int i = 0; i < waves; i++) {
            // A whole accept queue at a time, and all of them open together on our side.
            for (int j = 0; j < wave; j++) {
                try (SocketChannel peer = SocketChannel.open(listener.address())) {
                    write(peer, "hello");
                }
            }
            int expected = (i + 1) * wave;
            until(() -> arrivals.sockets.size() == expected);
        }
        for (Socket socket : arrivals.sockets) {
            engine.adopt(socket, handler);
        }
        until(() -> handler.events.size() == waves * wave);
        assertThat(handler.received.size()).isEqualTo(waves * wave * 5);
        assertThat(arrivals.failures).isEmpty();
        assertNothingIsHeld();
    }

    @Test
    void backsOffWhileDescriptorsRunOutAndThenRecovers() throws Exception {
        Process child = new ProcessBuilder(
                        "sh",
                        "-c",
                        "ulimit -n 200 && exec \"$@\"",
                        "sh",
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
                        "--enable-native-access=ALL-UNNAMED",
                        "-XX:+UseSerialGC",
                        "-XX:TieredStopAtLevel=1",
                        "-cp",
                        System.getProperty("java.class.path"),
                        DescriptorShortage.class.getName(),
                        provider.name())
                .redirectErrorStream(true)
                .start();
        try {
            assertThat(new String(child.getInputStream().readAllBytes(), UTF_8))
                    .matches("Too many open files after \\d{1,2} turns, then accepted 5\n");
        } finally {
            child.destroyForcibly();
        }
    }

    private String failureOfConnect(SocketAddress address) {
        Recorder failing = new Recorder();
        failing.slot = engine.connect(address, SocketOptions.DEFAULTS, failing);
        send(failing, "startup");
        assertThat(engine.socket(failing.slot).remoteAddress()).isEqualTo(address);
        assertThat(failing.events).isEmpty();
        until(() -> failing.heard("closed"));
        assertNothingIsHeld();
        assertThat(failing.events).containsExactly("closed");
        return failing.failure;
    }
}
