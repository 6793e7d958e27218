package pgring.uring;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgring.io.Acceptor;
import pgring.io.Engine;
import pgring.io.EngineProvider;
import pgring.io.ListenOptions;
import pgring.io.Listener;
import pgring.io.Socket;
import pgring.io.SocketOptions;
import pgring.uring.generated.Linux;

/** What only this engine offers. */
@Timeout(60)
class UringProviderTest {
    private static final ListenOptions PLAIN = new ListenOptions(16, false, false, SocketOptions.DEFAULTS);

    private final EngineProvider provider = new UringProvider();

    @Test
    void findsTheFastPathOnACurrentKernel() {
        assertThat(provider.whyUnavailable()).isEmpty();
        assertThat(provider.features())
                .containsEntry("defer_taskrun", "on")
                .containsEntry("multishot_receive", "on")
                .containsEntry("quiet_sends", "on");
        assertThat(Probe.hasReliableEnd("6.19.3-generic")).isFalse();
        assertThat(Probe.hasReliableEnd("10.1")).isTrue();
    }

    @Test
    void anAcceptedSocketHasItsListenersOptions() throws IOException {
        SocketOptions options = new SocketOptions(true, 61, 7, 4, 9000, 65536);
        InetAddress loopback = InetAddress.getLoopbackAddress();
        try (Libc libc = new Libc();
                Listener listener = provider.listen(
                        new InetSocketAddress(loopback, 0), new ListenOptions(16, false, true, options));
                SocketChannel client = SocketChannel.open(listener.address())) {
            client.write(ByteBuffer.allocate(1));
            UringSocket socket = accept(listener);
            Sockets sockets = new Sockets(libc);
            int tcp = Linux.IPPROTO_TCP();
            assertThat(sockets.option(socket.fd(), tcp, Linux.TCP_NODELAY())).isOne();
            assertThat(sockets.option(socket.fd(), tcp, Linux.TCP_KEEPIDLE())).isEqualTo(61);
            assertThat(sockets.option(socket.fd(), tcp, Linux.TCP_KEEPINTVL())).isEqualTo(7);
            assertThat(sockets.option(socket.fd(), tcp, Linux.TCP_KEEPCNT())).isEqualTo(4);
            assertThat(sockets.option(socket.fd(), tcp, Linux.TCP_USER_TIMEOUT()))
                    .isEqualTo(9000);
            assertThat(sockets.option(socket.fd(), Linux.SOL_SOCKET(), Linux.SO_KEEPALIVE()))
                    .isOne();
            // The kernel doubles it, for its own bookkeeping.
            assertThat(sockets.option(socket.fd(), Linux.SOL_SOCKET(), Linux.SO_SNDBUF()))
                    .isEqualTo(2 * 65536);
            socket.discard();
        }
    }

    @Test
    void wildcardListenersOfBothFamiliesShareAPortAndKnowWhereAClientCameIn() throws IOException {
        try (Listener four = provider.listen(new InetSocketAddress(InetAddress.ofLiteral("0.0.0.0"), 0), PLAIN)) {
            int port = ((InetSocketAddress) four.address()).getPort();
            SocketAddress loopback = new InetSocketAddress(InetAddress.ofLiteral("::1"), port);
            try (Listener six = provider.listen(new InetSocketAddress(InetAddress.ofLiteral("::"), port), PLAIN);
                    SocketChannel client = SocketChannel.open(loopback)) {
                UringSocket socket = accept(six);
                assertThat(socket.localAddress()).isEqualTo(loopback);
                assertThat(socket.remoteAddress()).isEqualTo(client.getLocalAddress());
                socket.discard();
            }
        }
    }

    @Test
    void anAbstractSocketHasExactlyItsNameAndNoFile() throws IOException {
        String name = "@pgring-test-" + ProcessHandle.current().pid();
        UnixDomainSocketAddress address = UnixDomainSocketAddress.of(name);
        try (Libc libc = new Libc();
                Listener listener = provider.listen(address, PLAIN)) {
            assertThat(Files.readString(Path.of("/proc/net/unix"), ISO_8859_1)).contains(" " + name + "\n");
            assertThat(address.getPath()).doesNotExist();
            UringSocket client = new Sockets(libc).startConnect(address, SocketOptions.DEFAULTS);
            UringSocket server = accept(listener);
            assertThat(server.peerIdentity()).isNotNull().isEqualTo(client.peerIdentity());
            client.discard();
            server.discard();
        }
    }

    @Test
    void anAccountWithoutANameGoesByItsNumber() {
        assertThat(UringSocket.userName(0)).isEqualTo("root");
        assertThat(UringSocket.userName(-7)).isEqualTo("4294967289");
    }

    @ParameterizedTest
    @CsvSource({
        "1,  2, 2, kernel.io_uring_disabled is 2",
        "1,  1, 0, kernel.io_uring_group",
        "1,  0, 2, seccomp",
        "38, 0, 2, seccomp",
        "13, 0, 0, SELinux",
        "38, 0, 0, built without io_uring",
        "22, 0, 2, kernel version 5.15.0 is too old",
        "12, 0, 0, ulimit -l",
        "24, 0, 0, io_uring_setup: Too many open files"
    })
    void namesTheCauseOfARefusal(int errno, String disabled, String seccomp, String cause, @TempDir Path proc)
            throws IOException {
        Files.writeString(
                Files.createDirectories(proc.resolve("sys/kernel")).resolve("io_uring_disabled"), disabled + "\n");
        Files.writeString(
                Files.createDirectories(proc.resolve("self")).resolve("status"), "Seccomp:\t" + seccomp + "\n");
        assertThat(Unavailable.explain(new SystemCallException("io_uring_setup", errno), proc, "5.15.0"))
                .contains(cause);
    }

    @Test
    void namesAnotherPlatform() {
        assertThat(Unavailable.onPlatform("Mac OS X", "aarch64").orElseThrow()).contains("only on Linux");
        assertThat(Unavailable.onPlatform("Linux", "s390x").orElseThrow()).contains("s390x");
    }

    private UringSocket accept(Listener listener) throws IOException {
        CompletableFuture<Socket> accepted = new CompletableFuture<>();
        try (Engine engine = provider.open()) {
            engine.startAccepting(listener, new Acceptor() {
                @Override
                public void onAccepted(Socket socket) {
                    accepted.complete(socket);
                }

                @Override
                public void onAcceptFailed(String failure) {
                    throw new AssertionError(failure);
                }
            });
            while (!accepted.isDone() && !Thread.currentThread().isInterrupted()) {
                engine.await(1_000_000_000);
                engine.dispatch();
            }
        }
        return (UringSocket) requireNonNull(accepted.getNow(null));
    }
}
