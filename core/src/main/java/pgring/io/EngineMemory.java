package pgring.io;

/** What an engine holds for its peers, and the ways to make that less. It belongs to the engine's thread. */
public interface EngineMemory {
    /** The most that one read takes while reads are limited, give or take an engine's rounding. */
    int SMALL_READ_BYTES = 4096;

    /** The memory that holds unsent bytes. */
    long spillBytes();

    /** The memory that is kept for future ones. */
    long spareBytes();

    /** Frees spare memory until no more than this is left. */
    void keepSpare(long bytes);

    /**
     * While reads are limited, a socket is read one small piece at a time, so that a pause leaves the rest in the kernel. A
     * receive that is under way when the limit begins may still deliver more.
     */
    void limitReads(boolean limited);

    /** Stops waiting for the peers of closed sockets to read what is left. */
    void dropUnreadOutput();
}
