package pgring.pipeline;

/**
 * Where a COPY FROM STDIN stands. While it reads data, PostgreSQL swallows every Sync without an answer. If it fails, nothing
 * tells how far it had read, and so how many ReadyForQuery are still to come. A fence settles that:
 *
 * <pre>
 * client   Execute(COPY)  Sync  CopyData(bad)  Sync  CopyDone  Sync
 * server   CopyInResponse       ErrorResponse  ReadyForQuery, once or twice        IN_DOUBT
 * pgring   Sync  Close  Flush                                                      FENCE_SENT
 * server   ReadyForQuery (any that are late, and the fence's own)                  FENCE_OPEN
 * server   CloseComplete                                                           NONE
 * </pre>
 *
 * The client gets every ReadyForQuery but one. The fence's Sync gets the Close past a server that is skipping, and commits
 * nothing, since the COPY has failed.
 */
enum CopyState {
    NONE,

    /** A request that is owed an answer may turn out to read COPY data, and would then swallow later requests. */
    EXPECTED,

    /** The server reads data, and the client has not ended it. */
    READING,

    /** The same, and a Sync has been sent meanwhile. */
    READING_PAST_SYNC,

    /** The data has ended or failed after a Sync. Only the COPY's success or a fence removes the doubt. */
    IN_DOUBT,

    FENCE_SENT,

    /** The fence's ReadyForQuery has been dropped, and its CloseComplete is still to come. */
    FENCE_OPEN;

    boolean isReading() {
        return this == READING || this == READING_PAST_SYNC;
    }

    boolean isFencing() {
        return this == FENCE_SENT || this == FENCE_OPEN;
    }

    boolean hasDoubtfulSyncs() {
        return this == READING_PAST_SYNC || this == IN_DOUBT || isFencing();
    }

    boolean mayBecome(CopyState next) {
        return next == this
                || switch (this) {
                    case NONE -> !next.isFencing();
                    case EXPECTED -> !next.isFencing();
                    case READING -> next == EXPECTED || next == READING_PAST_SYNC || next == IN_DOUBT;
                    case READING_PAST_SYNC -> next == READING || next == IN_DOUBT;
                    case IN_DOUBT -> next == EXPECTED || next == READING_PAST_SYNC || next == FENCE_SENT;
                    case FENCE_SENT -> next == FENCE_OPEN;
                    case FENCE_OPEN -> next == NONE;
                };
    }
}
