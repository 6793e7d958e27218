package pgring.server;

import static java.util.Objects.requireNonNullElse;

import java.net.InetSocketAddress;
import java.net.SocketAddress;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.context.ShardContext;
import pgring.context.Tcp;
import pgring.metrics.TlsOutcome;
import pgring.startup.StartupPacket;
import pgring.tls.TlsContext;
import pgring.transport.Link;
import pgring.transport.LinkOwner;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;

/** Connects to one address and settles TLS. Its caller keeps the deadline. */
final class Dial implements LinkOwner {
    /** Exactly one of these is called, unless the caller has closed the link. */
    interface Outcome {
        /** The callee takes the link over. */
        void onLinked(Link link);

        void onDialFailed(String failure);
    }

    private final ShardContext context;
    private final String host;
    private final @Nullable TlsContext tls;
    private final Outcome outcome;
    private final Link link;

    private Dial(ShardContext context, SocketAddress address, String host, @Nullable TlsContext tls, Outcome outcome) {
        this.context = context;
        this.host = host;
        this.tls = address instanceof InetSocketAddress ? tls : null;
        this.outcome = outcome;
        link = context.transport.connect(address, Tcp.options(context.config()), this);
    }

    static Link start(
            ShardContext context, SocketAddress address, String host, @Nullable TlsContext tls, Outcome outcome) {
        return new Dial(context, address, host, tls, outcome).link;
    }

    @Override
    public void onConnected() {
        if (tls == null) {
            outcome.onLinked(link);
        } else {
            context.workspace
                    .writer
                    .beginUntyped()
                    .int32(StartupPacket.SSL_CODE)
                    .end()
                    .sendTo(link);
        }
    }

    @Override
    public int onInput(DirectBuffer buffer, int offset, int length) {
        byte answer = buffer.getByte(offset);
        if (tls == null || link.tls() != null || (answer != 'S' && answer != 'N')) {
            throw new ProtocolViolation("the server did not answer the SSL request");
        } else if (length > 1) {
            throw new ProtocolViolation("received unencrypted data after SSL response");
        } else if (answer == 'S') {
            link.connectTls(tls, tls.nameOf(host));
        } else if (tls.isRequired()) {
            throw new ProtocolViolation("server refused SSL");
        } else {
            outcome.onLinked(link);
        }
        return length;
    }

    @Override
    public void onSecured() {
        // If the server has closed meanwhile, that news comes next.
        if (link.isOpen()) {
            context.counters.onHandshake(TlsOutcome.SERVER_OK);
            outcome.onLinked(link);
        }
    }

    @Override
    public void onBadInput(PgError error) {
        link.close();
        outcome.onDialFailed(error.message());
    }

    @Override
    public void onClosed(@Nullable String failure) {
        if (link.tls() != null) {
            context.counters.onHandshake(TlsOutcome.SERVER_FAILED);
        }
        outcome.onDialFailed(requireNonNullElse(failure, "the server closed the connection"));
    }
}
