package pgring.shard;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import pgring.control.QueryInfo;

/** Copies a shard's statistics of statements, a slice in each turn. */
public final class QueryCensus {
    private QueryCensus() {}

    public static CompletableFuture<List<QueryInfo>> begin(Shard shard) {
        CompletableFuture<List<QueryInfo>> census = new CompletableFuture<>();
        List<QueryInfo> rows = new ArrayList<>();
        shard.start(new Job()
                .each(shard.context.queries::rows, row -> rows.add(row.get()))
                .then(() -> census.complete(rows)));
        return census;
    }
}
