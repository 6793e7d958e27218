package pgring.server;

import static java.util.Objects.requireNonNull;

import java.net.SocketAddress;
import java.util.function.Consumer;
import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;
import pgring.config.Keys;
import pgring.context.ShardContext;
import pgring.context.Watched;
import pgring.log.Log;
import pgring.protocol.CancelKey;
import pgring.tls.TlsContext;
import pgring.transport.Link;
import pgring.transport.LinkOwner;
import pgring.wire.PgError;

/** Carries one cancel request, and waits for the other side to close the connection, which says that it has acted. */
final class Canceller implements Dial.Outcome, LinkOwner, Watched {
    private final Chain.Node<Watched> watchNode = new Chain.Node<>(this);
    private final ShardContext context;
    private final CancelKey key;
    private final long startNs;

    /** Told whether the request can no longer take effect later. */
    private final Consumer<Boolean> then;

    private @Nullable Link link;

    Canceller(ShardContext context, CancelKey key, Consumer<Boolean> then) {
        this.context = context;
        this.key = key;
        this.then = then;
        startNs = context.nowNs();
    }

    void start(SocketAddress address, String host, @Nullable TlsContext tls) {
        context.watch(this);
        link = Dial.start(context, address, host, tls, this);
    }

    @Override
    public void onLinked(Link linked) {
        linked.handTo(this);
        key.writeRequest(context.workspace.writer);
        context.workspace.writer.sendTo(linked);
    }

    @Override
    public void onDialFailed(String failure) {
        Log.warn("failed to send a cancel request: " + failure);
        end(true);
    }

    @Override
    public int onInput(DirectBuffer buffer, int offset, int length) {
        return length;
    }

    @Override
    public void onBadInput(PgError error) {
        end(false);
    }

    @Override
    public void onClosed(@Nullable String failure) {
        end(true);
    }

    @Override
    public Chain.Node<Watched> watchNode() {
        return watchNode;
    }

    @Override
    public void onTick() {
        if (context.hasPassed(startNs, context.config().get(Keys.CANCEL_WAIT_TIMEOUT))) {
            Log.warn("failed to send a cancel request: cancel_wait_timeout");
            end(false);
        }
    }

    private void end(boolean settled) {
        watchNode.unlink();
        requireNonNull(link).close();
        then.accept(settled);
    }
}
