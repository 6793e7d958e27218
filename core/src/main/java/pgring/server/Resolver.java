package pgring.server;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import pgring.config.Endpoint;
import pgring.config.Key;
import pgring.config.Keys;
import pgring.context.Commons;
import pgring.context.ShardContext;
import pgring.control.HostInfo;
import pgring.io.AddressText;
import pgring.io.Offload;
import pgring.log.Log;

/** Turns host names into addresses away from the shards, and remembers the answers. Any thread may use it. */
public final class Resolver {
    /** The system's resolver, or a stand-in. It may block. */
    public interface Lookup {
        Lookup SYSTEM = name -> List.of(InetAddress.getAllByName(name));

        List<InetAddress> addressesOf(String name) throws UnknownHostException;
    }

    private final Lookup lookup;
    private final ConcurrentSkipListMap<String, Name> names = new ConcurrentSkipListMap<>();

    public Resolver(Lookup lookup) {
        this.lookup = lookup;
    }

    /** Hands over the addresses, on the caller's shard and perhaps at once. There are none if the name is unknown. */
    void resolve(ShardContext context, Endpoint endpoint, Consumer<List<SocketAddress>> then) {
        if (endpoint.isUnix()) {
            then.accept(List.of(UnixDomainSocketAddress.of(endpoint.socketPath())));
            return;
        }
        Name name = names.computeIfAbsent(endpoint.host(), Name::new);
        CompletableFuture<?> refreshed = name.refreshIfDue(context);
        if (refreshed.isDone() || !name.addresses.isEmpty()) {
            then.accept(name.inTurn(endpoint.port()));
        } else {
            var _ = refreshed.thenRun(() -> context.complete(() -> then.accept(name.inTurn(endpoint.port()))));
        }
    }

    /** Whether the name has ceased to stand for the address. Asking keeps the answer fresh. */
    boolean hasDropped(ShardContext context, Endpoint endpoint, SocketAddress address) {
        Name name = names.get(endpoint.host());
        if (name == null || !(address instanceof InetSocketAddress inet)) {
            return false;
        }
        var _ = name.refreshIfDue(context);
        return !name.addresses.isEmpty() && !name.addresses.contains(inet.getAddress());
    }

    /** After a reload every name is looked up again. */
    public void expire() {
        names.values().forEach(name -> name.validUntilNs = 0);
    }

    public List<HostInfo> hosts(long nowNs) {
        return names.values().stream()
                .filter(name -> !name.isLiteral)
                .map(name -> new HostInfo(
                        name.text,
                        Math.max(0, name.validUntilNs - nowNs),
                        name.addresses.stream().map(AddressText::of).toList()))
                .toList();
    }

    private final class Name {
        final String text;
        final boolean isLiteral;
        final AtomicReference<CompletableFuture<String>> latest =
                new AtomicReference<>(CompletableFuture.completedFuture(""));
        final AtomicInteger turn = new AtomicInteger();

        /** The last good answer, which outlives a failed look-up. */
        volatile List<InetAddress> addresses;

        volatile long validUntilNs;

        Name(String text) {
            this.text = text;
            addresses = literal(text);
            isLiteral = !addresses.isEmpty();
        }

        CompletableFuture<String> refreshIfDue(ShardContext context) {
            CompletableFuture<String> previous = latest.get();
            if (!isLiteral && previous.isDone() && context.nowNs() >= validUntilNs) {
                CompletableFuture<String> next = new CompletableFuture<>();
                if (latest.compareAndSet(previous, next)) {
                    context.commons.offload.run(Offload.Kind.NAME_LOOKUP, () -> {
                        refresh(context.commons);
                        next.complete(text);
                    });
                }
            }
            return latest.get();
        }

        List<SocketAddress> inTurn(int port) {
            List<SocketAddress> all = new ArrayList<>();
            addresses.forEach(address -> all.add(new InetSocketAddress(address, port)));
            Collections.rotate(all, -turn.getAndIncrement());
            return all;
        }

        private void refresh(Commons commons) {
            Key<Long> ttl = Keys.DNS_MAX_TTL;
            try {
                addresses = lookup.addressesOf(text);
            } catch (UnknownHostException e) {
                Log.warn("DNS lookup failed: " + e.getMessage());
                ttl = Keys.DNS_NXDOMAIN_TTL;
            }
            validUntilNs = commons.clock.nowNs() + commons.catalog.config().get(ttl);
        }

        private static List<InetAddress> literal(String text) {
            try {
                return List.of(InetAddress.ofLiteral(text));
            } catch (IllegalArgumentException notAnAddress) {
                return List.of();
            }
        }
    }
}
