package pgring.state;

import pgring.wire.Frame;

/**
 * Tells from a loan's command tags whether it is exactly BEGIN, LISTEN and COMMIT. Such a block can take effect a moment
 * later on another connection, since its client learns nothing in between.
 */
public final class ListenBlock {
    private enum State {
        NOT_BEGUN,
        OPEN,
        COMMITTED,
        OTHER
    }

    private State state = State.NOT_BEGUN;

    ListenBlock() {}

    /** A BEGIN runs whose tag will not be seen. */
    public void onBegun() {
        state = State.OPEN;
    }

    public void onTag(Frame tag) {
        if (state == State.NOT_BEGUN && (tag.bodyStartsWith("BEGIN") || tag.bodyStartsWith("START"))) {
            state = State.OPEN;
        } else if (state == State.OPEN && tag.bodyStartsWith("COMMIT")) {
            state = State.COMMITTED;
        } else if (state != State.OPEN || !(tag.bodyStartsWith("LISTEN") || tag.bodyStartsWith("UNLISTEN"))) {
            state = State.OTHER;
        }
    }

    /** The client may be told of the COMMIT while it keeps its server. */
    public void onPause() {
        state = state == State.COMMITTED ? State.OTHER : state;
    }

    /** Something has happened that has no tag. */
    public void ruleOut() {
        state = State.OTHER;
    }

    boolean isCommitted() {
        return state == State.COMMITTED;
    }

    void reset() {
        state = State.NOT_BEGUN;
    }
}
