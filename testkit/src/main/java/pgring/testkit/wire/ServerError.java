package pgring.testkit.wire;

/** An ErrorResponse where success was expected. */
public final class ServerError extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final transient Message response;

    ServerError(Message response) {
        super(response.severity() + " " + response.sqlState() + ": " + response.text());
        this.response = response;
    }

    public Message response() {
        return response;
    }

    public String sqlState() {
        return response.sqlState();
    }
}
