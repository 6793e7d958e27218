package pgring.shard;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.Supplier;
import pgring.context.Watched;
import pgring.control.PoolId;
import pgring.control.StatementInfo;
import pgring.pool.Pool;
import pgring.server.ServerConnection;
import pgring.session.Client;
import pgring.session.PooledClient;

/**
 * Counts who holds each prepared statement, in bounded memory and without holding a shard up. Its owner has every shard run
 * {@link #nextSlice} and passes the results to {@link #add}, until all are empty.
 */
public final class StatementCensus {
    private static final int MAX_ROWS = 5000;
    private static final int MAX_SQL_CHARACTERS = 1024;
    private static final int SLICE_CHARACTERS = 1 << 20;
    private static final Key REST = new Key(new PoolId("(other)", ""), "(further statements)", 0);

    /** The hash tells apart statements that begin alike. */
    private record Key(PoolId pool, String shown, int hash) {}

    /** For each shard, the id of the last connection that it has reported. */
    private final Map<Integer, Long> reported = new ConcurrentSkipListMap<>();

    private final Map<Key, StatementInfo> rows = new LinkedHashMap<>();

    /** On the shard: an entry for each statement of its next few connections. They are looked up anew, since they move. */
    public List<StatementInfo> nextSlice(Shard shard) {
        List<StatementInfo> slice = new ArrayList<>();
        long characters = 0;
        for (var holder : holdersAfter(shard, reported.getOrDefault(shard.context.index, 0L))
                .entrySet()) {
            for (StatementInfo held : holder.getValue().get()) {
                slice.add(held);
                characters += held.sql().length();
            }
            reported.put(shard.context.index, holder.getKey());
            if (characters >= SLICE_CHARACTERS) {
                break;
            }
        }
        return slice;
    }

    public void add(StatementInfo held) {
        Key own = new Key(held.pool(), shorten(held.sql()), held.sql().hashCode());
        Key key = rows.size() < MAX_ROWS || rows.containsKey(own) ? own : REST;
        StatementInfo before = rows.getOrDefault(key, new StatementInfo(key.pool, key.shown, 0, 0));
        rows.put(
                key,
                new StatementInfo(
                        key.pool, before.sql(), before.clients() + held.clients(), before.servers() + held.servers()));
    }

    public List<StatementInfo> rows() {
        return List.copyOf(rows.values());
    }

    private static SortedMap<Long, Supplier<List<StatementInfo>>> holdersAfter(Shard shard, long lastId) {
        SortedMap<Long, Supplier<List<StatementInfo>>> holders = new TreeMap<>();
        for (Client client : shard.sessions.clients()) {
            if (client.id() > lastId && client instanceof PooledClient pooled) {
                holders.put(client.id(), () -> entries(pooled.pool(), pooled.statementTexts(), 1, 0));
            }
        }
        for (Watched watched : shard.context.watched()) {
            if (watched instanceof ServerConnection server && server.state() != null) {
                holders.put(
                        server.describe().id(),
                        () -> entries(
                                server.pool(), server.session().statements().texts(), 0, 1));
            }
        }
        return holders.tailMap(lastId + 1);
    }

    private static List<StatementInfo> entries(Pool pool, Set<String> texts, int clients, int servers) {
        PoolId id = new PoolId(pool.key().database(), pool.key().user());
        return texts.stream()
                .map(sql -> new StatementInfo(id, sql, clients, servers))
                .toList();
    }

    private static String shorten(String sql) {
        if (sql.codePointCount(0, sql.length()) <= MAX_SQL_CHARACTERS) {
            return sql;
        }
        return sql.substring(0, sql.offsetByCodePoints(0, MAX_SQL_CHARACTERS)) + "...";
    }
}
