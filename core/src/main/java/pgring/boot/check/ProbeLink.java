package pgring.boot.check;

import static java.util.Objects.requireNonNull;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.SocketChannel;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.agrona.DirectBuffer;
import org.agrona.MutableDirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.boot.os.Causes;
import pgring.config.Config;
import pgring.config.Endpoint;
import pgring.config.Keys;
import pgring.config.SslMode;
import pgring.log.Log;
import pgring.tls.TlsContexts;
import pgring.tls.TlsScratch;
import pgring.tls.TlsStream;
import pgring.wire.MessageWriter;

/** A blocking connection to a server, under TLS as the configuration asks. It closes itself when its time is up. */
final class ProbeLink implements TlsStream.Events {
    private static final int SSL_REQUEST = 80877103;
    private static final int READ_BYTES = 16 * 1024;
    private static final long LONGEST_NS = TimeUnit.SECONDS.toNanos(15);

    private final SocketChannel channel;
    private final TlsScratch scratch = new TlsScratch();
    private final ByteArrayOutputStream received = new ByteArrayOutputStream();
    private final ByteArrayOutputStream unsent = new ByteArrayOutputStream();
    private @Nullable TlsStream tls;
    private @Nullable Runnable handshakeWork;
    private @Nullable String tlsEnd;

    private ProbeLink(SocketChannel channel) {
        this.channel = channel;
    }

    static ProbeLink open(Config config, TlsContexts contexts, Endpoint host) throws IOException {
        if (host.isAbstract()) {
            throw new IOException("the check cannot reach an abstract socket; use --offline");
        }
        ProbeLink link =
                new ProbeLink(host.isUnix() ? SocketChannel.open(StandardProtocolFamily.UNIX) : SocketChannel.open());
        long timeoutNs = config.get(Keys.SERVER_CONNECT_TIMEOUT);
        CompletableFuture.delayedExecutor(timeoutNs > 0 ? timeoutNs : LONGEST_NS, TimeUnit.NANOSECONDS)
                .execute(link::closeChannel);
        try {
            link.connect(host);
            SslMode mode = config.get(Keys.SERVER_TLS_SSLMODE);
            if (!host.isUnix() && mode.compareTo(SslMode.PREFER) >= 0) {
                link.negotiate(contexts, host, mode);
            }
            return link;
        } catch (IOException e) {
            link.close(new byte[0]);
            throw explained(e);
        }
    }

    private void connect(Endpoint host) throws IOException {
        channel.connect(
                host.isUnix()
                        ? UnixDomainSocketAddress.of(host.socketPath())
                        : new InetSocketAddress(InetAddress.getByName(host.host()), host.port()));
    }

    private void negotiate(TlsContexts contexts, Endpoint host, SslMode mode) throws IOException {
        write(new MessageWriter().beginUntyped().int32(SSL_REQUEST).end().toBytes());
        byte answer = read(1)[0];
        if ((answer != 'S' && answer != 'N') || received.size() > 0) {
            throw new IOException("it does not answer as PostgreSQL does");
        }
        if (answer == 'N') {
            if (mode.requiresTls()) {
                throw new IOException("the server offers no TLS, and server_tls_sslmode is " + mode.keyword());
            }
            return;
        }
        TlsStream stream = TlsStream.connect(requireNonNull(contexts.forServers()), host.host(), this);
        tls = stream;
        stream.begin();
        while (!stream.isOpen()) {
            Runnable work = handshakeWork;
            handshakeWork = null;
            if (work == null) {
                receive();
            } else {
                work.run();
                stream.resume(scratch);
            }
        }
    }

    byte @Nullable [] channelBinding() {
        return tls == null ? null : tls.channelBinding();
    }

    String description() {
        return tls == null ? " without TLS" : " over " + tls.description();
    }

    void write(byte[] bytes) throws IOException {
        if (tls == null) {
            unsent.writeBytes(bytes);
        } else {
            tls.send(scratch, new UnsafeBuffer(bytes), 0, bytes.length);
        }
        flush();
    }

    byte[] read(int length) throws IOException {
        try {
            while (received.size() < length) {
                receive();
            }
        } catch (IOException e) {
            throw explained(e);
        }
        byte[] all = received.toByteArray();
        received.reset();
        received.write(all, length, all.length - length);
        return Arrays.copyOf(all, length);
    }

    void close(byte[] closing) {
        try {
            write(closing);
        } catch (IOException alreadyGone) {
            // Then there is nobody to take leave of.
        }
        if (tls != null) {
            tls.close(scratch);
        }
        closeChannel();
    }

    private void receive() throws IOException {
        if (tlsEnd != null) {
            throw new IOException(tlsEnd);
        }
        flush();
        ByteBuffer buffer = ByteBuffer.allocate(READ_BYTES);
        int length = channel.read(buffer);
        if (length < 0) {
            throw new EOFException("the server closed the connection");
        } else if (tls == null) {
            received.write(buffer.array(), 0, length);
        } else {
            tls.receive(scratch, new UnsafeBuffer(buffer.array()), 0, length);
        }
    }

    private void flush() throws IOException {
        ByteBuffer bytes = ByteBuffer.wrap(unsent.toByteArray());
        unsent.reset();
        while (bytes.hasRemaining()) {
            channel.write(bytes);
        }
    }

    private void closeChannel() {
        try {
            channel.close();
        } catch (IOException e) {
            Log.debug("cannot close a probe: " + Causes.of(e));
        }
    }

    private static IOException explained(IOException e) {
        return e instanceof ClosedChannelException ? new IOException("no answer within server_connect_timeout", e) : e;
    }

    private static byte[] copy(DirectBuffer buffer, int offset, int length) {
        byte[] bytes = new byte[length];
        buffer.getBytes(offset, bytes);
        return bytes;
    }

    @Override
    public void sendCiphertext(DirectBuffer buffer, int offset, int length) {
        unsent.writeBytes(copy(buffer, offset, length));
    }

    @Override
    public void onPlaintext(MutableDirectBuffer buffer, int offset, int length) {
        received.writeBytes(copy(buffer, offset, length));
    }

    @Override
    public void onHandshakeDone() {}

    @Override
    public void onTlsClosed(@Nullable String failure) {
        tlsEnd = Objects.requireNonNullElse(failure, "the server closed the connection");
    }

    @Override
    public void offload(Runnable work) {
        handshakeWork = work;
    }
}
