package pgring.pool;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;

/** A pool's routes, which last as long as they have clients. Lock-free. */
final class Routes {
    /** Clients can invent names without end, so those beyond this many share {@link Route#OTHER}. */
    static final int MAX_ROUTES = 256;

    private static final Comparator<Route> BY_APPLICATION = Comparator.comparing(Route::application);

    /** Sorted, and replaced whole. Most pools have one route or none, and a concurrent map would take 150 bytes. */
    private final AtomicReference<List<Route>> sorted = new AtomicReference<>(List.of());

    private final Pool pool;

    Routes(Pool pool) {
        this.pool = pool;
    }

    /** The limit of each route now, or 0. */
    int maxInFlight() {
        return pool.spec().settings().maxRouteInFlight();
    }

    Route join(String application) {
        while (true) {
            Route route = findOrAdd(application);
            if (route.references.retain() > 0) {
                return route;
            }
            forget(route);
        }
    }

    void forget(Route route) {
        sorted.updateAndGet(known -> {
            List<Route> rest = new ArrayList<>(known);
            return rest.remove(route) ? List.copyOf(rest) : known;
        });
    }

    Collection<Route> all() {
        return sorted.get();
    }

    private Route findOrAdd(String application) {
        Route wanted = new Route(this, application, pool.post());
        while (true) {
            List<Route> known = sorted.get();
            int index = Collections.binarySearch(known, wanted, BY_APPLICATION);
            if (index >= 0) {
                return known.get(index);
            }
            if (known.size() >= MAX_ROUTES && !application.equals(Route.OTHER)) {
                return findOrAdd(Route.OTHER);
            }
            List<Route> more = new ArrayList<>(known);
            more.add(~index, wanted);
            if (sorted.compareAndSet(known, List.copyOf(more))) {
                return wanted;
            }
        }
    }
}
