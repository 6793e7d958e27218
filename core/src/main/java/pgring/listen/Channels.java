package pgring.listen;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import pgring.context.Delivery;
import pgring.context.ShardContext;
import pgring.handover.Parcel;
import pgring.handover.Successor;
import pgring.pool.Permit;
import pgring.pool.Pool;
import pgring.pool.PoolKey;
import pgring.server.ServerConnection;
import pgring.server.Servers;

/** One shard's listeners by pool and channel, and the hubs of the pools whose home it is. */
public final class Channels {
    private final Servers servers;
    private final ShardContext context;
    private final Map<Pool, Map<String, Set<Subscriber>>> subscribers = new HashMap<>();
    private final Map<Pool, Hub> hubs = new LinkedHashMap<>();

    /** In the old process of an upgrade: the pools whose hub has left, and for whom. */
    private final Map<Pool, Successor> departed = new HashMap<>();

    /** In the new one: what has come for the listeners that the old one still has. */
    private final Map<PoolKey, Backlog> backlogs = new LinkedHashMap<>();

    public Channels(Servers servers) {
        this.servers = servers;
        context = servers.context;
    }

    /** Says whether the hub hears the channels, once it does and every earlier notification has been delivered. */
    public void join(Pool pool, Subscriber subscriber, Set<String> channels, Consumer<Boolean> then) {
        subscribe(pool, subscriber, channels);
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
            case ListenMessage.Want want
            when context.commons.successor != null && !hubs.containsKey(want.pool()) ->
                // No hub begins in a process that is being replaced, so the listener keeps its server.
                context.post(want.shard(), new ListenMessage.Answer(want, false));
            case ListenMessage.Want want ->
                hubs.computeIfAbsent(want.pool(), this::newHub).onWant(want);
            case ListenMessage.Drop drop -> {
                Hub hub = hubs.get(drop.pool());
                // The channel may have been taken up again here meanwhile, for a hub that was handed over.
                if (hub != null
                        && (drop.shard() != context.index || !of(drop.pool()).containsKey(drop.channel()))) {
                    hub.onDrop(drop);
                }
            }
            case ListenMessage.Answer(ListenMessage.Want want, boolean heard) ->
                want.then().accept(heard);
            case ListenMessage.Notification heard ->
                List.copyOf(of(heard.pool()).getOrDefault(heard.channel(), Set.of()))
                        .forEach(each -> each.onNotification(heard));
            case ListenMessage.Marker(Runnable onReached) -> onReached.run();
            case ListenMessage.Lost(Pool pool) -> subscribersOf(pool).forEach(Subscriber::onHubLost);
            case ListenMessage.Left(Pool pool, Successor successor) -> {
                departed.put(pool, successor);
                subscribersOf(pool).forEach(Subscriber::onHubLeft);
            }
        }
    }

    // The old process of an upgrade

    /** Names the pools whose hubs will be handed over. The successor opens none of its own for them. */
    public List<PoolKey> announceHubs(Successor successor) {
        List<PoolKey> announced = new ArrayList<>();
        Map.copyOf(hubs).keySet().stream()
                .sorted(Comparator.comparing(Pool::key))
                .forEach(pool -> {
                    if (requireNonNull(hubs.get(pool)).announceTo(successor)) {
                        announced.add(pool.key());
                    }
                });
        return announced;
    }

    public void handOverHubs() {
        List.copyOf(hubs.values()).forEach(Hub::leaveWhenQuiet);
    }

    public void onHandOverFailed() {
        departed.clear();
        List.copyOf(hubs.values()).forEach(Hub::onHandOverFailed);
    }

    /** Whether this shard's listeners have had every notification that this process will get. */
    boolean hasHubLeft(Pool pool) {
        Successor successor = departed.get(pool);
        return successor != null && successor.equals(context.commons.successor);
    }

    // The new process, on the pool's home shard

    /** Takes over the caller's reference to the pool. */
    public void expectHub(Pool pool) {
        hubs.put(pool, Hub.expected(servers, pool, () -> {
            hubs.remove(pool);
            pool.release();
        }));
    }

    public void resumeHub(Parcel parcel, Permit permit) {
        Pool pool = permit.pool();
        Delivery delivery = new Delivery(context, parcel);
        ServerConnection server = servers.resume(permit, delivery.record.nested("server"), delivery.first());
        Hub hub = hubs.get(pool);
        if (hub == null || !hub.isExpected()) {
            server.retire("no listeners left");
            return;
        }
        Backlog backlog = new Backlog(context, this, pool, Set.copyOf(delivery.record.texts("channel")));
        backlogs.put(pool.key(), backlog);
        subscribe(pool, backlog, backlog.channels());
        hub.inherit(server, permit, backlog.channels());
        delivery.offerInput();
    }

    public void onHubGone(PoolKey key) {
        List.copyOf(hubs.keySet()).stream()
                .filter(pool -> pool.key().equals(key))
                .forEach(pool -> requireNonNull(hubs.get(pool)).stopExpecting());
    }

    public void onChannelLeft(PoolKey key, String channel) {
        Backlog backlog = backlogs.get(key);
        if (backlog != null) {
            backlog.drop(Set.of(channel));
        }
    }

    public void forgetPredecessor() {
        backlogs.values().forEach(backlog -> backlog.drop(backlog.channels()));
        backlogs.clear();
        List.copyOf(hubs.values()).forEach(Hub::stopExpecting);
    }

    /** Subscribes a listener that was handed over, and gives it what it has missed. Returns false if some of that is lost. */
    boolean resume(Pool pool, Subscriber subscriber, Set<String> channels) {
        Backlog backlog = backlogs.get(pool.key());
        if (backlog == null || !backlog.channels().containsAll(channels)) {
            return false;
        }
        subscribe(pool, subscriber, channels);
        backlog.replay(channels, subscriber);
        return true;
    }

    private void subscribe(Pool pool, Subscriber subscriber, Set<String> channels) {
        for (String channel : channels) {
            subscribers
                    .computeIfAbsent(pool, _ -> new HashMap<>())
                    .computeIfAbsent(channel, _ -> new LinkedHashSet<>())
                    .add(subscriber);
        }
    }

    private List<Subscriber> subscribersOf(Pool pool) {
        return of(pool).values().stream().flatMap(Set::stream).distinct().toList();
    }

    private Hub newHub(Pool pool) {
        return new Hub(servers, pool, () -> hubs.remove(pool));
    }

    private Map<String, Set<Subscriber>> of(Pool pool) {
        return subscribers.getOrDefault(pool, Map.of());
    }
}
