package pgring.testkit;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;

/** Stands in front of a loopback port, and makes each connection wait before any byte passes: a slow or hung server. */
public final class GatedRelay implements AutoCloseable {
    private final ServerSocket listener = Io.get(() -> new ServerSocket(0, 1024, InetAddress.ofLiteral(Io.LOOPBACK)));
    private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
    private final AtomicInteger connections = new AtomicInteger();
    private final int target;
    private final Io.Action gate;

    /** The gate runs for each connection, and may block until the relay is closed. */
    public GatedRelay(int target, Io.Action gate) {
        this.target = target;
        this.gate = gate;
        var _ = threads.submit(this::accept);
    }

    public int port() {
        return listener.getLocalPort();
    }

    /** How many it has accepted. */
    public int connections() {
        return connections.get();
    }

    @Override
    public void close() {
        threads.shutdownNow();
        Io.run(listener::close);
    }

    private int accept() throws IOException {
        while (true) {
            Socket client = listener.accept();
            connections.incrementAndGet();
            var _ = threads.submit(() -> relay(client));
        }
    }

    private long relay(Socket client) throws Exception {
        try (client) {
            gate.run();
            try (Socket server = new Socket(InetAddress.ofLiteral(Io.LOOPBACK), target)) {
                var _ = threads.submit(() -> server.getInputStream().transferTo(client.getOutputStream()));
                return client.getInputStream().transferTo(server.getOutputStream());
            }
        }
    }
}
