package pgring.bench.rig;

import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;
import pgring.bench.load.Endpoint;
import pgring.testkit.Io;

/**
 * Stands in front of a loopback port, and lengthens every round trip to it. As on a network, bytes that are on their way
 * hold up no others. The whole delay is on the way there, which costs half the wake-ups of two delays.
 */
final class DelayRelay implements AutoCloseable {
    private static final int CHUNK_BYTES = 16_384;
    private static final int MAX_CHUNKS_UNDER_WAY = 1024;

    private final ServerSocket listener = new ServerSocket(0, 4096, InetAddress.ofLiteral(Endpoint.HOST));
    private final ExecutorService threads =
            Executors.newThreadPerTaskExecutor(Thread.ofPlatform().daemon().factory());
    private final int serverPort;
    private final long delayNs;

    /** One without bytes marks the end. */
    @SuppressWarnings("ArrayRecordComponent") // Chunks are never compared.
    private record Chunk(byte[] bytes, long dueNs) {}

    DelayRelay(int serverPort, Duration roundTrip) throws IOException {
        this.serverPort = serverPort;
        delayNs = roundTrip.toNanos();
        start(this::accept);
    }

    int port() {
        return listener.getLocalPort();
    }

    /** A step that fails ends its connection, which the pooler notices and reports. */
    private void start(Io.Action step) {
        var _ = threads.submit(() -> Io.run(step));
    }

    private void accept() throws IOException {
        while (true) {
            Socket client = listener.accept();
            start(() -> relay(client));
        }
    }

    private void relay(Socket client) throws IOException {
        try (client;
                Socket server = new Socket(InetAddress.ofLiteral(Endpoint.HOST), serverPort)) {
            client.setTcpNoDelay(true);
            server.setTcpNoDelay(true);
            BlockingQueue<Chunk> underWay = new ArrayBlockingQueue<>(MAX_CHUNKS_UNDER_WAY);
            start(() -> receive(client, underWay));
            start(() -> deliver(underWay, server));
            server.getInputStream().transferTo(client.getOutputStream());
        }
    }

    private void receive(Socket client, BlockingQueue<Chunk> underWay) throws IOException, InterruptedException {
        byte[] buffer = new byte[CHUNK_BYTES];
        try {
            InputStream in = client.getInputStream();
            for (int count = in.read(buffer); count > 0; count = in.read(buffer)) {
                underWay.put(new Chunk(Arrays.copyOf(buffer, count), System.nanoTime() + delayNs));
            }
        } finally {
            underWay.put(new Chunk(new byte[0], 0));
        }
    }

    private static void deliver(BlockingQueue<Chunk> underWay, Socket server) throws IOException, InterruptedException {
        for (Chunk chunk = underWay.take(); chunk.bytes.length > 0; chunk = underWay.take()) {
            while (System.nanoTime() < chunk.dueNs) {
                LockSupport.parkNanos(chunk.dueNs - System.nanoTime());
            }
            server.getOutputStream().write(chunk.bytes);
        }
        server.shutdownOutput();
    }

    @Override
    public void close() {
        threads.shutdownNow();
        Io.run(listener::close);
    }
}
