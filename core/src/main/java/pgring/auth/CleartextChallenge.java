package pgring.auth;

import java.util.function.Function;

/** Asks for a password as it is, and leaves the judgement to another. An empty one is never passed on. */
final class CleartextChallenge implements Authenticator {
    private final String user;
    private final Function<byte[], AuthStep> check;

    CleartextChallenge(String user, Function<byte[], AuthStep> check) {
        this.user = user;
        this.check = check;
    }

    @Override
    public byte[] request() {
        return AuthFrames.request(AuthFrames.CLEARTEXT, AuthFrames.NONE);
    }

    @Override
    public AuthStep onMessage(byte[] body) throws MalformedMessage {
        byte[] password = AuthFrames.readPassword(body);
        // To a directory, a name without a password is an anonymous bind, which succeeds.
        return password.length == 0 ? Refusals.wrongPassword(user, "the password is empty") : check.apply(password);
    }
}
