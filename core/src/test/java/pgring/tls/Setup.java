package pgring.tls;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.api.Assertions;
import pgring.config.Config;

/** A configuration with its PEM files. It starts with TLS required on both sides and a certificate for "db.test". */
final class Setup {
    private final Path directory;
    private final Map<String, String> settings = new LinkedHashMap<>();

    Setup(Path directory) {
        this.directory = directory;
        set("client_tls_sslmode", "require").set("server_tls_sslmode", "require");
        identity("client", TestCertificate.SERVER);
    }

    Setup set(String key, String value) {
        settings.put(key, value);
        return this;
    }

    Setup file(String key, String text) {
        try {
            return set(key, Files.writeString(path(key), text).toString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    Path path(String key) {
        return directory.resolve(key + ".pem");
    }

    Setup identity(String side, TestCertificate certificate) {
        return file(side + "_tls_cert_file", certificate.pem()).file(side + "_tls_key_file", certificate.pkcs8());
    }

    Setup verify(String side, String mode, TestCertificate root) {
        return set(side + "_tls_sslmode", mode).file(side + "_tls_ca_file", root.pem());
    }

    Config config() {
        StringBuilder ini = new StringBuilder("[pgbouncer]\n");
        settings.forEach((key, value) -> ini.append(key + " = " + value + "\n"));
        return Config.parse(ini.toString(), "");
    }

    TlsContexts load(Provider provider) {
        TlsContexts contexts = TlsContexts.load(config(), null, provider == Provider.JDK, Assertions::fail);
        if (provider == Provider.BORINGSSL && !settings.containsKey("client_tls13_ciphers")) {
            assertThat(contexts.provider()).isEqualTo(Provider.NATIVE_NAME);
        }
        return contexts;
    }

    /** Our own two sides, with the handshake between them run as far as it goes. */
    Link connect(Provider provider) {
        return connect(provider, "db.test");
    }

    Link connect(Provider provider, String host) {
        TlsContexts contexts = load(provider);
        return new Link(contexts.forServers(), contexts.forClients(), host).settle();
    }
}
