package pgring.queries;

/** The client whose statements are recorded. */
public interface Requester {
    /** With {@link #poolUser}, the name of its pool. Neither may allocate. */
    String poolDatabase();

    String poolUser();

    String application();

    /** How the log names it. */
    String logName();
}
