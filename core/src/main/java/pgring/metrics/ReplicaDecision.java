package pgring.metrics;

import java.util.Locale;

/** Where a transaction on a database with replicas went, or any was sent again, and why. A name is the target, an underscore and the reason. */
public enum ReplicaDecision {
    REPLICA_PLAIN_READ,
    REPLICA_READ_ONLY_TRANSACTION,
    REPLICA_HINT,
    REPLICA_STALE_OK,
    REPLICA_STRICT_FRESH,
    PRIMARY_MAY_WRITE,
    PRIMARY_HINT,
    PRIMARY_PINNED,
    PRIMARY_READ_YOUR_WRITES,
    PRIMARY_NO_REPLICA,
    RETRY_SERVER_LOST,
    RETRY_SERVER_STOPPING,
    RETRY_SERVER_DEMOTED,
    REJECTED_NO_REPLICA;

    public String target() {
        return name().substring(0, name().indexOf('_')).toLowerCase(Locale.ROOT);
    }

    public String reason() {
        return name().substring(name().indexOf('_') + 1).toLowerCase(Locale.ROOT);
    }
}
