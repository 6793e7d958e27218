package pgring.session;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.net.SocketAddress;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;
import pgring.config.Keys;
import pgring.context.ConnectionName;
import pgring.context.Described;
import pgring.context.MemoryHolder;
import pgring.context.ShardContext;
import pgring.context.Shipment;
import pgring.control.ConnectionInfo;
import pgring.control.Holding;
import pgring.handover.Fields;
import pgring.handover.Kind;
import pgring.handover.Successor;
import pgring.memory.Charge;
import pgring.memory.MemoryKind;
import pgring.metrics.PinReason;
import pgring.pool.Pool;
import pgring.server.ServerConnection;
import pgring.startup.CancelKey;
import pgring.transport.Link;
import pgring.transport.LinkOwner;
import pgring.wire.Frames;
import pgring.wire.MessageWriter;
import pgring.wire.Parameters;
import pgring.wire.PgError;
import pgring.wire.ServerMessage;
import pgring.wire.SqlState;

/** What every client that has logged in has: a name, a cancel key, a place among the limits, and an end. */
public abstract sealed class Client implements LinkOwner, Described, MemoryHolder
        permits PooledClient, ConsoleClient, ReplicationClient {
    /** It is between shards, or has closed. */
    static final int NO_SHARD = -1;

    /** What the objects of an idle client take, those of its socket included. */
    private static final int IDLE_BYTES = 1200;

    final Link link;
    final ConnectionName name;
    final long bornNs;
    ClientShard shard;
    ShardContext context;
    long requestNs;

    private final Chain.Node<Client> node = new Chain.Node<>(this);
    private final Charge charge = new Charge(MemoryKind.CLIENTS);
    private final SocketAddress localAddress;
    private @Nullable CancelKey key;
    private volatile int shardIndex;
    private boolean loggedIn;
    private boolean closed;

    Client(ClientShard shard, AuthenticatedLogin login) {
        this.shard = shard;
        context = shard.context;
        link = login.link();
        name = login.name();
        localAddress = login.localAddress();
        bornNs = login.bornNs();
        requestNs = context.nowNs();
        shardIndex = context.index;
    }

    public final long id() {
        return name.id();
    }

    /** Null for the console. */
    public abstract @Nullable Pool pool();

    /** The configuration or the state of the process has changed. */
    public void review() {}

    /** An operator's cancel, which acts as the client's own would. */
    public final void cancel() {
        cancel(() -> {});
    }

    @Override
    public long heldBytes() {
        return charge.bytes() - IDLE_BYTES + link.heldBytes();
    }

    /** Passes to the process that is taking over, if it can, and nothing is still being written to it. */
    public final void leaveIfIdle() {
        if (link.unsentBytes() == 0) {
            leaveIfPossible();
        }
    }

    @Override
    public final void fail(PgError error) {
        if (!closed) {
            if (!loggedIn) {
                context.counters.onLoginFailure(error);
            }
            name.logError(context, error);
            close(error.message(), canBeTold() ? error : null);
        }
    }

    @Override
    public final void onBadInput(PgError error) {
        fail(error);
    }

    @Override
    public void onClosed(@Nullable String failure) {
        close("client unexpected eof");
    }

    /** For people to read. */
    public String application() {
        return "";
    }

    /** The normalised statement that it is running on its server, or ran there last. */
    @Nullable
    String currentSql() {
        return null;
    }

    /** Goes on with the login, which has got as far as AuthenticationOk. */
    abstract void begin(AuthenticatedLogin login);

    /** Runs {@code then} once the request has had its effect. */
    abstract void cancel(Runnable then);

    /** Gives back what it holds. */
    abstract void onEnded(String reason);

    /** Whether it is at a point where {@link #pack} can write down all that it has. */
    abstract boolean canLeave();

    /** Adds what is its own to the record, and its server to the shipment, and gives back the rest. */
    abstract void pack(Shipment shipment);

    /** Takes up what {@link #pack} wrote in the previous process. */
    abstract void unpack(Fields record, @Nullable ServerConnection held);

    /** Whether an error can be sent now without landing inside another message. */
    boolean canBeTold() {
        return true;
    }

    final void start(AuthenticatedLogin login) {
        countSession(login.request().settings().footprint());
        shard.clients.add(node);
        key = shard.registry.enrol(
                this, context.config().get(Keys.PEER_ID), login.request().cancelSecretBytes(), context.random);
        link.handTo(this);
        if (key == null) {
            fail(PgError.fatal(SqlState.TOO_MANY_CONNECTIONS, "no cancel key is free: too many clients for one peer"));
        } else if (!closed) {
            begin(login);
        }
    }

    /** Has the budget count the client with a session of this size. */
    final void countSession(long bytes) {
        charge.update(context.meter, IDLE_BYTES + bytes);
    }

    /** In place of {@link #start}, for a client that the previous process had admitted. */
    final void resume(AuthenticatedLogin login, Fields record, @Nullable ServerConnection held) {
        shard.clients.add(node);
        key = CancelKey.of(record.nested("key"));
        shard.registry.readmit(this, key);
        countSession(login.request().settings().footprint());
        loggedIn = record.flag("welcomed");
        requestNs = context.nowNs() - record.number("idle_ns");
        link.handTo(this);
        unpack(record, held);
        if (!loggedIn) {
            begin(login);
        } else if (!closed) {
            review();
        }
    }

    /** Whether it is about to pass to the next process, and so must take no more input. If it stays, its link is resumed. */
    final boolean leavesSoon() {
        if (successorIfDue() == null) {
            return false;
        }
        int here = shardIndex;
        // Not beneath the code that is feeding it.
        context.complete(() -> {
            if (shardIndex == here && !leaveIfPossible()) {
                link.resume();
            }
        });
        return true;
    }

    private @Nullable Successor successorIfDue() {
        Successor successor = context.commons.successor;
        return successor != null && successor.takesClients() && !closed && canLeave() ? successor : null;
    }

    private boolean leaveIfPossible() {
        Successor successor = successorIfDue();
        if (successor == null) {
            return false;
        }
        Shipment shipment = new Shipment(successor, Kind.CLIENT);
        LoginRecord.writeName(shipment.record, name, localAddress, context.nowNs() - bornNs);
        shipment.record
                .put("key", requireNonNull(key).toFields())
                .put("welcomed", loggedIn)
                .put("idle_ns", context.nowNs() - requestNs);
        closed = true;
        shardIndex = NO_SHARD;
        node.unlink();
        shard.registry.remove(requireNonNull(name.database()), requireNonNull(name.user()), key);
        charge.release(context.meter);
        shipment.add(link);
        shipment.setMayBeDormant(loggedIn);
        pack(shipment);
        shipment.send();
        return true;
    }

    /** Ends the login. The caller has written the ParameterStatus messages. */
    final void sendKeyAndReady(MessageWriter out) {
        loggedIn = true;
        requireNonNull(key).writeKeyData(out);
        String notice = context.config().get(Keys.LOGIN_NOTIFY_MESSAGE);
        if (!notice.isEmpty()) {
            out.bytes(Frames.notice(PgError.notice(notice)));
        }
        out.readyForQuery(ServerMessage.IDLE).sendTo(link);
    }

    final void close(String reason) {
        close(reason, null);
    }

    /** The client has sent Terminate. */
    final void onGoodbye() {
        link.closeAfterGoodbye();
        close(ConnectionName.GOODBYE);
    }

    private void close(String reason, @Nullable PgError lastWord) {
        if (closed) {
            return;
        }
        closed = true;
        shardIndex = NO_SHARD;
        name.logClose(context, reason, bornNs, application(), currentSql());
        node.unlink();
        if (lastWord != null) {
            link.send(Frames.error(lastWord.asFatal()));
        }
        link.close();
        shard.registry.remove(requireNonNull(name.database()), requireNonNull(name.user()), key);
        Successor successor = context.commons.successor;
        if (successor != null && key != null) {
            successor.tell(Kind.CLIENT_GONE.record().put("pid", key.pid()));
        }
        onEnded(reason);
        charge.release(context.meter);
    }

    final boolean isClosed() {
        return closed;
    }

    final int shardIndex() {
        return shardIndex;
    }

    final boolean hasKey(CancelKey presented) {
        return key != null && key.matches(presented);
    }

    final void leaveShard() {
        shardIndex = NO_SHARD;
        node.unlink();
        link.detach();
    }

    final void joinShard(ClientShard newShard) {
        shard = newShard;
        context = newShard.context;
        shard.clients.add(node);
        shardIndex = context.index;
    }

    /** The parts of a description that differ between kinds of client. */
    record Details(
            String rawApplication,
            String replication,
            long waitNs,
            long activeNs,
            long serverId,
            int statements,
            Set<PinReason> pins,
            @Nullable Holding holding) {}

    final ConnectionInfo describe(Details details) {
        return new ConnectionInfo(
                name.id(),
                context.index,
                requireNonNull(state()),
                name.database(),
                name.user(),
                Parameters.readable(details.rawApplication()),
                details.replication(),
                name.address(),
                localAddress,
                context.epochMsOf(bornNs),
                context.epochMsOf(requestNs),
                details.waitNs(),
                details.activeNs(),
                false,
                details.serverId(),
                0,
                link.tlsDescription(),
                details.statements(),
                details.pins(),
                link.unsentBytes(),
                details.holding());
    }

    static String applicationOf(Parameters parameters) {
        return requireNonNullElse(parameters.get("application_name"), "");
    }
}
