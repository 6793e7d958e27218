package pgring.config;

/** Which host of a list gets the next server connection. */
public enum LoadBalanceHosts implements Keyword {
    /** The same host until it fails. */
    DISABLE,
    ROUND_ROBIN
}
