package pgring.testkit.wire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Optional;
import javax.net.ssl.SSLSession;
import pgring.testkit.Io;

/** Answers one login's authentication requests, and checks that a SCRAM server proves itself too. */
final class Authenticator {
    private static final String PLUS = "SCRAM-SHA-256-PLUS";

    private final String user;
    private final String password;
    private final boolean channelBinding;
    private String method = "trust";
    private String clientFirst = "";
    private String owedSignature = "";

    Authenticator(String user, String password, boolean channelBinding) {
        this.user = user;
        this.password = password;
        this.channelBinding = channelBinding;
    }

    String method() {
        return method;
    }

    /** The bytes to send in answer, which may be none. */
    byte[] answer(Message request, Optional<SSLSession> tls) {
        int code = ByteBuffer.wrap(request.body()).getInt();
        byte[] data = Arrays.copyOfRange(request.body(), 4, request.body().length);
        return switch (code) {
            case 0 -> {
                check(owedSignature.isEmpty(), "the server skipped its SCRAM signature");
                check(!channelBinding || method.equals(PLUS), "the server did not use channel binding");
                yield new byte[0];
            }
            case 3 -> {
                method = "password";
                yield Frontend.password(password);
            }
            case 5 -> {
                method = "md5";
                byte[] hash = Secrets.md5(user, password).substring(3).getBytes(UTF_8);
                yield Frontend.password("md5" + Secrets.md5Hex(Frontend.concat(hash, data)));
            }
            case 10 -> {
                method = channelBinding ? PLUS : "SCRAM-SHA-256";
                check(request.strings(4).contains(method), "the server offers only " + request.strings(4));
                clientFirst = "n=,r=" + Secrets.nonce();
                yield Frontend.saslInitialResponse(method, header() + clientFirst);
            }
            case 11 -> Frontend.saslResponse(clientFinal(new String(data, UTF_8), tls));
            case 12 -> {
                check(new String(data, UTF_8).equals(owedSignature), "the server's SCRAM signature is wrong");
                owedSignature = "";
                yield new byte[0];
            }
            default -> throw new IllegalStateException("unsupported authentication request " + code);
        };
    }

    private String header() {
        return channelBinding ? "p=tls-server-end-point,," : "n,,";
    }

    private String clientFinal(String serverFirst, Optional<SSLSession> tls) {
        String[] fields = serverFirst.split(",", -1);
        check(fields[0].startsWith(clientFirst.substring("n=,".length())), "the server changed our SCRAM nonce");
        byte[] binding = header().getBytes(UTF_8);
        if (channelBinding) {
            byte[] certificate =
                    Io.get(() -> tls.orElseThrow().getPeerCertificates()[0].getEncoded());
            binding = Frontend.concat(binding, Secrets.sha256(certificate));
        }
        String withoutProof = "c=" + Secrets.base64(binding) + "," + fields[0];
        String signed = clientFirst + "," + serverFirst + "," + withoutProof;
        byte[] salted = Secrets.salted(password, fields[1].substring(2), Integer.parseInt(fields[2].substring(2)));
        byte[] proof = Secrets.hmac(salted, "Client Key");
        byte[] signature = Secrets.hmac(Secrets.sha256(proof), signed);
        for (int i = 0; i < proof.length; i++) {
            proof[i] ^= signature[i];
        }
        owedSignature = "v=" + Secrets.base64(Secrets.hmac(Secrets.hmac(salted, "Server Key"), signed));
        return withoutProof + ",p=" + Secrets.base64(proof);
    }

    private static void check(boolean condition, String otherwise) {
        if (!condition) {
            throw new IllegalStateException(otherwise);
        }
    }
}
