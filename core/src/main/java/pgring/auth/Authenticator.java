package pgring.auth;

/** The messages of one authentication method, with pgring in the role of the server. {@link ClientLogin} drives it. */
interface Authenticator {
    /** The frame that asks the client to begin. */
    byte[] request();

    /** Takes the body of a {@code p} message. */
    AuthStep onMessage(byte[] body) throws MalformedMessage;
}
