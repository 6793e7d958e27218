package pgring.auth;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import pgring.wire.MessageWriter;

/** Shorthand for playing one side of a login. */
final class Steps {
    /** RFC 7677's example: the password is "pencil". */
    static final String PENCIL_SALT = "W22ZaJ0SNY7soEsUEjb6gQ==";

    static final String PENCIL_VERIFIER = "SCRAM-SHA-256$4096:" + PENCIL_SALT
            + "$WG5d8oPm3OtcPnkdi4Uo7BkeZkBFzpcXkuLmtbsT4qY=:wfPLwcE6nTWhTAmQ7tl2KeoiWGPlZqQxSrmfPwDl2dU=";
    /** MD5 of "pencilalice". */
    static final String PENCIL_MD5 = "md5ee69efad287c7423caf0b3229d71f567";

    private Steps() {}

    static ClientLogin checker(ClientLogin.Method method, Secret secret, byte[] binding) {
        return ClientLogin.stored(
                method, "alice", secret == null ? List.of() : List.of(secret), 64, binding, new ShardRandom());
    }

    static ServerLogin prover(Secret secret, byte[] binding) {
        return new ServerLogin("alice", secret, binding, new ShardRandom());
    }

    /** Plays the two against each other, and returns the checker's acceptance or the first refusal by either. */
    static AuthStep logIn(ClientLogin checker, ServerLogin prover) {
        AuthStep request = checker.begin();
        while (request instanceof AuthStep.Send) {
            AuthStep answer = settle(prover.onMessage(body(request)));
            if (answer instanceof AuthStep.Refused) {
                return answer;
            }
            request = settle(checker.onMessage(body(answer)));
        }
        if (request instanceof AuthStep.Accepted accepted) {
            if (accepted.frames().length > 0) {
                assertThat(frames(prover.onMessage(body(accepted)))).isEmpty();
            }
            assertThat(prover.onMessage(request(0, ""))).isInstanceOf(AuthStep.Accepted.class);
        }
        return request;
    }

    static AuthStep settle(AuthStep step) {
        return step instanceof AuthStep.Slow slow ? settle(slow.work().get()) : step;
    }

    static byte[] frames(AuthStep step) {
        return switch (step) {
            case AuthStep.Send send -> send.frames();
            case AuthStep.Accepted accepted -> accepted.frames();
            default -> throw new AssertionError("nothing to send in " + step);
        };
    }

    /** The body of the step's only frame. */
    static byte[] body(AuthStep step) {
        byte[] frame = frames(step);
        assertThat(ByteBuffer.wrap(frame).getInt(1)).isEqualTo(frame.length - 1);
        return Arrays.copyOfRange(frame, 5, frame.length);
    }

    /** The text of an authentication request, after its code. */
    static String payload(AuthStep step) {
        return AuthFrames.text(body(step), 4);
    }

    static byte[] request(int code, String payload) {
        return new MessageWriter().int32(code).bytes(bytes(payload)).toBytes();
    }

    static byte[] initialResponse(String mechanism, String message) {
        return new MessageWriter().string(mechanism).value(bytes(message)).toBytes();
    }

    static byte[] bytes(String text) {
        return text.getBytes(ISO_8859_1);
    }

    static Secret learned(AuthStep step) {
        assertThat(step).isInstanceOf(AuthStep.Accepted.class);
        return ((AuthStep.Accepted) step).learned();
    }

    static AuthStep.Refused assertRefused(AuthStep step, String sqlState, String reason) {
        assertThat(step).isInstanceOf(AuthStep.Refused.class);
        AuthStep.Refused refused = (AuthStep.Refused) step;
        assertThat(refused.logReason()).contains(reason).doesNotContain("pencil");
        assertThat(refused.error().sqlState()).isEqualTo(sqlState);
        assertThat(refused.error().isFatal()).isTrue();
        return refused;
    }
}
