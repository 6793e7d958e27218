package pgring.relay;

import java.util.List;
import pgring.statements.Workspace;
import pgring.wire.Frame;

/**
 * Lets a Query commit that follows a Bind without an Execute. PostgreSQL 18 would leave its transaction open if pgring has run
 * something in front of that Bind, unless the Query has several statements.
 */
final class UnrunBinds {
    /** It takes no snapshot, and works on a standby. */
    private static final List<String> NOTHING = List.of("UNLISTEN pgring_nothing");

    private static final long NONE = -1;

    private final ServerSession server;
    private long boundBatch = NONE;
    private long executedBatch = NONE;

    UnrunBinds(ServerSession server) {
        this.server = server;
    }

    void onBind() {
        boundBatch = server.pipeline.batchNumber();
    }

    void onExecute() {
        executedBatch = server.pipeline.batchNumber();
    }

    void beforeQuery(Frame query, QueryRewrite rewrite, Workspace workspace) {
        long batch = server.pipeline.batchNumber();
        boolean followsHiddenExecute =
                boundBatch == batch && executedBatch != batch && server.pipeline.hasExecutedSinceSync();
        boundBatch = NONE;
        if (followsHiddenExecute
                && !server.pipeline.isInTransaction()
                && opensBlockForPipelines()
                && rewrite.statementEnds(query, workspace).size() == 1) {
            rewrite.add(1, NOTHING, () -> {});
        }
    }

    private boolean opensBlockForPipelines() {
        String version = server.reported().get("server_version");
        return version != null && version.matches("(?s)(?:1[89]|[2-9]\\d).*");
    }
}
