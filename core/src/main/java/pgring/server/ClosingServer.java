package pgring.server;

import org.agrona.DirectBuffer;
import org.jspecify.annotations.Nullable;
import pgring.collect.Chain;
import pgring.context.ShardContext;
import pgring.context.Watched;
import pgring.pool.Permit;
import pgring.transport.Link;
import pgring.transport.LinkOwner;
import pgring.wire.PgError;

/** Keeps the permit of a server that was told to go until its backend has closed the connection. */
final class ClosingServer implements LinkOwner, Watched {
    /** A host that stays silent this long is taken to be gone. */
    private static final long SILENCE_NS = 10_000_000_000L;

    /** The same for a backend that goes on with its query although its host takes the cancel requests. */
    private static final long LONGEST_NS = 600_000_000_000L;

    private static final long CANCEL_AGAIN_NS = 2_000_000_000L;

    private final Chain.Node<Watched> watchNode = new Chain.Node<>(this);
    private final ShardContext context;
    private final Link link;
    private final Permit permit;
    private final Runnable then;
    private final Retirement retirement;
    private final @Nullable Cancels cancels;
    private final long startNs;
    private long heardNs;
    private long cancelledNs;

    /** With cancels, the backend is at work on a query. What runs at the end must see to the permit. */
    ClosingServer(
            ShardContext context,
            Link link,
            Permit permit,
            Retirement retirement,
            @Nullable Cancels cancels,
            Runnable then) {
        this.context = context;
        this.link = link;
        this.permit = permit;
        this.retirement = retirement;
        this.cancels = cancels;
        this.then = then;
        startNs = context.nowNs();
        heardNs = startNs;
    }

    void start() {
        if (!link.isOpen()) {
            end();
            return;
        }
        context.watch(this);
        link.finish();
        link.handTo(this);
        cancel();
    }

    @Override
    public int onInput(DirectBuffer buffer, int offset, int length) {
        return length;
    }

    @Override
    public void onBadInput(PgError error) {
        // Nothing is read any more, and the backend's exit still shows as a close.
    }

    @Override
    public void onClosed(@Nullable String failure) {
        end();
    }

    @Override
    public Chain.Node<Watched> watchNode() {
        return watchNode;
    }

    @Override
    public void onTick() {
        // The backends of a former primary are no load on the new one.
        boolean deposed = !permit.isDedicated() && retirement.isDeposed();
        if (deposed || context.hasPassed(heardNs, SILENCE_NS) || context.hasPassed(startNs, LONGEST_NS)) {
            end();
        } else if (context.hasPassed(cancelledNs, CANCEL_AGAIN_NS)) {
            cancel();
        }
    }

    private void cancel() {
        cancelledNs = context.nowNs();
        if (cancels != null) {
            cancels.send(context, result -> {
                if (result == Canceller.Result.DELIVERED) {
                    heardNs = context.nowNs();
                }
            });
        }
    }

    private void end() {
        watchNode.unlink();
        link.close();
        then.run();
    }
}
