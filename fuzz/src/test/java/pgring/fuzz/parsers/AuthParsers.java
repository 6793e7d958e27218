package pgring.fuzz.parsers;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import pgring.auth.AuthStep;
import pgring.auth.ClientLogin;
import pgring.auth.Secret;
import pgring.auth.ServerLogin;
import pgring.testkit.wire.Secrets;

/** SCRAM, MD5 and passwords in both roles. An input is a run of message bodies, with a tilde between them. */
final class AuthParsers {
    private static final byte[] BINDING = new byte[32];
    private static final String KEY = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";
    private static final String VERIFIER = "SCRAM-SHA-256$1:c2FsdA==$" + KEY + ":" + KEY;

    /** Nonces are always the same, so that examples can get past the check of them. */
    private static final long SEED = 1;

    private AuthParsers() {}

    /** No input knows the password, so none may be accepted. */
    static Parser clientMessages() {
        String first = "SCRAM-SHA-256\0\0\0\0\13n,,n=,r=abc";
        ClientLogin login = clientLogin(ClientLogin.Method.SCRAM);
        String nonce = nonceIn(login.onMessage(first.getBytes(ISO_8859_1)));
        return Parser.ofText(
                "client-login",
                input -> {
                    for (ClientLogin.Method method : ClientLogin.Method.values()) {
                        ClientLogin attempt = clientLogin(method);
                        for (byte[] body : bodies(input)) {
                            if (finish(attempt.onMessage(body)) instanceof AuthStep.Accepted) {
                                throw new AssertionError(method + " accepted a client without the password");
                            }
                        }
                    }
                },
                first + "~c=biws,r=" + nonce + ",p=" + KEY,
                "SCRAM-SHA-256-PLUS\0\0\0\0\41p=tls-server-end-point,,n=u,r=abc~c=biws,r=abc,p=" + KEY,
                "md500000000000000000000000000000000\0");
    }

    /** An input chooses the work of the key derivation, up to a stated limit, so that step is run only when short. */
    static Parser serverMessages() {
        String offer = "\0\0\0\12SCRAM-SHA-256\0\0";
        String nonce = nonceIn(serverLogin().onMessage(offer.getBytes(ISO_8859_1)));
        return Parser.ofText(
                "server-login",
                input -> {
                    ServerLogin login = serverLogin();
                    boolean quick = !new String(input, ISO_8859_1).matches("(?s).*i=[+0-9]{4}.*");
                    for (byte[] body : bodies(input)) {
                        AuthStep step = login.onMessage(body);
                        if (!((quick ? finish(step) : step) instanceof AuthStep.Send)) {
                            return;
                        }
                    }
                },
                offer + "~\0\0\0\13r=" + nonce + "more,s=c2FsdA==,i=1~\0\0\0\14v=" + KEY + "~\0\0\0\0",
                "\0\0\0\12SCRAM-SHA-256-PLUS\0SCRAM-SHA-256\0\0~\0\0\0\14e=other-error",
                "\0\0\0\5salt~\0\0\0\0",
                "\0\0\0\3~\0\0\0\0");
    }

    static Parser secrets() {
        return Parser.ofText(
                "secret", input -> Secret.parse(new String(input, ISO_8859_1)), VERIFIER, Secrets.md5("u", "p"));
    }

    private static ClientLogin clientLogin(ClientLogin.Method method) {
        String secret = method == ClientLogin.Method.MD5 ? "md5" + "0".repeat(32) : VERIFIER;
        ClientLogin login =
                ClientLogin.stored(method, "u", List.of(Secret.parse(secret)), 1, BINDING, new SplittableRandom(SEED));
        login.begin();
        return login;
    }

    private static ServerLogin serverLogin() {
        return new ServerLogin("u", Secret.parse("password"), BINDING, new SplittableRandom(SEED));
    }

    private static String nonceIn(AuthStep step) {
        return new String(((AuthStep.Send) step).frames(), ISO_8859_1).replaceFirst("(?s).*?r=([^,]*).*", "$1");
    }

    private static AuthStep finish(AuthStep step) {
        return step instanceof AuthStep.Slow slow ? slow.work().get() : step;
    }

    static List<byte[]> bodies(byte[] input) {
        return Arrays.stream(new String(input, ISO_8859_1).split("~", 8))
                .map(body -> body.getBytes(ISO_8859_1))
                .toList();
    }
}
