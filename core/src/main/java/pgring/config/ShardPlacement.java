package pgring.config;

/** How a pool's clients are laid out over the shards. */
public enum ShardPlacement implements Keyword {
    ADAPTIVE,
    SPREAD
}
