package pgring.session;

import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.Set;
import java.util.function.Consumer;
import pgring.config.Keys;
import pgring.listen.ListenMessage.Notification;
import pgring.listen.Subscriber;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** The channels that one client hears through its pool's hub, and the notifications that wait for its transaction to end. */
final class Listening implements Subscriber {
    private final PooledClient client;
    private final ArrayDeque<Notification> held = new ArrayDeque<>(1);
    private Set<String> joined = Set.of();
    private long heldBytes;

    Listening(PooledClient client) {
        this.client = client;
    }

    boolean isEmpty() {
        return joined.isEmpty() && held.isEmpty();
    }

    /** Makes these its channels, and says whether the hub has confirmed the new ones and all earlier notifications. */
    void change(Set<String> channels, Consumer<Boolean> then) {
        Set<String> added = without(channels, joined);
        keepOnly(channels);
        if (channels.isEmpty()) {
            then.accept(true);
            return;
        }
        joined = Set.copyOf(channels);
        client.session.hearShared(joined);
        client.sessions.channels.join(client.pool(), this, added, heard -> {
            // What came so far may be left from an earlier listener's time, with a gap after it.
            dropHeld(added);
            if (!heard) {
                keepOnly(without(joined, added));
            }
            then.accept(heard);
        });
    }

    void keepOnly(Set<String> channels) {
        Set<String> left = without(joined, channels);
        joined = Set.copyOf(without(joined, left));
        client.session.hearShared(joined);
        client.sessions.channels.leave(client.pool(), this, left);
        dropHeld(left);
    }

    /** The client is between transactions. */
    void deliverHeld() {
        for (Notification next = held.poll(); next != null; next = held.poll()) {
            client.link.send(next.frame(), 0, next.frame().capacity());
        }
        heldBytes = 0;
    }

    @Override
    public void onNotification(Notification notification) {
        client.wait.onNotification();
        held.add(notification);
        heldBytes += notification.frame().capacity();
        // A large result on its way to the client is no backlog of notifications.
        boolean idle = client.isBetweenTransactions();
        long backlog = heldBytes + (idle ? client.link.unsentBytes() : 0);
        if (backlog > client.sessions.context.config().get(Keys.MAX_LISTENER_BACKLOG_BYTES)) {
            client.fail(PgError.fatal(
                    SqlState.LIMIT_EXCEEDED, "too many unread notifications (max_listener_backlog_bytes)"));
        } else if (idle && !client.link.isCongested()) {
            // Held frames are shared by all listeners, whereas sending copies them.
            deliverHeld();
        }
    }

    @Override
    public void onHubLost() {
        client.fail(PgError.fatal(SqlState.CONNECTION_FAILURE, "the shared connection for LISTEN was lost"));
    }

    private void dropHeld(Set<String> channels) {
        if (held.removeIf(each -> channels.contains(each.channel()))) {
            heldBytes = held.stream().mapToLong(each -> each.frame().capacity()).sum();
        }
    }

    private static Set<String> without(Set<String> all, Set<String> some) {
        Set<String> rest = new HashSet<>(all);
        rest.removeAll(some);
        return rest;
    }
}
