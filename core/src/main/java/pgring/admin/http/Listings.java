package pgring.admin.http;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.admin.view.ConnectionViews;
import pgring.admin.view.Load;
import pgring.admin.view.QueryViews;
import pgring.admin.view.View;
import pgring.control.ConnectionInfo;
import pgring.control.PoolId;
import pgring.control.PoolInfo;
import pgring.control.QueryInfo;
import pgring.control.Scope;
import pgring.control.Snapshot;

/** The long lists, a page at a time. {@code next} is the value to pass for the following page, or null at the end. */
final class Listings {
    private static final int DEFAULT_LIMIT = 100;
    static final int MAX_LIMIT = 1000;

    private final Readings readings;
    private final Pages pages;

    Listings(Readings readings, Pages pages) {
        this.readings = readings;
        this.pages = pages;
    }

    void pools(Call call) throws IOException {
        pages.json(call, () -> poolPage(call));
    }

    void clients(Call call) throws IOException {
        pages.json(call, () -> connections(call, ConnectionViews::isListedClient));
    }

    void servers(Call call) throws IOException {
        pages.json(call, () -> connections(call, ConnectionViews::isServer));
    }

    void queries(Call call) throws IOException {
        pages.json(call, () -> page(call, QueryViews.queries(), readings.queries(), QueryInfo::pool));
    }

    void disconnects(Call call) throws IOException {
        pages.json(
                call,
                () -> page(
                        call,
                        ConnectionViews.disconnects(call.isAuthorized()),
                        readings.disconnects(),
                        row -> new PoolId(Objects.toString(row.database(), ""), Objects.toString(row.user(), ""))));
    }

    private static <T> Object page(Call call, View<T> view, List<T> rows, Function<T, PoolId> poolOf) {
        long limit = limit(call);
        long offset = call.number("offset", 0, 0, Long.MAX_VALUE);
        Scope scope = call.scope();
        List<T> all = rows.stream()
                .filter(row -> scope.covers(
                        poolOf.apply(row).database(), poolOf.apply(row).user()))
                .toList();
        return answer(
                view,
                all.stream().skip(offset).limit(limit),
                all.size(),
                offset + limit < all.size() ? offset + limit : null);
    }

    private Object poolPage(Call call) {
        long limit = limit(call);
        long offset = call.number("offset", 0, 0, Long.MAX_VALUE);
        Window window = readings.statsPeriods();
        Snapshot now = window.now();
        Scope scope = call.scope();
        List<PoolInfo> pools = now.applicationPools().stream()
                .filter(pool -> scope.covers(pool.id().database(), pool.id().user()))
                .toList();
        Stream<Load> page =
                pools.stream().skip(offset).limit(limit).map(pool -> Load.of(window.since(), now, List.of(pool)));
        return answer(Load.poolView(), page, pools.size(), offset + limit < pools.size() ? offset + limit : null);
    }

    /** Paged by id, so that connections which come and go between pages shift nothing. */
    private Object connections(Call call, Predicate<ConnectionInfo> kind) {
        long limit = limit(call);
        long after = call.number("after", 0, 0, Long.MAX_VALUE);
        Scope scope = call.scope();
        List<ConnectionInfo> all = readings.connections().stream()
                .filter(kind)
                .filter(row -> scope.covers(Objects.toString(row.database(), ""), Objects.toString(row.user(), "")))
                .toList();
        List<ConnectionInfo> page =
                all.stream().filter(row -> row.id() > after).limit(limit).toList();
        boolean more = !page.isEmpty() && page.getLast().id() < all.getLast().id();
        return answer(
                ConnectionViews.detailed(call.isAuthorized()),
                page.stream(),
                all.size(),
                more ? page.getLast().id() : null);
    }

    private static long limit(Call call) {
        return call.number("limit", DEFAULT_LIMIT, 1, MAX_LIMIT);
    }

    private static <T> Object answer(View<T> view, Stream<T> page, int total, @Nullable Long next) {
        Map<String, @Nullable Object> body = new LinkedHashMap<>();
        body.put("total", total);
        body.put("next", next);
        body.put("items", view.toMaps(page.toList()));
        return body;
    }
}
