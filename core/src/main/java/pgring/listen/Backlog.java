package pgring.listen;

import java.util.ArrayDeque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import pgring.context.ShardContext;
import pgring.listen.ListenMessage.Notification;
import pgring.log.Log;
import pgring.pool.Pool;

/**
 * Listens on behalf of the clients that the old process of an upgrade still has. Their hub came first, so all that they have
 * not been sent there is here, in order.
 */
final class Backlog implements Subscriber {
    private final ShardContext context;
    private final Channels owner;
    private final Pool pool;
    private final Set<String> channels;
    private final ArrayDeque<Notification> held = new ArrayDeque<>();

    Backlog(ShardContext context, Channels owner, Pool pool, Set<String> channels) {
        this.context = context;
        this.owner = owner;
        this.pool = pool;
        this.channels = new HashSet<>(channels);
    }

    /** Those of which it has missed nothing. */
    Set<String> channels() {
        return Set.copyOf(channels);
    }

    void replay(Set<String> wanted, Subscriber subscriber) {
        for (Notification each : List.copyOf(held)) {
            if (wanted.contains(each.channel())) {
                subscriber.onNotification(each);
            }
        }
    }

    void drop(Set<String> dropped) {
        channels.removeAll(dropped);
        owner.leave(pool, this, dropped);
        held.stream()
                .filter(each -> dropped.contains(each.channel()))
                .forEach(each -> each.release(context.commons.memory));
        held.removeIf(each -> dropped.contains(each.channel()));
    }

    @Override
    public void onNotification(Notification notification) {
        if (notification.hold(context.commons.memory)) {
            held.add(notification);
        } else {
            Log.warn(pool.key() + ": no memory left for the notifications of listeners that are yet to be handed over");
            drop(Set.of(notification.channel()));
        }
    }

    @Override
    public void onHubLost() {
        drop(channels());
    }
}
