package pgring.listen;

import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.agrona.concurrent.UnsafeBuffer;
import pgring.collect.Chain;
import pgring.config.Keys;
import pgring.context.ShardContext;
import pgring.context.Watched;
import pgring.handover.Fields;
import pgring.listen.ListenMessage.Notification;
import pgring.memory.Charge;
import pgring.memory.MemoryKind;
import pgring.pool.Pool;
import pgring.state.ClientState;
import pgring.transport.Link;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** The channels that one client hears through its pool's hub, and the notifications that it cannot be sent yet. */
public final class ClientChannels implements Subscriber, Watched {
    /** The client, as far as its notifications depend on it. */
    public interface Listener {
        /** Whether it has no transaction open, so that PostgreSQL would send it notifications. */
        boolean mayBeNotified();

        /** A notification has come for it, which it may not have been sent yet. */
        void onNotified();

        void fail(PgError error);

        /** It may be able to follow its hub to the next process now. */
        void review();
    }

    /** Held frames are shared by all listeners, whereas sending copies them. So a large backlog leaves in pieces. */
    private static final int PIECE_BYTES = 1 << 20;

    /** What a place in the queue costs. A queue that has had more places than are kept is given up once it is empty. */
    private static final int PLACE_BYTES = 8;

    private static final int KEPT_PLACES = 16;

    private final Chain.Node<Watched> watchNode = new Chain.Node<>(this);
    private final ShardContext context;
    private final Channels channels;
    private final Pool pool;
    private final ClientState session;
    private final Link link;
    private final Listener listener;
    private final Charge places = new Charge(MemoryKind.NOTIFICATIONS);
    private ArrayDeque<Notification> held = new ArrayDeque<>(1);
    private Set<String> joined = Set.of();

    /** What has come since the client, with nothing else to do, last read all that it was sent. */
    private long unreadBytes;

    public ClientChannels(
            ShardContext context, Channels channels, Pool pool, ClientState session, Link link, Listener listener) {
        this.context = context;
        this.channels = channels;
        this.pool = pool;
        this.session = session;
        this.link = link;
        this.listener = listener;
    }

    public boolean isEmpty() {
        return joined.isEmpty() && held.isEmpty();
    }

    /** Its queue, and its part of the notifications in it. */
    public long heldBytes() {
        return places.bytes()
                + held.stream()
                        .mapToLong(each ->
                                each.footprint() / Math.max(1, each.holders().get()))
                        .sum();
    }

    /** Makes these its channels, and says whether the hub has confirmed the new ones and all earlier notifications. */
    public void change(Set<String> wanted, Consumer<Boolean> then) {
        Set<String> added = without(wanted, joined);
        keepOnly(wanted);
        if (wanted.isEmpty()) {
            then.accept(true);
            return;
        }
        joined = Set.copyOf(wanted);
        session.hearShared(joined);
        channels.join(pool, this, added, heard -> {
            // What came so far may be left from an earlier listener's time, with a gap after it.
            dropHeld(added);
            if (!heard) {
                keepOnly(without(joined, added));
            }
            then.accept(heard);
        });
    }

    /** Whether the next process has everything that the client will not get from this one. */
    public boolean canLeave() {
        return joined.isEmpty() || channels.hasHubLeft(pool);
    }

    /** The client is leaving, and takes along what it has not been sent. */
    public void writeHeld(Fields record) {
        for (Notification each : held) {
            byte[] frame = new byte[each.bytes()];
            each.frame().getBytes(0, frame);
            record.put(
                    "notification", new Fields().put("channel", each.channel()).put("frame", frame));
        }
    }

    /** Goes on with the channels that the client had in the previous process. */
    public void resume(Fields record) {
        joined = session.sharedChannels();
        for (Fields each : record.allNested("notification")) {
            if (link.isOpen()) {
                onNotification(new Notification(pool, each.text("channel"), new UnsafeBuffer(each.bytes("frame"))));
            }
        }
        if (link.isOpen() && !channels.resume(pool, this, joined)) {
            onHubLost();
        }
    }

    @Override
    public void onHubLeft() {
        listener.review();
    }

    public void leaveAll() {
        keepOnly(Set.of());
    }

    /** The client is between transactions. */
    public void deliver() {
        for (long sent = 0; sent < PIECE_BYTES && !held.isEmpty(); ) {
            Notification next = held.remove();
            link.send(next.frame(), 0, next.bytes());
            next.release(context.commons.memory);
            sent += next.bytes();
        }
        watchWhileHolding();
    }

    /** The client has read all that it was sent. */
    public void onDrained() {
        unreadBytes = 0;
        deliverIfReading();
    }

    @Override
    public void onNotification(Notification notification) {
        if (held.isEmpty() && isReading()) {
            listener.onNotified();
            link.send(notification.frame(), 0, notification.bytes());
            return;
        }
        if (!notification.hold(context.commons.memory)) {
            listener.fail(PgError.fatal(
                    SqlState.OUT_OF_MEMORY, "no memory left for notifications that have to wait (max_buffered_bytes)"));
            return;
        }
        listener.onNotified();
        held.add(notification);
        places.update(context.meter, Math.max(places.bytes(), (long) PLACE_BYTES * held.size()));
        // Neither what waits for a transaction's end nor a large result is the client's backlog.
        if (link.isCongested() && listener.mayBeNotified()) {
            unreadBytes += notification.bytes();
        }
        if (unreadBytes > context.config().get(Keys.MAX_LISTENER_BACKLOG_BYTES)) {
            listener.fail(PgError.fatal(
                    SqlState.LIMIT_EXCEEDED, "too many unread notifications (max_listener_backlog_bytes)"));
        } else {
            deliverIfReading();
        }
    }

    @Override
    public void onHubLost() {
        listener.fail(PgError.fatal(SqlState.CONNECTION_FAILURE, "the shared connection for LISTEN was lost"));
    }

    @Override
    public Chain.Node<Watched> watchNode() {
        return watchNode;
    }

    @Override
    public void onTick() {
        deliverIfReading();
    }

    private void deliverIfReading() {
        if (isReading()) {
            deliver();
        } else {
            watchWhileHolding();
        }
    }

    private boolean isReading() {
        return listener.mayBeNotified()
                && !link.isCongested()
                && link.unsentBytes() < PIECE_BYTES
                && !context.transport.isOutputShort();
    }

    private void watchWhileHolding() {
        if (held.isEmpty()) {
            watchNode.unlink();
            held = places.bytes() > PLACE_BYTES * KEPT_PLACES ? new ArrayDeque<>(1) : held;
            places.release(context.meter);
        } else {
            context.watch(this);
        }
    }

    private void keepOnly(Set<String> wanted) {
        Set<String> left = without(joined, wanted);
        joined = Set.copyOf(without(joined, left));
        session.hearShared(joined);
        channels.leave(pool, this, left);
        dropHeld(left);
    }

    private void dropHeld(Set<String> dropped) {
        if (!dropped.isEmpty()) {
            Predicate<Notification> isDropped = each -> dropped.contains(each.channel());
            held.stream().filter(isDropped).forEach(each -> each.release(context.commons.memory));
            held.removeIf(isDropped);
            watchWhileHolding();
        }
    }

    private static Set<String> without(Set<String> all, Set<String> some) {
        Set<String> rest = new HashSet<>(all);
        rest.removeAll(some);
        return rest;
    }
}
