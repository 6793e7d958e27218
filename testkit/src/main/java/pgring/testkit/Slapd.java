package pgring.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Map;
import javax.naming.ldap.Rdn;

/** A throwaway OpenLDAP server on loopback. It offers StartTLS on one port, and LDAPS on another. */
public final class Slapd implements AutoCloseable {
    public static final String BASE = "dc=example,dc=net";

    /** The one account that may search. */
    public static final String SEARCHER = "cn=searcher," + BASE;

    public static final String SEARCHER_PASSWORD = "searcher-4711";

    private final Path directory = Scratch.directory("slapd");
    private final int port = Io.freePort();
    private final int ldapsPort = Io.freePort();
    private final Command server;

    /** Each user is {@code uid=NAME} right under the base, and has the surname "Staff". */
    public Slapd(Certificates.Identity identity, Map<String, String> passwords) {
        Path data = Io.get(() -> Files.createDirectory(directory.resolve("data")));
        // Like Active Directory, it takes a name with an empty password for an anonymous bind.
        String configuration = Io.write(directory.resolve("slapd.conf"), """
                include %1$s/core.schema
                include %1$s/cosine.schema
                include %1$s/inetorgperson.schema
                allow bind_anon_dn
                TLSCertificateFile %2$s
                TLSCertificateKeyFile %3$s
                database ldif
                directory %4$s
                suffix "%5$s"
                rootdn "%6$s"
                rootpw %7$s
                access to * by anonymous auth
                """.formatted(
                                IdentityTools.tree().resolve("etc/ldap/schema"),
                                identity.certificate(),
                                identity.key(),
                                data,
                                BASE,
                                SEARCHER,
                                SEARCHER_PASSWORD))
                .toString();
        var entries = new StringBuilder("dn: " + BASE + "\nobjectClass: domain\ndc: example\n");
        passwords.forEach((user, password) -> entries.append(
                """

                dn:: %s
                objectClass: inetOrgPerson
                uid:: %2$s
                cn:: %2$s
                sn: Staff
                userPassword:: %3$s
                """.formatted(base64("uid=" + Rdn.escapeValue(user) + "," + BASE), base64(user), base64(password))));
        Path ldif = Io.write(directory.resolve("entries.ldif"), entries.toString());
        IdentityTools.run(IdentityTools.program("usr/sbin/slapd", "-Tadd", "-f", configuration, "-l", ldif.toString()));
        String urls = "ldaps://%1$s:%2$d ldap://%1$s:%3$d".formatted(Io.LOOPBACK, ldapsPort, port);
        server = IdentityTools.serve(
                IdentityTools.program("usr/sbin/slapd", "-d", "none", "-f", configuration, "-h", urls), port);
    }

    public int port() {
        return port;
    }

    public int ldapsPort() {
        return ldapsPort;
    }

    @Override
    public void close() {
        server.close();
        Scratch.delete(directory);
    }

    private static String base64(String text) {
        return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
    }
}
