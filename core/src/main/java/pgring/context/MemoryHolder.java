package pgring.context;

import pgring.wire.PgError;

/** A client, logged in or not, that can be closed when the memory budget is spent. */
public interface MemoryHolder {
    /** About what it holds beyond what every connection costs. What it shares with others counts in part. */
    long heldBytes();

    /** Tells the client why, and closes. */
    void fail(PgError error);
}
