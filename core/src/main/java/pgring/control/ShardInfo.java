package pgring.control;

import pgring.io.EngineGauges;
import pgring.metrics.ShardStats;

/** One shard. */
public record ShardInfo(int index, int clients, int servers, ShardStats stats, EngineGauges engine) {}
