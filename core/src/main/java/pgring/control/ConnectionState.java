package pgring.control;

/** What a connection is doing. */
public enum ConnectionState {
    CLIENT_LOGIN,
    /** Logged in, with no server and no wish for one. */
    CLIENT_IDLE,
    CLIENT_ACTIVE,
    CLIENT_WAITING,
    /** A cancel request that is being passed on. */
    CLIENT_CANCELING,
    SERVER_LOGIN,
    SERVER_IDLE,
    SERVER_ACTIVE,
    /** Running pgring's own reset, check or probe. */
    SERVER_TESTED,
    /** Held back until a cancel request aimed at it has arrived. */
    SERVER_BEING_CANCELED,
    /** A connection that carries a cancel request. */
    SERVER_CANCELING;

    public boolean isServer() {
        return compareTo(SERVER_LOGIN) >= 0;
    }
}
