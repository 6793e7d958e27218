package pgring.fuzz.differential;

import pgring.testkit.Pgring;

/** The ways in which pgring is run. Each keeps three prepared statements on a server, so that eviction is common. */
enum Setup {
    NATIVE(Pgring.ENGINES.getFirst(), 1, true),
    NIO("nio", 1, true),
    /** Clients follow each other on one server, with no bystander in between. */
    SHARED_SERVER(Pgring.ENGINES.getFirst(), 1, false),
    TWO_SHARDS(Pgring.ENGINES.getFirst(), 2, true),
    STRICT("nio", 1, true),
    SESSION_MODE("nio", 1, false);

    /** A server for each of three clients and two bystanders, so that nobody waits. */
    static final int POOL_SIZE = 5;

    final boolean changesServers;
    private final String engine;
    private final int shards;

    Setup(String engine, int shards, boolean changesServers) {
        this.engine = engine;
        this.shards = shards;
        this.changesServers = changesServers;
    }

    Pgring start(String target) {
        Pgring.Builder builder = Pgring.builder().engine(engine).shards(shards).database("*", target);
        builder.set("default_pool_size", POOL_SIZE).set("max_prepared_statements", 3);
        builder.set("shard_placement", "spread");
        builder.set("force_batching", 1).set("cache_unnamed_statements", cachesUnnamed() ? 1 : 0);
        builder.set("session_isolation", this == STRICT ? "strict" : "tracked");
        return builder.set("pool_mode", this == SESSION_MODE ? "session" : "transaction")
                .start();
    }

    boolean cachesUnnamed() {
        return this == TWO_SHARDS;
    }
}
