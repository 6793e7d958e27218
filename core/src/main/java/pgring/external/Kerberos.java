package pgring.external;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import javax.security.auth.Subject;
import javax.security.auth.kerberos.KeyTab;
import org.ietf.jgss.GSSContext;
import org.ietf.jgss.GSSCredential;
import org.ietf.jgss.GSSException;
import org.ietf.jgss.GSSManager;
import org.ietf.jgss.Oid;

/** Checks Kerberos tickets against a key table, through the JDK. It needs no KDC, and refuses a replayed token. */
public final class Kerberos {
    private static final String KERBEROS = "1.2.840.113554.1.2.2";
    private static final String SPNEGO = "1.3.6.1.5.5.2";

    /** The first bytes of a key table in the format that every current tool writes. */
    private static final byte[] KEYTAB_MAGIC = {5, 2};

    private Kerberos() {}

    /** A ticket for any principal of the table will do, as in PostgreSQL. */
    public static Verdict check(String keytab, byte[] token) throws Unavailable {
        probe(keytab);
        Subject service = new Subject();
        service.getPrivateCredentials().add(KeyTab.getUnboundInstance(new File(keytab)));
        return Subject.callAs(service, () -> accept(token));
    }

    /** The JDK treats a table that it cannot read as an empty one, which would blame the client. */
    public static void probe(String keytab) throws Unavailable {
        try (InputStream in = Files.newInputStream(Path.of(keytab))) {
            if (!Arrays.equals(in.readNBytes(KEYTAB_MAGIC.length), KEYTAB_MAGIC) || in.read() < 0) {
                throw new Unavailable("krb_server_keyfile " + keytab + " is not a key table with a key in it");
            }
        } catch (IOException e) {
            throw new Unavailable("krb_server_keyfile " + keytab + " is missing or cannot be read");
        }
    }

    private static Verdict accept(byte[] token) {
        try {
            GSSManager manager = GSSManager.getInstance();
            Oid[] mechanisms = {new Oid(KERBEROS), new Oid(SPNEGO)};
            GSSContext context = manager.createContext(manager.createCredential(
                    null, GSSCredential.INDEFINITE_LIFETIME, mechanisms, GSSCredential.ACCEPT_ONLY));
            try {
                byte[] reply = context.acceptSecContext(token, 0, token.length);
                return context.isEstablished()
                        ? new Verdict.Proven(
                                context.getSrcName().toString(), reply == null ? new byte[0] : reply, Long.MAX_VALUE)
                        : new Verdict.Refused("the client's first token holds no Kerberos ticket");
            } finally {
                context.dispose();
            }
        } catch (GSSException | RuntimeException e) {
            // The JDK's parsers throw unchecked exceptions at some damaged tokens.
            return new Verdict.Refused(String.valueOf(e.getMessage()));
        }
    }
}
