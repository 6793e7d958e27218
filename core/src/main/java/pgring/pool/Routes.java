package pgring.pool;

import java.util.Collection;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.IntSupplier;

/** A pool's routes, which last as long as they have clients. Lock-free. */
final class Routes {
    /** Clients can invent names without end, so those beyond this many share {@link Route#OTHER}. */
    static final int MAX_ROUTES = 256;

    private final ConcurrentSkipListMap<String, Route> byApplication = new ConcurrentSkipListMap<>();
    private final Mailboxes post;
    private final IntSupplier maxInFlight;

    Routes(Mailboxes post, IntSupplier maxInFlight) {
        this.post = post;
        this.maxInFlight = maxInFlight;
    }

    /** The limit of each route now, or 0. */
    int maxInFlight() {
        return maxInFlight.getAsInt();
    }

    Route join(String application) {
        while (true) {
            String name = byApplication.containsKey(application) || byApplication.size() < MAX_ROUTES
                    ? application
                    : Route.OTHER;
            Route route = byApplication.computeIfAbsent(name, key -> new Route(this, key, post));
            if (route.references.retain() > 0) {
                return route;
            }
            forget(route);
        }
    }

    void forget(Route route) {
        byApplication.remove(route.application(), route);
    }

    Collection<Route> all() {
        return byApplication.values();
    }
}
