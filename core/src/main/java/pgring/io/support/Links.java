package pgring.io.support;

import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.Map;
import org.agrona.DirectBuffer;
import org.agrona.concurrent.UnsafeBuffer;
import org.jspecify.annotations.Nullable;
import pgring.io.Engine;
import pgring.io.EngineMemory;
import pgring.io.SocketHandler;
import pgring.io.support.Link.Output;
import pgring.io.support.Link.Phase;

/**
 * One engine's sockets, and what each event does to them. A driver reports here. Only {@link #onReceived},
 * {@link #onConnected} and {@link #onEnded} reach a handler, so the driver calls those only while it dispatches.
 */
public final class Links implements EngineMemory {
    /** How much a lingering socket may still send us once our own bytes have all gone to the kernel. */
    private static final int MAX_DISCARDED_BYTES = 16 << 20;

    final SlotTable table = new SlotTable();
    final SpillPool spill = new SpillPool();

    /** Those that the next flush must look at. */
    final ArrayDeque<Link> changed = new ArrayDeque<>();

    /** Those whose handler may have something to hear that is not an event of the driver's. */
    final ArrayDeque<Link> notices = new ArrayDeque<>();

    /** Deadlines in the order in which they fall. */
    private final LinkedHashMap<Link, Long> lingering = new LinkedHashMap<>();

    private final UnsafeBuffer receiveMemory;
    private long nextLingerCheckNs;
    private int deliveryStart;
    private int deliveryEnd;
    private boolean readsLimited;

    /** Bytes that were delivered from the receive memory must stay there until the next flush has ended. */
    public Links(UnsafeBuffer receiveMemory) {
        this.receiveMemory = receiveMemory;
    }

    public @Nullable Link find(int slot) {
        return table.get(slot);
    }

    /** Has the next flush look at the link. */
    public void touch(Link link) {
        link.detachable = false;
        if (!link.inChanged) {
            link.inChanged = true;
            changed.addLast(link);
        }
    }

    public void onReceived(Link link, int offset, int length) {
        SocketHandler handler = link.handler;
        if (handler != null) {
            deliveryStart = offset;
            deliveryEnd = offset + length;
            try {
                handler.onReceived(receiveMemory, offset, length);
            } finally {
                deliveryEnd = 0;
            }
        } else if (link.isLingering() && link.queue.isEmpty()) {
            link.discardedBytes += length;
            if (link.discardedBytes > MAX_DISCARDED_BYTES) {
                abort(link);
            }
        }
    }

    public void onConnected(Link link) {
        link.connecting = false;
        onWritable(link);
        if (link.handler != null) {
            link.handler.onConnected();
        }
    }

    /** The connect failed, or the input ended: in order if the failure is null. */
    public void onEnded(Link link, @Nullable String failure) {
        SocketHandler handler = link.handler;
        String cause = link.failure != null ? link.failure : failure;
        link.inputEnded = true;
        if (cause == null) {
            // The peer may have closed only its own half.
            close(link);
        } else {
            abort(link);
        }
        if (handler != null) {
            handler.onClosed(cause);
        }
    }

    public void onWritable(Link link) {
        link.blocked = false;
        touch(link);
    }

    /** The kernel took this many bytes of the queue. Less than all means that it pushed back. */
    public void onSent(Link link, int length) {
        link.queue.consume(length);
        if (!link.queue.isEmpty()) {
            link.blocked = true;
            touch(link);
            noticeCongestion(link);
        } else if (link.waitsForEmptyQueue()) {
            touch(link);
            notice(link);
        }
    }

    /** The driver must go on to deliver what can still be read, and then report the end without waiting for the peer. */
    public void onSendFailed(Link link, String failure) {
        link.failure = failure;
        link.output = Output.FAILED;
        link.queue.clear();
        touch(link);
    }

    /** Whether the driver must read {@link #SMALL_READ_BYTES} at a time, and give up receives that could take more. */
    public boolean areReadsLimited() {
        return readsLimited;
    }

    @Override
    public void limitReads(boolean limited) {
        for (int slot = 0; limited && !readsLimited && slot < table.limit(); slot++) {
            Link link = table.get(slot);
            if (link != null) {
                touch(link);
            }
        }
        readsLimited = limited;
    }

