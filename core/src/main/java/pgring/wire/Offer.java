package pgring.wire;

/** What became of a frame that was offered. */
public enum Offer {
    /** The bytes at hand are dealt with, and the rest will follow them. */
    TAKEN,

    /** It is dealt with, but goes no further, and neither does its rest. */
    DROPPED,

    /** Too little of it has arrived. */
    NEEDS_BYTES,

    /** Something else must happen first, such as an answer to an earlier request. */
    MUST_WAIT;

    /** If not, the frame is offered again later. */
    public boolean isConsumed() {
        return this == TAKEN || this == DROPPED;
    }
}
