package pgring.admin.http;

import pgring.control.ControlException;

/** A refusal, which goes to the caller as JSON. */
final class HttpError extends RuntimeException {
    private static final long serialVersionUID = 1L;

    private final int status;

    HttpError(int status, String message) {
        super(message);
        this.status = status;
    }

    static HttpError of(ControlException cause) {
        int status = switch (cause.kind()) {
            case BAD_REQUEST -> 400;
            case FORBIDDEN -> 403;
            case NOT_FOUND -> 404;
            case CONFLICT, CANCELED -> 409;
            case BAD_CONFIG -> 422;
            case UNAVAILABLE -> 503;
            case TIMEOUT -> 504;
        };
        return new HttpError(status, cause.getMessage());
    }

    int status() {
        return status;
    }
}
