package pgring.memory;

/** What memory is spent on. */
public enum MemoryKind {
    /** Connections of clients, logged in or not, with their settings and small unnamed statements. */
    CLIENTS,
    SERVERS,
    POOLS,
    /** Bytes that were read and could not be passed on yet. */
    INPUT,
    /** Bytes that a peer has not read yet. */
    OUTPUT,
    TLS,
    STATEMENTS,
    NOTIFICATIONS,
    /** What is kept only to save work: spare buffers, and statements that clients have closed. */
    CACHES;

    boolean isOffHeap() {
        return this == OUTPUT || this == TLS;
    }

    @SuppressWarnings("EnumOrdinal") // It only indexes arrays of this package.
    int index() {
        return ordinal();
    }
}
