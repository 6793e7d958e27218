package pgring.testkit.wire;

import java.io.BufferedInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.Channels;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSession;
import javax.net.ssl.SSLSocket;
import org.jspecify.annotations.Nullable;
import pgring.testkit.Io;

/** A blocking TCP, TLS or Unix connection on which no read or write waits longer than a limit. */
final class Link {
    private static final int SURELY_BUFFERED_BYTES = 2048;
    private static final ScheduledThreadPoolExecutor WATCHDOG = watchdog();

    private final Closeable transport;
    private final Duration limit;
    private DataInputStream in;
    private OutputStream out;
    private @Nullable SSLSession session;

    Link(SocketAddress address, Duration limit) throws IOException {
        this.limit = limit;
        if (address instanceof UnixDomainSocketAddress) {
            SocketChannel channel = SocketChannel.open(address);
            transport = channel;
            in = new DataInputStream(new BufferedInputStream(Channels.newInputStream(channel)));
            out = Channels.newOutputStream(channel);
        } else {
            var socket = new Socket();
            socket.setTcpNoDelay(true);
            socket.setSoTimeout((int) limit.toMillis());
            socket.connect(address, (int) limit.toMillis());
            transport = socket;
            in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
            out = socket.getOutputStream();
        }
    }

    void startTls(SSLContext context, boolean alpn) throws IOException {
        var plain = (Socket) transport;
        var socket = (SSLSocket) context.getSocketFactory().createSocket(plain, "localhost", plain.getPort(), true);
        if (alpn) {
            SSLParameters parameters = socket.getSSLParameters();
            parameters.setApplicationProtocols(new String[] {"postgresql"});
            socket.setSSLParameters(parameters);
        }
        socket.startHandshake();
        session = socket.getSession();
        // A resumed session would hide a change of certificate from the next connection.
        session.invalidate();
        in = new DataInputStream(new BufferedInputStream(socket.getInputStream()));
        out = socket.getOutputStream();
    }

    Optional<SSLSession> session() {
        return Optional.ofNullable(session);
    }

    void write(byte[] bytes) {
        guarded(bytes.length > SURELY_BUFFERED_BYTES, () -> {
            out.write(bytes);
            return true;
        });
    }

    /** The next byte, or -1 at the end of the stream. */
    int read() {
        return guarded(transport instanceof SocketChannel, in::read);
    }

    /** The rest of a message whose type has been read. */
    byte[] readBody() {
        return guarded(transport instanceof SocketChannel, () -> {
            int length = in.readInt();
            if (length < 4) {
                throw new IOException("the server sent the message length " + length);
            }
            byte[] body = new byte[length - 4];
            in.readFully(body);
            return body;
        });
    }

    boolean hasInput() {
        return Io.get(in::available) > 0;
    }

    void shutdownOutput() {
        Io.run(
                transport instanceof Socket socket
                        ? socket::shutdownOutput
                        : ((SocketChannel) transport)::shutdownOutput);
    }

    void reset() {
        if (transport instanceof Socket socket && !socket.isClosed()) {
            Io.run(() -> socket.setSoLinger(true, 0));
        }
        close();
    }

    void close() {
        Io.run(transport::close);
    }

    /** Sockets time only reads, and channels nothing, so any other wait is ended by closing the connection. */
    private <T> T guarded(boolean needsAlarm, Callable<T> step) {
        if (!needsAlarm) {
            return Io.get(step);
        }
        var expired = new AtomicBoolean();
        var alarm = WATCHDOG.schedule(
                () -> {
                    expired.set(true);
                    close();
                },
                limit.toMillis(),
                TimeUnit.MILLISECONDS);
        try {
            return Io.get(step);
        } catch (UncheckedIOException failure) {
            throw expired.get() ? new UncheckedIOException(new SocketTimeoutException("timed out")) : failure;
        } finally {
            alarm.cancel(false);
        }
    }

    private static ScheduledThreadPoolExecutor watchdog() {
        var executor = new ScheduledThreadPoolExecutor(
                1, Thread.ofPlatform().daemon().name("wire-timeouts").factory());
        executor.setRemoveOnCancelPolicy(true);
        return executor;
    }
}
