package pgring.pipeline;

/** Where the requests since the last Sync stand. They share a fate: once one fails, the server skips the later ones. */
enum BatchState {
    /** No request of the extended protocol waits for a Sync. */
    SYNCED,

    /** The last request is of the extended protocol, so the client has yet to ask for a ReadyForQuery. */
    OPEN,

    /** A Query or FunctionCall has followed. Its ReadyForQuery ends the batch, unless the server skips it. */
    ENDED_BY_QUERY,

    /** A request has failed, and the server ignores everything up to a Sync that has not been sent yet. */
    SKIPPING;

    boolean mayBecome(BatchState next) {
        return next == this
                || switch (this) {
                    case SYNCED -> next == OPEN || next == SKIPPING;
                    case OPEN, ENDED_BY_QUERY -> true;
                    case SKIPPING -> next == SYNCED;
                };
    }
}
