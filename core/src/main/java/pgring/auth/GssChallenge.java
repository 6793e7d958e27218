package pgring.auth;

import java.util.function.Function;

/** Asks for a GSSAPI token, and leaves the judgement to another. Kerberos needs only the one. */
final class GssChallenge implements Authenticator {
    private final Function<byte[], AuthStep> check;

    GssChallenge(Function<byte[], AuthStep> check) {
        this.check = check;
    }

    @Override
    public byte[] request() {
        return AuthFrames.request(AuthFrames.GSS, AuthFrames.NONE);
    }

    @Override
    public AuthStep onMessage(byte[] body) {
        return check.apply(body);
    }
}
