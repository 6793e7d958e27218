package pgring.external;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Hashtable;
import java.util.List;
import java.util.Map;
import javax.naming.AuthenticationException;
import javax.naming.Context;
import javax.naming.InvalidNameException;
import javax.naming.NameNotFoundException;
import javax.naming.NamingEnumeration;
import javax.naming.NamingException;
import javax.naming.NamingSecurityException;
import javax.naming.OperationNotSupportedException;
import javax.naming.PartialResultException;
import javax.naming.directory.InvalidAttributeValueException;
import javax.naming.directory.SearchControls;
import javax.naming.directory.SearchResult;
import javax.naming.ldap.InitialLdapContext;
import javax.naming.ldap.LdapContext;
import javax.naming.ldap.LdapName;
import javax.naming.ldap.StartTlsRequest;
import javax.naming.ldap.StartTlsResponse;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;
import pgring.config.Endpoint;
import pgring.config.LdapOptions;

/** One connection to one directory server, through JNDI. It follows no referral and loads no object. */
final class LdapSession implements AutoCloseable {
    private final LdapContext context;

    private LdapSession(LdapContext context) {
        this.context = context;
    }

    /** Connects and settles TLS, without binding. */
    @SuppressWarnings({"JdkObsolete", "BanJNDI"}) // JNDI wants a Hashtable, and is asked for names only.
    static LdapSession open(Endpoint server, LdapOptions options, LdapTrust trust, Duration limit)
            throws NamingException, IOException {
        Hashtable<String, Object> environment = new Hashtable<>(Map.of(
                Context.INITIAL_CONTEXT_FACTORY,
                "com.sun.jndi.ldap.LdapCtxFactory",
                Context.PROVIDER_URL,
                (options.ldaps() ? "ldaps://" : "ldap://") + server,
                Context.SECURITY_AUTHENTICATION,
                "none",
                Context.REFERRAL,
                "ignore",
                "java.naming.ldap.version",
                "3",
                "com.sun.jndi.ldap.connect.timeout",
                Long.toString(limit.toMillis() + 1)));
        if (options.ldaps()) {
            environment.put("java.naming.ldap.factory.socket", LdapSockets.class.getName());
            return ScopedValue.where(LdapSockets.CURRENT, trust.sockets(server.host()))
                    .call(() -> new LdapSession(new InitialLdapContext(environment, null)));
        }
        LdapSession session = new LdapSession(new InitialLdapContext(environment, null));
        try {
            if (options.startTls()) {
                session.startTls(trust.sockets(server.host()));
            }
            return session;
        } catch (NamingException | IOException | RuntimeException e) {
            session.close();
            throw e;
        }
    }

    /** Binds, and returns null, or why the directory refused. */
    @Nullable
    String bind(String dn, byte[] password) throws NamingException {
        context.addToEnvironment(Context.SECURITY_AUTHENTICATION, "simple");
        context.addToEnvironment(Context.SECURITY_PRINCIPAL, dn);
        context.addToEnvironment(Context.SECURITY_CREDENTIALS, password);
        try {
            // Binds on the same connection. If that has closed, JNDI refuses to go on without the TLS that it had.
            context.reconnect(null);
            return null;
        } catch (AuthenticationException
                | InvalidNameException
                | NameNotFoundException
                | OperationNotSupportedException
                | InvalidAttributeValueException refusal) {
            // The last two are how some servers say that an account is disabled or locked.
            return String.valueOf(refusal.getExplanation());
        }
    }

    /** The names of a user's entries: two at most, which is enough to tell that there are too many. */
    @SuppressWarnings("BanJNDI") // No attribute and no object is asked for.
    List<String> find(LdapOptions.Search search, String user) throws NamingException {
        int scope = switch (search.scope()) {
            case BASE -> SearchControls.OBJECT_SCOPE;
            case ONE -> SearchControls.ONELEVEL_SCOPE;
            case SUB -> SearchControls.SUBTREE_SCOPE;
        };
        NamingEnumeration<SearchResult> results = context.search(
                new LdapName(search.baseDn()),
                search.filterFor(user),
                new SearchControls(scope, 2, 0, new String[0], false, false));
        List<String> names = new ArrayList<>();
        try {
            while (names.size() < 2 && results.hasMore()) {
                names.add(results.next().getNameInNamespace());
            }
        } catch (PartialResultException referrals) {
            // Active Directory adds referrals to every search from the root of a domain.
            return names;
        } finally {
            results.close();
        }
        return names;
    }

    /** Reads the root entry. A server may refuse that, but any answer shows that it speaks LDAP. */
    @SuppressWarnings("BanJNDI") // No attribute and no object is asked for.
    void ping() throws NamingException {
        try {
            context.getAttributes(new LdapName(""), new String[0]);
        } catch (NamingSecurityException | NameNotFoundException | OperationNotSupportedException answered) {
            return;
        }
    }

    @Override
    public void close() throws NamingException {
        context.close();
    }

    private void startTls(SSLSocketFactory sockets) throws NamingException, IOException {
        StartTlsResponse tls = (StartTlsResponse) context.extendedOperation(new StartTlsRequest());
        // The sockets judge the name along with the rest of the certificate.
        tls.setHostnameVerifier((_, _) -> true);
        tls.negotiate(sockets);
    }
}
