package pgring.admin.ops;

/** How long the caller of a command that waits is still interested. */
@FunctionalInterface
public interface Patience {
    /** What the caller wants now. */
    enum Wish {
        KEEP_WAITING,
        /** The caller has gone. A pause stays in force. */
        LEAVE,
        /** A pause that this command began is undone. */
        CANCEL,
        /** As {@link #CANCEL}, but reported as a timeout. */
        TIME_OUT
    }

    Wish wish();
}
