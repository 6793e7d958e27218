package pgring.fuzz.parsers;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;
import java.util.List;
import pgring.admin.console.CommandReading;
import pgring.config.ConfigException;
import pgring.testkit.Certificates;
import pgring.testkit.Io;
import pgring.tls.PemReading;

/** Console commands, certificates and keys. */
final class OperatorParsers {
    private static final Certificates AUTHORITY = new Certificates();
    private static final List<Certificates.Identity> IDENTITIES =
            List.of(AUTHORITY.localhost(), AUTHORITY.issueRsa("rsa"));

    private OperatorParsers() {}

    static Parser console() {
        return Parser.ofText(
                "console",
                input -> CommandReading.read(new String(input, UTF_8)),
                "SHOW POOLS; -- comment",
                "/* first */ pause \"odd \"\" name\"",
                "set default_pool_size to '2''0';",
                "SET query_timeout=1.5",
                "shutdown wait_for_clients");
    }

    static Parser pem() {
        return Parser.ofText(
                "pem",
                input -> readIdentity(new String(input, ISO_8859_1)),
                IDENTITIES.stream()
                        .map(identity -> Io.read(identity.certificate()) + Io.read(identity.key()))
                        .toArray(String[]::new));
    }

    /** Damage to PEM text rarely gets past base64, so this one damages what is inside. */
    static Parser der() {
        String certificate = Io.read(IDENTITIES.getFirst().certificate());
        String key = Io.read(IDENTITIES.getFirst().key());
        return new Parser(
                "der",
                input -> {
                    readIdentity(PemReading.encode("CERTIFICATE", input) + key);
                    readIdentity(certificate + PemReading.encode("PRIVATE KEY", input));
                    readIdentity(certificate + PemReading.encode("EC PRIVATE KEY", input));
                },
                List.of(firstBlock(certificate), firstBlock(key)));
    }

    private static byte[] firstBlock(String pem) {
        return Base64.getMimeDecoder().decode(pem.split("-----", -1)[2]);
    }

    private static void readIdentity(String text) {
        try {
            PemReading.readIdentity(text);
        } catch (ConfigException refused) {
            if (!refused.getMessage().contains("fuzzed.pem")) {
                throw new AssertionError("an error does not name its file", refused);
            }
        }
    }
}
