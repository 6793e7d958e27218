package pgring.listen;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import pgring.context.ShardContext;
import pgring.pool.Pool;
import pgring.server.Servers;

/** One shard's listeners by pool and channel, and the hubs of the pools whose home it is. */
public final class Channels {
    private final Servers servers;
    private final ShardContext context;
    private final Map<Pool, Map<String, Set<Subscriber>>> subscribers = new HashMap<>();
    private final Map<Pool, Hub> hubs = new HashMap<>();

    public Channels(Servers servers) {
        this.servers = servers;
        context = servers.context;
    }

    /** Says whether the hub hears the channels, once it does and every earlier notification has been delivered. */
    public void join(Pool pool, Subscriber subscriber, Set<String> channels, Consumer<Boolean> then) {
        for (String channel : channels) {
            subscribers
                    .computeIfAbsent(pool, _ -> new HashMap<>())
                    .computeIfAbsent(channel, _ -> new LinkedHashSet<>())
                    .add(subscriber);
        }
        context.post(pool.home(), new ListenMessage.Want(pool, context.index, Set.copyOf(channels), then));
    }

    public void leave(Pool pool, Subscriber subscriber, Set<String> channels) {
        Map<String, Set<Subscriber>> byChannel = subscribers.get(pool);
        if (byChannel == null) {
            return;
        }
        for (String channel : channels) {
            Set<Subscriber> members = byChannel.get(channel);
            if (members != null && members.remove(subscriber) && members.isEmpty()) {
                byChannel.remove(channel);
                context.post(pool.home(), new ListenMessage.Drop(pool, context.index, channel));
            }
        }
        if (byChannel.isEmpty()) {
            subscribers.remove(pool);
        }
    }

    public void handle(ListenMessage message) {
        switch (message) {
            case ListenMessage.Want want ->
                hubs.computeIfAbsent(want.pool(), this::newHub).onWant(want);
            case ListenMessage.Drop drop -> {
                Hub hub = hubs.get(drop.pool());
                if (hub != null) {
                    hub.onDrop(drop);
                }
            }
            case ListenMessage.Answer(ListenMessage.Want want, boolean heard) ->
                want.then().accept(heard);
            case ListenMessage.Notification heard ->
                List.copyOf(of(heard.pool()).getOrDefault(heard.channel(), Set.of()))
                        .forEach(each -> each.onNotification(heard));
            case ListenMessage.Marker(Runnable onReached) -> onReached.run();
            case ListenMessage.Lost(Pool pool) ->
                of(pool).values().stream()
                        .flatMap(Set::stream)
                        .distinct()
                        .toList()
                        .forEach(Subscriber::onHubLost);
        }
    }

    private Hub newHub(Pool pool) {
        return new Hub(servers, pool, () -> hubs.remove(pool));
    }

    private Map<String, Set<Subscriber>> of(Pool pool) {
        return subscribers.getOrDefault(pool, Map.of());
    }
}
