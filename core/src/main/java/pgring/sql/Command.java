package pgring.sql;

import java.util.List;

/** A top-level statement that would do something else on a shared server than on a connection of the client's own. */
public sealed interface Command {
    /**
     * RESET, SET ... TO DEFAULT or DISCARD ALL.
     *
     * @param name in lower case, or one of the constants
     * @param statement how many statements of the text precede it
     */
    record Reset(String name, boolean local, int statement) implements Command {
        public static final String ALL = "all";
        public static final String DISCARD_ALL = "";
    }

    /** A DEALLOCATE behind so many other statements of its Query. */
    record Deallocate(boolean all, int statement) implements Command {}

    /** LOAD of a library, whose name needs no escaping. */
    record Load(String library) implements Command {}

    /** A statement that makes or ends a savepoint. It is found only {@link SqlScanner#findSavepoints on request}. */
    record Savepoint(Kind kind, String name, int statement) implements Command {
        /** {@code COMMIT} and {@code ROLLBACK} end the transaction, and have no name. */
        public enum Kind {
            DEFINE,
            RELEASE,
            ROLLBACK_TO,
            COMMIT,
            ROLLBACK
        }
    }

    /** A statement that has taken a snapshot and may have caused the text's {@link Verdict#resets}, so that another can follow it. */
    record MayReset() implements Command {}

    /** Beside a {@link MayReset}: a CALL, or a DO that may end its transaction. */
    record MayCommit() implements Command {}

    /** The startup parameters that a portal's code may reset unseen. No scan finds it. */
    record Doubts(List<String> names) implements Command {}

    /** A change of temp_buffers, which a backend refuses once it has used a temporary table. */
    record SetTempBuffers() implements Command {}
}
