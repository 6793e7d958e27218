package pgring.admin.http;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import pgring.admin.view.Load;
import pgring.control.ConnectionState;
import pgring.control.PoolInfo;
import pgring.metrics.PoolStats;

/** Which pools an overview lists: those whose "database / user" holds the search text, sorted, and one page of them. */
record PoolQuery(String search, Sort sort, long offset, long limit) {
    static final PoolQuery BUSIEST = new PoolQuery("", Sort.ATTENTION, 0, 50);

    /** All but the name put the greatest first. */
    enum Sort {
        /** Waiting clients, then failures, pauses, traffic and idle clients. */
        ATTENTION,
        NAME,
        SERVERS,
        CLIENTS,
        WAITING,
        PINNED,
        XACT,
        WAIT,
        QUERY,
        SHED
    }

    record Result(int matches, List<Load> page) {}

    private record Scored(PoolInfo pool, long score) {}

    static PoolQuery of(Call call) {
        return new PoolQuery(
                call.text("search", "").toLowerCase(Locale.ROOT),
                call.keyword("sort", BUSIEST.sort),
                call.number("offset", 0, 0, Long.MAX_VALUE),
                call.number("limit", BUSIEST.limit, 1, Listings.MAX_LIMIT));
    }

    Result run(Window window) {
        List<Scored> matches = window.now().applicationPools().stream()
                .filter(pool -> (pool.id().database() + " / " + pool.id().user())
                        .toLowerCase(Locale.ROOT)
                        .contains(search))
                .map(pool -> new Scored(pool, score(window, pool)))
                // The sort is stable, so ties stay in the order of their names.
                .sorted(Comparator.comparingLong(Scored::score).reversed())
                .toList();
        Stream<PoolInfo> page = matches.stream().skip(offset).limit(limit).map(Scored::pool);
        if (sort == Sort.ATTENTION) {
            // So that a row and its button stay put from one second to the next.
            page = page.sorted(Comparator.comparing(PoolInfo::id));
        }
        return new Result(
                matches.size(),
                page.map(pool -> Load.of(window.since(), window.now(), List.of(pool)))
                        .toList());
    }

    private long score(Window window, PoolInfo pool) {
        PoolStats recent = window.since().until(window.now(), pool).recent();
        int waiting = pool.count(ConnectionState.CLIENT_WAITING);
        int active = pool.count(ConnectionState.SERVER_ACTIVE);
        return switch (sort) {
            case ATTENTION ->
                (waiting > 0 ? 32 : 0)
                        + (pool.failure() != null ? 16 : 0)
                        + (window.now().isPaused(pool.id()) ? 8 : 0)
                        + (recent.queries().count() > 0 ? 4 : 0)
                        + (active > 0 ? 2 : 0)
                        + (pool.clients() > 0 ? 1 : 0);
            case NAME -> 0;
            case SERVERS -> active;
            case CLIENTS -> pool.clients();
            case WAITING -> waiting;
            case PINNED -> pool.pinnedClients();
            case XACT -> recent.transactions().count();
            case WAIT -> recent.waits().percentileUs(99);
            case QUERY -> recent.queries().percentileUs(99);
            case SHED -> recent.shed().total();
        };
    }
}
