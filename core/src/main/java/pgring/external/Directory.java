package pgring.external;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import javax.naming.NamingException;
import pgring.config.Endpoint;
import pgring.config.LdapOptions;

/** Checks passwords with the LDAP servers of one rule. Any number of threads may use it. */
public final class Directory {
    @FunctionalInterface
    private interface Visit {
        Verdict make(LdapSession session) throws NamingException, Unavailable;
    }

    private final LdapOptions options;
    private final LdapTrust trust;

    /** The last server that answered, so that a dead one delays only the first check. */
    private volatile int preferred;

    public Directory(LdapOptions options, LdapTrust trust) {
        this.options = options;
        this.trust = trust;
    }

    public Verdict check(String user, byte[] password, Duration limit) throws Unavailable {
        if (password.length == 0) {
            return new Verdict.Refused("the password is empty");
        }
        int first = preferred;
        int count = options.servers().size();
        List<String> failures = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int index = (first + i) % count;
            try {
                Verdict verdict = visit(
                        options.servers().get(index),
                        limit.dividedBy(count),
                        session -> logIn(session, user, password));
                preferred = index;
                return verdict;
            } catch (Unavailable e) {
                failures.add(e.reason());
            }
        }
        throw new Unavailable(String.join("; ", failures));
    }

    /** Does all that a check does on one server, short of binding as a user. */
    public void probe(Endpoint server, Duration limit) throws Unavailable {
        var _ = visit(server, limit, session -> {
            LdapOptions.Search search = options.search();
            if (search != null) {
                var _ = find(session, search, "pgring-check");
            } else {
                session.ping();
            }
            return new Verdict.Refused("nobody logged in");
        });
    }

    private Verdict visit(Endpoint server, Duration limit, Visit visit) throws Unavailable {
        if (options.ldaps() && options.startTls()) {
            throw new Unavailable("ldaptls=1 cannot be used with ldaps");
        }
        return TimeLimit.call("LDAP server " + server, limit, () -> {
            try (LdapSession session = LdapSession.open(server, options, trust, limit)) {
                return visit.make(session);
            }
        });
    }

    private Verdict logIn(LdapSession session, String user, byte[] password) throws NamingException, Unavailable {
        LdapOptions.Search search = options.search();
        List<String> names = search == null ? List.of(options.dnOf(user)) : find(session, search, user);
        if (names.size() != 1 || names.getFirst().isEmpty()) {
            return new Verdict.Refused(names.size() > 1 ? "more than one entry matches" : "no entry matches");
        }
        String refusal = session.bind(names.getFirst(), password);
        return refusal == null ? new Verdict.Proven(user) : new Verdict.Refused(refusal);
    }

    private static List<String> find(LdapSession session, LdapOptions.Search search, String user)
            throws NamingException, Unavailable {
        String refusal = search.bindDn().isEmpty()
                ? null
                : session.bind(search.bindDn(), search.bindPassword().getBytes(UTF_8));
        if (refusal != null) {
            throw new Unavailable("the directory refused ldapbinddn: " + refusal);
        }
        return session.find(search, user);
    }
}
