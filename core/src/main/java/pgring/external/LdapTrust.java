package pgring.external;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import javax.net.ssl.SSLSocketFactory;
import pgring.tls.ServiceTrust;

/**
 * Which directory certificates are accepted. Without auth_ca_file it follows OpenLDAP's client settings, as PgBouncer
 * does, except that only this process's own environment can turn verification off.
 *
 * @param caFile empty for the system's roots
 */
public record LdapTrust(String caFile, boolean verifies) {
    private static final List<String> SYSTEM_FILES = List.of("/etc/ldap/ldap.conf", "/etc/openldap/ldap.conf");
    private static final int MAX_FILE_BYTES = 1 << 20;

    public static LdapTrust of(String authCaFile, Map<String, String> environment) {
        if (!authCaFile.isEmpty()) {
            return new LdapTrust(authCaFile, true);
        }
        Map<String, String> settings = new HashMap<>();
        SYSTEM_FILES.forEach(file -> read(file, settings));
        settings.remove("TLS_REQCERT");
        read(environment.getOrDefault("LDAPCONF", ""), settings);
        String caFile = environment.getOrDefault("LDAPTLS_CACERT", settings.getOrDefault("TLS_CACERT", ""));
        String demand = environment.getOrDefault("LDAPTLS_REQCERT", settings.getOrDefault("TLS_REQCERT", ""));
        return new LdapTrust(caFile, !demand.equalsIgnoreCase("never") && !demand.equalsIgnoreCase("allow"));
    }

    SSLSocketFactory sockets(String host) {
        return verifies ? ServiceTrust.verifying(host, caFile) : ServiceTrust.unverified();
    }

    /** Like OpenLDAP, it passes over a file that is not there. */
    private static void read(String name, Map<String, String> settings) {
        if (name.isEmpty()) {
            return;
        }
        String text;
        try (InputStream in = Files.newInputStream(Path.of(name))) {
            text = new String(in.readNBytes(MAX_FILE_BYTES), UTF_8);
        } catch (IOException absent) {
            return;
        }
        text.lines()
                .map(line -> line.strip().split("\\s+", 2))
                .filter(words -> words.length == 2)
                .forEach(words -> settings.put(words[0].toUpperCase(Locale.ROOT), words[1]));
    }
}
