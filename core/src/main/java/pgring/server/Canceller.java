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
import pgring.startup.CancelKey;
import pgring.tls.TlsContext;
import pgring.transport.Link;
import pgring.transport.LinkOwner;
import pgring.wire.PgError;

/** Carries one cancel request, and waits for the other side to close the connection, which says that it has acted. */
final class Canceller implements Dial.Outcome, LinkOwner, Watched {
    enum Result {
        DELIVERED,
        NOT_SENT,
        /** It may still take effect later. */
        IN_DOUBT
    }

    private final Chain.Node<Watched> watchNode = new Chain.Node<>(this);
    private final ShardContext context;
    private final CancelKey key;
    private final long startNs;

    private final Consumer<Result> then;

    private @Nullable Link link;

    Canceller(ShardContext context, CancelKey key, Consumer<Result> then) {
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
        end(Result.NOT_SENT);
    }

    @Override
    public int onInput(DirectBuffer buffer, int offset, int length) {
        return length;
    }

    @Override
    public void onBadInput(PgError error) {
        end(Result.IN_DOUBT);
    }

    @Override
    public void onClosed(@Nullable String failure) {
        end(Result.DELIVERED);
    }

    @Override
    public Chain.Node<Watched> watchNode() {
        return watchNode;
    }

    @Override
    public void onTick() {
        if (context.hasPassed(startNs, context.config().get(Keys.CANCEL_WAIT_TIMEOUT))) {
            Log.warn("failed to send a cancel request: cancel_wait_timeout");
            end(Result.IN_DOUBT);
        }
    }

    private void end(Result result) {
        watchNode.unlink();
        requireNonNull(link).close();
        then.accept(result);
    }
}