    @Override
    public long spillBytes() {
        return spill.usedBytes();
    }

    @Override
    public long spareBytes() {
        return spill.idleBytes();
    }

    @Override
    public void keepSpare(long bytes) {
        spill.keepIdle(bytes);
    }

    @Override
    public void dropUnreadOutput() {
        lingering.keySet().stream().filter(Link::isBlocked).toList().forEach(this::abort);
    }

    SendQueue newQueue() {
        return new SendQueue(spill, receiveMemory);
    }

    void enqueue(Link link, DirectBuffer buffer, int offset, int length) {
        if (length > SpillPool.MAX_BLOCK_BYTES - link.queue.length()) {
            failSoon(link, "more than 1 GB is waiting to be sent");
            return;
        }
        long at = buffer.addressOffset() + offset - receiveMemory.addressOffset();
        boolean beingDelivered = at >= deliveryStart && at + length <= deliveryEnd && buffer.byteArray() == null;
        if (link.blocked || !beingDelivered || !link.queue.borrow((int) at, length)) {
            link.queue.copy(buffer, offset, length);
        }
        if (link.blocked) {
            noticeCongestion(link);
        } else {
            touch(link);
        }
    }

    /** Ends the link in the next dispatch, for a failure that the kernel will not report. */
    void failSoon(Link link, String failure) {
        onSendFailed(link, failure);
        link.inputEnded = true;
        notice(link);
    }

    void close(Link link) {
        if (link.connecting && link.queue.isEmpty()) {
            abort(link);
        } else if (link.handler != null) {
            link.handler = null;
            link.phase = Phase.LINGERING;
            if (link.output == Output.OPEN) {
                link.output = Output.FINISHING;
            }
            long deadlineNs = System.nanoTime() + Engine.LINGER_NS;
            if (lingering.isEmpty()) {
                nextLingerCheckNs = deadlineNs;
            }
            lingering.put(link, deadlineNs);
        }
        touch(link);
    }

    void abort(Link link) {
        if (link.isEnding()) {
            return;
        }
        if (link.isLingering()) {
            lingering.remove(link);
        }
        link.handler = null;
        link.phase = Phase.ENDING;
        link.queue.clear();
        touch(link);
    }

    void remove(Link link) {
        link.handler = null;
        link.phase = Phase.GONE;
        table.remove(link.slot);
    }

    /** Ends the links that have lingered too long. Returns how long the next call can wait. */
    long expireLingering() {
        if (lingering.isEmpty()) {
            return Long.MAX_VALUE;
        }
        long nowNs = System.nanoTime();
        while (nextLingerCheckNs - nowNs <= 0) {
            Map.Entry<Link, Long> oldest = lingering.firstEntry();
            if (oldest == null) {
                return Long.MAX_VALUE;
            }
            nextLingerCheckNs = oldest.getValue();
            if (nextLingerCheckNs - nowNs <= 0) {
                abort(oldest.getKey());
            }
        }
        return nextLingerCheckNs - nowNs;
    }

    void notice(Link link) {
        if (!link.inNotices && link.handler != null) {
            link.inNotices = true;
            notices.addLast(link);
        }
    }

    /** Tells each handler at most one thing, since it may answer by changing the link. */
    int deliverNotices() {
        int count = notices.size();
        for (int i = 0; i < count; i++) {
            Link link = notices.removeFirst();
            link.inNotices = false;
            if (link.handler != null) {
                deliverNotice(link, link.handler);
            }
        }
        return count;
    }

    private void deliverNotice(Link link, SocketHandler handler) {
        if (link.sendFailed()) {
            if (link.inputEnded) {
                onEnded(link, null);
            }
        } else if (link.congested && link.queue.isEmpty()) {
            link.congested = false;
            touch(link);
            handler.onDrained();
        } else if (becameCongested(link)) {
            link.congested = true;
            handler.onCongested();
        } else if (link.detachable) {
            remove(link);
            handler.onDetached(link.socket);
        }
    }

    private void noticeCongestion(Link link) {
        if (becameCongested(link)) {
            notice(link);
        }
    }

    private static boolean becameCongested(Link link) {
        return link.blocked && !link.congested && link.queue.length() > Engine.CONGESTION_BYTES;
    }
}
