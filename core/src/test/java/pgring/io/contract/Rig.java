package pgring.io.contract;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.agrona.concurrent.UnsafeBuffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import pgring.io.Engine;
import pgring.io.EngineProvider;
import pgring.io.ListenOptions;
import pgring.io.Listener;
import pgring.io.Socket;
import pgring.io.SocketOptions;

/** One engine on the test's own thread, with plain blocking channels as its peers. */
abstract class Rig {
    /** Far longer than any wait should be, so that sleeping this long means that the engine missed something. */
    static final long STALL_NS = SECONDS.toNanos(40);

    static final InetSocketAddress LOOPBACK = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    static final ListenOptions OPTIONS = new ListenOptions(4096, false, false, SocketOptions.DEFAULTS);

    /** Where a listener is bound. */
    enum Transport {
        TCP,
        UNIX
    }

    final EngineProvider provider;
    final Arrivals arrivals = new Arrivals();
    private final List<AutoCloseable> resources = new ArrayList<>();
    private final Map<Transport, Listener> listeners = new EnumMap<>(Transport.class);
    Engine engine;

    @TempDir
    Path directory;

    Rig(EngineProvider provider) {
        this.provider = provider;
    }

    @BeforeEach
    void openEngine() throws IOException {
        assertThat(provider.whyUnavailable()).isEmpty();
        engine = provider.open();
    }

    @AfterEach
    void closeAll() throws Exception {
        engine.close();
        for (AutoCloseable resource : resources) {
            resource.close();
        }
    }

    <T extends AutoCloseable> T closing(T resource) {
        resources.add(resource);
        return resource;
    }

    SocketAddress freeAddress(Transport transport) {
        return transport == Transport.TCP
                ? LOOPBACK
                : UnixDomainSocketAddress.of(directory.resolve("s" + resources.size()));
    }

    Listener listen(SocketAddress address) throws IOException {
        Listener listener = closing(provider.listen(address, OPTIONS));
        engine.startAccepting(listener, arrivals);
        return listener;
    }

    SocketChannel dial(Transport transport) throws IOException {
        if (!listeners.containsKey(transport)) {
            listeners.put(transport, listen(freeAddress(transport)));
        }
        return closing(SocketChannel.open(listeners.get(transport).address()));
    }

    Socket accepted() {
        until(() -> !arrivals.sockets.isEmpty());
        return arrivals.sockets.remove();
    }

    /** Gives the handler a new connection, and returns its other end. */
    SocketChannel attach(Transport transport, Recorder handler) throws IOException {
        SocketChannel peer = dial(transport);
        handler.slot = engine.adopt(accepted(), handler);
        return peer;
    }

    /** Relays between two new connections, and returns their other ends. */
    List<SocketChannel> join(Transport transport, Relay first, Relay second) throws IOException {
        first.other = second;
        second.other = first;
        return List.of(attach(transport, first), attach(transport, second));
    }

    void send(Recorder handler, byte[] bytes) {
        engine.send(handler.slot, new UnsafeBuffer(bytes), 0, bytes.length);
    }

    void send(Recorder handler, String text) {
        send(handler, text.getBytes(UTF_8));
    }

    /** Turns the engine until a handler or a {@link #background} task has made the condition true. */
    void until(BooleanSupplier condition) {
        turnUntil(engine, STALL_NS, condition);
    }

    /** For a condition that no event announces. */
    void eventually(BooleanSupplier condition) {
        turnUntil(engine, MILLISECONDS.toNanos(2), condition);
    }

    static void turnUntil(Engine turned, long waitNs, BooleanSupplier condition) {
        long startNs = System.nanoTime();
        while (!condition.getAsBoolean()) {
            turned.await(waitNs);
            if (System.nanoTime() - startNs >= STALL_NS) {
                throw new AssertionError("stalled with " + turned.gauges());
            }
            turned.dispatch();
        }
    }

    void turns(int count) {
        for (int i = 0; i < count; i++) {
            engine.await(0);
            engine.dispatch();
        }
    }

    /** Runs a peer's blocking work on another thread, and wakes the engine when it is done. */
    <T> CompletableFuture<T> background(Callable<T> work) {
        CompletableFuture<T> result = new CompletableFuture<>();
        Engine woken = engine;
        Thread.ofPlatform().daemon().start(() -> {
            try {
                result.complete(work.call());
            } catch (Exception | AssertionError e) {
                result.completeExceptionally(e);
            }
            woken.wakeUp();
        });
        return result;
    }

    <T> T finish(CompletableFuture<T> task) {
        until(task::isDone);
        return task.join();
    }

    /** Turns the engine while a peer does blocking work. */
    <T> T serve(Callable<T> work) {
        return finish(background(work));
    }

    void assertNothingIsHeld() {
        eventually(() -> engine.gauges().sockets() == 0);
        turns(2);
        assertThat(engine.gauges().buffersInUse()).isZero();
        assertThat(engine.gauges().spillBytes()).isZero();
    }

    static byte[] noise(int length, long seed) {
        byte[] bytes = new byte[length];
        new SplittableRandom(seed).nextBytes(bytes);
        return bytes;
    }

    static void assertSameBytes(byte[] actual, byte[] expected) {
        assertThat(Arrays.mismatch(actual, expected))
                .as("first difference between %d bytes and the %d expected", actual.length, expected.length)
                .isEqualTo(-1);
    }

    static int write(SocketChannel peer, byte[] bytes) throws IOException {
        for (int at = 0; at < bytes.length; ) {
            at += peer.write(ByteBuffer.wrap(bytes, at, Math.min(bytes.length - at, 256 * 1024)));
        }
        return bytes.length;
    }

    static int write(SocketChannel peer, String text) throws IOException {
        return write(peer, text.getBytes(UTF_8));
    }

    /** Reads this many bytes, or up to the end of the stream. */
    static byte[] read(SocketChannel peer, int limit) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        ByteBuffer piece = ByteBuffer.allocate(Math.min(limit, 64 * 1024));
        while (bytes.size() < limit
                && peer.read(piece.clear().limit(Math.min(piece.capacity(), limit - bytes.size()))) >= 0) {
            bytes.write(piece.array(), 0, piece.position());
        }
        return bytes.toByteArray();
    }

    static String readText(SocketChannel peer, int limit) throws IOException {
        return new String(read(peer, limit), UTF_8);
    }

    static void reset(SocketChannel peer) throws IOException {
        peer.setOption(StandardSocketOptions.SO_LINGER, 0);
        peer.close();
    }
}
