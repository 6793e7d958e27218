package pgring.external;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LdapTrustTest {
    @Test
    void openLdapsSettingsCountUnlessThereIsACaFile(@TempDir Path dir) throws IOException {
        Path file = Files.writeString(
                dir.resolve("ldap.conf"), "# TLS_CACERT /no\ntls_cacert\t/ca.pem\nTLS_REQCERT never\n");
        Map<String, String> environment = Map.of("LDAPCONF", file.toString());

        assertThat(LdapTrust.of("", Map.of()).verifies()).isTrue();
        assertThat(LdapTrust.of("", environment)).isEqualTo(new LdapTrust("/ca.pem", false));
        assertThat(LdapTrust.of("/own.pem", environment)).isEqualTo(new LdapTrust("/own.pem", true));
    }
}
