package pgring.login;

import static java.util.Objects.requireNonNull;

import java.net.InetSocketAddress;
import java.util.List;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.config.Keys;
import pgring.context.ConnectionName;
import pgring.context.ShardContext;
import pgring.io.Socket;
import pgring.metrics.TlsOutcome;
import pgring.proxy.ProxyParser;
import pgring.proxy.ProxyResult;
import pgring.startup.CancelKey;
import pgring.startup.LoginRequest;
import pgring.startup.StartupPacket;
import pgring.tls.TlsContext;
import pgring.transport.LinkOwner;
import pgring.wire.PgError;
import pgring.wire.ProtocolViolation;

/** Reads what a connection sends before any password: a PROXY header, requests for encryption, and its purpose. */
final class Greeting implements LinkOwner {
    private static final byte TLS_HANDSHAKE = 0x16;
    private static final byte TERMINATE = 'X';

    /** PgBouncer applies these whatever ignore_startup_parameters says, so applications count on them. */
    private static final List<String> NEVER_IGNORED =
            List.of("application_name", "client_encoding", "datestyle", "standard_conforming_strings", "timezone");

    private enum Expecting {
        PROXY_HEADER,
        FIRST_PACKET,
        PACKET,
        NOTHING
    }

    private final Caller caller;
    private final ShardContext context;
    private Expecting expecting;
    private boolean askedForSsl;
    private boolean askedForGss;
    private boolean secured;

    private Greeting(Logins logins, Socket socket) {
        context = logins.context;
        caller = new Caller(logins, socket, this);
        boolean proxied = caller.name.address() instanceof InetSocketAddress source
                && context.config().get(Keys.PROXY_PROTOCOL_NETWORKS).contains(source.getAddress());
        expecting = proxied ? Expecting.PROXY_HEADER : Expecting.FIRST_PACKET;
    }

    static void begin(Logins logins, Socket socket) {
        var _ = new Greeting(logins, socket);
    }

    @Override
    public int onInput(DirectBuffer buffer, int offset, int length) {
        int taken = switch (expecting) {
            case PROXY_HEADER -> onProxyHeader(buffer, offset, length);
            case FIRST_PACKET ->
                buffer.getByte(offset) == TLS_HANDSHAKE
                        ? onDirectTls(buffer, offset, length)
                        : onPacket(buffer, offset, length);
            case PACKET -> onPacket(buffer, offset, length);
            case NOTHING -> length;
        };
        if (taken > 0) {
            caller.link.resume();
        }
        return taken;
    }

    @Override
    public void onBadInput(PgError error) {
        caller.refuse(error);
    }

    @Override
    public void onSecured() {
        secured = true;
        context.counters.onHandshake(TlsOutcome.CLIENT_OK);
    }

    @Override
    public void onClosed(@Nullable String failure) {
        if (caller.link.tls() != null && !secured) {
            context.counters.onHandshake(TlsOutcome.CLIENT_FAILED);
        }
        // A load balancer's health check connects and leaves.
        if (failure == null || caller.link.tls() == null) {
            caller.closeQuietly();
        } else {
            caller.close(failure);
        }
    }

    private int onProxyHeader(DirectBuffer buffer, int offset, int length) {
        return switch (ProxyParser.parse(buffer, offset, length)) {
            case ProxyResult.NeedMore _ -> 0;
            case ProxyResult.Invalid invalid -> throw new ProtocolViolation(invalid.reason());
            case ProxyResult.Header header -> {
                if (header.source() != null) {
                    caller.name = new ConnectionName('C', caller.name.id(), null, null, header.source());
                    caller.localAddress = requireNonNull(header.destination());
                }
                expecting = Expecting.FIRST_PACKET;
                yield header.length();
            }
        };
    }

    private int onDirectTls(DirectBuffer buffer, int offset, int length) {
        TlsContext tls = offeredTls();
        if (tls == null) {
            caller.close("direct TLS is not offered here");
        } else {
            expecting = Expecting.PACKET;
            askedForSsl = true;
            askedForGss = true;
            caller.link.acceptTls(tls, buffer, offset, length);
        }
        return length;
    }

    private int onPacket(DirectBuffer buffer, int offset, int length) {
        // No packet is long enough to start with this byte. Drivers send it when told to close while they connect.
        if (buffer.getByte(offset) == TERMINATE) {
            expecting = Expecting.NOTHING;
            caller.closeQuietly();
            return length;
        }
        if (length < Integer.BYTES || length < StartupPacket.length(buffer, offset)) {
            return 0;
        }
        int packetBytes = StartupPacket.length(buffer, offset);
        expecting = Expecting.PACKET;
        switch (StartupPacket.read(buffer, offset)) {
            case StartupPacket.SslRequest _ -> onSslRequest(buffer, length > packetBytes);
            case StartupPacket.GssRequest _ -> onGssRequest();
            case StartupPacket.Cancel(CancelKey key) -> {
                expecting = Expecting.NOTHING;
                CancelRequest.pass(caller, key);
            }
            case StartupPacket.Login packet -> {
                expecting = Expecting.NOTHING;
                List<String> ignored = context.config().get(Keys.IGNORE_STARTUP_PARAMETERS);
                new Authentication(caller, LoginRequest.of(packet, ignored::contains, this::isNeverIgnored)).begin();
            }
        }
        return packetBytes;
    }

    private boolean isNeverIgnored(String setting) {
        return NEVER_IGNORED.contains(setting)
                || context.config().get(Keys.TRACK_EXTRA_PARAMETERS).contains(setting);
    }

    private void onSslRequest(DirectBuffer buffer, boolean moreFollows) {
        TlsContext tls = offeredTls();
        if (askedForSsl) {
            throw new ProtocolViolation("SSL was requested twice");
        }
        if (tls != null && moreFollows) {
            throw new ProtocolViolation("received unencrypted data after SSL request");
        }
        askedForSsl = true;
        context.workspace.writer.int8(tls == null ? 'N' : 'S').sendTo(caller.link);
        if (tls != null) {
            askedForGss = true;
            caller.link.acceptTls(tls, buffer, 0, 0);
        }
    }

    private void onGssRequest() {
        if (askedForGss) {
            throw new ProtocolViolation("GSSAPI encryption was requested twice, or inside TLS");
        }
        askedForGss = true;
        context.workspace.writer.int8('N').sendTo(caller.link);
    }

    private @Nullable TlsContext offeredTls() {
        return caller.isUnix() ? null : context.commons.tls().forClients();
    }
}
