package pgring.admin.ops;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.Predicate;
import pgring.control.ConnectionState;
import pgring.control.Holding;
import pgring.control.PoolInfo;
import pgring.control.QueryInfo;
import pgring.metrics.PoolStats;

/**
 * What to do about a pool whose clients wait, in sentences that give the measurements behind them.
 *
 * @param recent what the pool has lately done
 * @param holders its clients that are pinned or have held a server for over a second, longest first
 * @param queries what its statements have lately cost, costliest first. Empty for a reader who may see no SQL.
 */
public record Advice(PoolInfo pool, PoolStats recent, List<Holder> holders, List<QueryInfo> queries) {
    private static final long GOOD_WAIT_US = 10_000;
    private static final long MAX_GROWTH = 5;
    private static final int MAX_NAMED = 3;
    private static final int MAX_SQL_CHARACTERS = 80;

    public List<String> about(WaitCause cause) {
        return switch (cause) {
            case PAUSED ->
                List.of(
                        holders.isEmpty()
                                ? "Resume the pool when the maintenance is done."
                                : "The pause waits for " + names() + ". " + remedy());
            case SERVER_DOWN -> List.of("Check that PostgreSQL is up and lets this user in. pgring keeps trying.");
            case CONNECTING ->
                List.of("A min_pool_size of " + wanted() + " would have kept servers open for these clients.");
            case OTHER_LIMIT ->
                List.of("The pool has " + pool.servers() + (pool.size() == 0 ? "" : " of its " + pool.size())
                        + " servers. SHOW DATABASES, SHOW USERS, SHOW BACKPRESSURE and SHOW REPLICAS have the other"
                        + " limits.");
            case PINNED, POOL_FULL -> aboutFullPool();
        };
    }

    private List<String> aboutFullPool() {
        List<String> sentences = new ArrayList<>();
        if (pool.mode().equals("session")) {
            return List.of("In session pooling every client keeps a server, so these " + pool.clients()
                    + " need a pool_size of " + pool.clients() + ". Transaction pooling would let them share.");
        }
        if (!holders.isEmpty()) {
            sentences.add((holders.size() == 1 ? "1 client holds " : holders.size() + " clients hold ")
                    + percent(holders.size(), pool.servers()) + " of the pool: " + names() + ". " + remedy());
        }
        long serverNs = queries.stream().mapToLong(QueryInfo::serverNs).sum();
        if (holders.size() < pool.servers()
                && serverNs > 0
                && queries.getFirst().serverNs() * 2 >= serverNs) {
            sentences.add("One statement takes " + percent(queries.getFirst().serverNs(), serverNs)
                    + " of the pool's query time: " + shorten(queries.getFirst().sql()));
        }
        if (recent.transactions().count() > 0 && holders.size() < pool.servers()) {
            sentences.add(aboutSize());
        } else if (holders.isEmpty()) {
            sentences.add("No transaction has ended lately. Look for a lock in PostgreSQL.");
        }
        return sentences;
    }

    /**
     * By Little's law, c busy servers with a mean hold of S and a mean wait of W are wanted by c(S + W)/S clients at a time. The
     * same clients wait 10 ms with c(S + W)/(S + 10 ms) servers.
     */
    private String aboutSize() {
        long holdUs = recent.transactions().meanUs();
        long waitUs = recent.waits().meanUs();
        String measured = "Transactions took " + millis(holdUs) + " and waited " + millis(waitUs) + " on average";
        if (waitUs <= GOOD_WAIT_US) {
            return measured + ". More servers would gain little.";
        }
        double turning = pool.servers() - holders.size();
        long size = holders.size() + (long) Math.ceil(turning * (holdUs + waitUs) / (holdUs + GOOD_WAIT_US));
        size = Math.min(size, Math.max(pool.clients(), pool.servers() + 1));
        if (size > MAX_GROWTH * pool.servers()) {
            return measured + ". A wait under 10 ms would take about " + size
                    + " servers, which PostgreSQL may not bear."
                    + " Speed up the queries first, or shed the excess with max_route_waiters.";
        }
        return measured + ". A pool_size of about " + size
                + " would have kept the wait under 10 ms, if PostgreSQL has the capacity.";
    }

    private int wanted() {
        int clients = pool.count(ConnectionState.CLIENT_ACTIVE) + pool.count(ConnectionState.CLIENT_WAITING);
        return pool.size() == 0 ? clients : Math.min(clients, pool.size());
    }

    private String names() {
        int others = holders.size() - MAX_NAMED;
        return holders.stream()
                .limit(MAX_NAMED)
                .map(Holder::brief)
                .collect(joining(", ", "", others > 0 ? " and " + others + " more" : ""));
    }

    private String remedy() {
        if (mostAre(holder -> holder.why() == Holder.Why.SESSION_MODE || holder.why() == Holder.Why.REPLICATION)) {
            return "They keep their servers until they disconnect.";
        }
        if (mostAre(holder -> holder.why() == Holder.Why.PINNED)) {
            return "Have the application give up what pins it, or give it a pool of its own.";
        }
        return mostAre(holder -> holder.activity() == Holding.Activity.RUNNING)
                ? "Look for a lock or a slow plan in PostgreSQL, cancel the queries, or set query_timeout."
                : "Fix or disconnect what leaves transactions open, or set idle_transaction_timeout.";
    }

    private boolean mostAre(Predicate<Holder> kind) {
        return holders.stream().filter(kind).count() * 2 > holders.size();
    }

    private static String percent(long part, long whole) {
        return Math.min(100, Math.round(100.0 * part / Math.max(1, whole))) + "%";
    }

    private static String millis(long us) {
        return String.format(Locale.ROOT, us < 10_000 ? "%.1f ms" : "%,.0f ms", us / 1000.0);
    }

    private static String shorten(String sql) {
        return sql.codePointCount(0, sql.length()) <= MAX_SQL_CHARACTERS
                ? sql
                : sql.substring(0, sql.offsetByCodePoints(0, MAX_SQL_CHARACTERS)) + "...";
    }
}
