package pgring.config;

/** What a read does when no replica qualifies. */
public enum ReplicaFallback implements Keyword {
    PRIMARY,
    WAIT,
    REJECT
}
