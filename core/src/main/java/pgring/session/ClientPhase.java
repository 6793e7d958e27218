package pgring.session;

import java.util.Locale;

/** Where a pooled client stands. docs/architecture.md has the diagram. */
enum ClientPhase {
    /** It has not been told its parameters yet, and may be waiting for a server to learn them from. */
    LOGIN,

    /** It has such a server, which is taking its startup parameters. */
    LOGIN_PREPARING,

    IDLE,

    /** It is on its way to the shard where its pool's clients gather. */
    MOVING,

    /** Its read waits for a replica to qualify. */
    AWAITING_REPLICA,

    /** Its request waits in a pool's queue. */
    QUEUED,

    /** Its request was refused, and pgring answers for it until the batch or transaction has ended. */
    REFUSED,

    /** Its server is being given its session. */
    PREPARING,

    SERVING,

    /** Its read is on a server that other clients' reads are on too. */
    BATCHED,

    /** Its transaction has ended, and its session is being read back. */
    SETTLING,

    /** It keeps its server between transactions: it is pinned, or in session pooling. */
    HOLDING,

    CLOSED;

    boolean mayBecome(ClientPhase next) {
        return (next == CLOSED && this != CLOSED)
                || switch (this) {
                    case LOGIN -> next == LOGIN_PREPARING || next == IDLE;
                    case LOGIN_PREPARING -> next == LOGIN;
                    case IDLE ->
                        next == BATCHED
                                || next == MOVING
                                || next == AWAITING_REPLICA
                                || next == QUEUED
                                || next == REFUSED
                                || next == PREPARING;
                    case MOVING, REFUSED -> next == IDLE;
                    case AWAITING_REPLICA ->
                        next == BATCHED || next == IDLE || next == QUEUED || next == REFUSED || next == PREPARING;
                    case QUEUED -> next == BATCHED || next == IDLE || next == REFUSED || next == PREPARING;
                    case BATCHED -> next == IDLE || next == REFUSED;
                    case PREPARING -> next == BATCHED || next == SERVING || next == IDLE;
                    case SERVING -> next == SETTLING || next == HOLDING || next == IDLE;
                    case SETTLING -> next == HOLDING || next == IDLE;
                    case HOLDING -> next == SERVING || next == SETTLING || next == IDLE;
                    case CLOSED -> false;
                };
    }

    boolean isLoggingIn() {
        return this == LOGIN || this == LOGIN_PREPARING;
    }

    boolean isWaiting() {
        return this == LOGIN || this == AWAITING_REPLICA || this == QUEUED;
    }

    /** Whether its frames go to its server. */
    boolean isRelaying() {
        return this == SERVING || this == HOLDING;
    }

    /** Whether the request that asked for a server is still the one at hand. */
    boolean keepsRead() {
        return this == QUEUED || this == PREPARING || this == SERVING || this == BATCHED;
    }

    boolean hasServer() {
        return this == LOGIN_PREPARING || this == PREPARING || this == SETTLING || isRelaying();
    }

    String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
