package pgring.handover;

/** What a record says. Its name is what travels, so none is ever renamed. docs/upgrades.md shows their order. */
public enum Kind {
    /** The new process names its version. */
    HELLO,
    /** The old one will not hand over, and says why. */
    REFUSED,
    /** It has started a successor inside its own service, which has taken over. */
    REPLACED,
    /** Its listeners. */
    OFFER,
    /** The new process could serve. */
    PREPARED,
    /** The old one opens no more servers, and counts those that it has. */
    SHARED,
    /** The new one has tried its way to PostgreSQL. */
    READY,
    /** The old one accepts no more, and names its clients. */
    COMMITTED,
    /** The new one accepts, and takes clients. */
    SERVING,
    /** A client that has logged in, with its server if it keeps one. */
    CLIENT,
    /** A client that has proved who it is, and has yet to be counted. */
    LOGIN,
    /** A pool's shared connection for LISTEN. */
    HUB,
    /** The answer to each of those three, sent before the connection is touched. */
    TAKEN,
    /** The other answer, for a number of idle clients: the new process has them, but leaves their sockets alone. */
    DORMANT,
    /** The new process is about to use the sockets of such a client. */
    WOKEN,
    /** A pool's shared connection closed before it could pass. */
    HUB_GONE,
    /** No client of the old process listens to a channel any more. */
    CHANNEL_LEFT,
    /** A client of the old process has closed. */
    CLIENT_GONE,
    /** A server of the old process has closed or passed. */
    SERVER_GONE,
    /** The old process needs a server and may not open one. */
    SERVER_WANTED,
    SERVER_GRANTED,
    /** A cancel request for a client that the other process may have. */
    CANCEL,
    CANCELLED,
    PING,
    PONG,
    /** The old process has nothing left. */
    EMPTY,
    /** The new one has everything, and the old one will not serve again. */
    FINISHED,
    /** Of a later release. */
    UNKNOWN;

    private static final Kind[] ALL = values();

    public Fields record() {
        return new Fields().put("kind", name());
    }

    public static Kind of(Fields record) {
        String name = record.text("kind");
        for (Kind kind : ALL) {
            if (kind.name().equals(name)) {
                return kind;
            }
        }
        return UNKNOWN;
    }
}
