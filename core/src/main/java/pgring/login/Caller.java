package pgring.login;

import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;
import pgring.config.Keys;
import pgring.context.ConnectionName;
import pgring.context.Described;
import pgring.context.MemoryHolder;
import pgring.context.ShardContext;
import pgring.context.Watched;
import pgring.control.ConnectionInfo;
import pgring.control.ConnectionState;
import pgring.io.Socket;
import pgring.memory.Charge;
import pgring.memory.MemoryKind;
import pgring.memory.Pressure;
import pgring.session.Sessions;
import pgring.transport.Link;
import pgring.transport.LinkOwner;
import pgring.wire.Frames;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** A connection that has not logged in yet: who it seems to be, its deadline, and its end. */
final class Caller implements Watched, Described, MemoryHolder {
    /** What the objects of a login take, those of its socket included. */
    private static final int BYTES = 1500;

    /** So many logins may begin however short memory is, since the console and cancel requests must still get through. */
    private static final int ASSURED_LOGINS = 64;

    final Logins logins;
    final ShardContext context;
    final Link link;
    final long bornNs;
    ConnectionName name;
    SocketAddress localAddress;
    boolean cancelling;

    private final Chain.Node<Watched> watchNode = new Chain.Node<>(this);
    private final Charge charge = new Charge(MemoryKind.CLIENTS);
    private @Nullable Runnable delayed;
    private long delayedUntilNs;

    Caller(Logins logins, Socket socket, LinkOwner owner) {
        this.logins = logins;
        context = logins.context;
        bornNs = context.nowNs();
        name = new ConnectionName('C', context.commons.nextId(), null, null, socket.remoteAddress());
        localAddress = socket.localAddress();
        link = context.transport.accept(socket, owner);
        context.watch(this);
        countRequest(0);
        int inProgress = logins.ledger.inProgress.incrementAndGet();
        if (inProgress > context.config().get(Keys.MAX_LOGINS_IN_PROGRESS)) {
            refuse(PgError.fatal(
                    SqlState.TOO_MANY_CONNECTIONS, "too many logins in progress (max_logins_in_progress)"));
        } else if (inProgress > ASSURED_LOGINS && context.commons.memory.hasReached(Pressure.REFUSING_LOGINS)) {
            refuse(Sessions.NO_MEMORY);
        }
    }

    /** Has the budget count the login with a request of this size. */
    void countRequest(int bytes) {
        charge.update(context.meter, BYTES + bytes);
    }

    @Override
    public long heldBytes() {
        return isPending() ? charge.bytes() - BYTES + link.heldBytes() : 0;
    }

    @Override
    public void fail(PgError error) {
        refuse(error);
    }

    /** Whether it is still logging in. Whatever was waiting for it checks this first. */
    boolean isPending() {
        return watchNode.isLinked();
    }

    void ifPending(Runnable step) {
        if (isPending()) {
            step.run();
        }
    }

    /** Takes the login's next step after a delay, which ends early rather than let the login time out. */
    void after(long delayNs, Runnable step) {
        if (delayNs == 0) {
            step.run();
        } else {
            delayed = step;
            delayedUntilNs = context.nowNs() + delayNs;
        }
    }

    boolean isUnix() {
        return !(name.address() instanceof InetSocketAddress);
    }

    void refuse(PgError error) {
        refuse(error, error.message());
    }

    /** The client is told the error only; the log gets the reason. */
    void refuse(PgError error, String reason) {
        if (isPending()) {
            context.counters.onLoginFailure(error);
            name.logError(context, error);
            name.logClose(context, reason, bornNs);
            link.send(Frames.error(error.asFatal()));
            closeQuietly();
        }
    }

    void close(String reason) {
        if (isPending()) {
            name.logClose(context, reason, bornNs);
            closeQuietly();
        }
    }

    void closeQuietly() {
        leave();
        link.close();
    }

    /** The link has a new owner, or is about to close. */
    void leave() {
        if (isPending()) {
            watchNode.unlink();
            charge.release(context.meter);
            logins.ledger.inProgress.decrementAndGet();
        }
    }

    @Override
    public Chain.Node<Watched> watchNode() {
        return watchNode;
    }

    @Override
    public void onTick() {
        boolean timedOut = context.hasPassed(bornNs, context.config().get(Keys.CLIENT_LOGIN_TIMEOUT));
        Runnable step = delayed;
        if (step != null && (timedOut || context.nowNs() >= delayedUntilNs)) {
            delayed = null;
            step.run();
        } else if (timedOut) {
            refuse(PgError.fatal(SqlState.QUERY_CANCELED, "client_login_timeout"));
        }
    }

    @Override
    public ConnectionState state() {
        return cancelling ? ConnectionState.CLIENT_CANCELING : ConnectionState.CLIENT_LOGIN;
    }

    @Override
    public ConnectionInfo describe() {
        long connectedMs = context.epochMsOf(bornNs);
        return new ConnectionInfo(
                name.id(),
                context.index,
                state(),
                name.database(),
                name.user(),
                "",
                "none",
                name.address(),
                localAddress,
                connectedMs,
                connectedMs,
                0,
                0,
                false,
                0,
                0,
                link.tlsDescription(),
                0,
                Set.of(),
                0,
                null);
    }
}
