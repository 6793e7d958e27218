package pgring.auth;

/** A peer's authentication message breaks the protocol. The text never quotes the message, which may hold a secret. */
final class MalformedMessage extends Exception {
    private static final long serialVersionUID = 1;

    MalformedMessage(String reason) {
        super(reason, null, false, false);
    }
}
