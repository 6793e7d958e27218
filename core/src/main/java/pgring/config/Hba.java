package pgring.config;

import java.net.InetAddress;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The rules of an hba file. The first one that matches a client decides. Immutable. */
public final class Hba {
    static final Hba EMPTY = new Hba(List.of());

    /** The connections that a line is about. */
    enum Transport {
        UNIX,
        TCP,
        TCP_WITH_TLS,
        TCP_WITHOUT_TLS,
        /** GSSAPI encryption, which pgring never negotiates. */
        NEVER;

        boolean matches(boolean unix, boolean tls) {
            return switch (this) {
                case UNIX -> unix;
                case TCP -> !unix;
                case TCP_WITH_TLS -> !unix && tls;
                case TCP_WITHOUT_TLS -> !unix && !tls;
                case NEVER -> false;
            };
        }
    }

    /** A database or user field. Only a database field has {@code sameUser} or {@code replication}. */
    record Names(boolean all, boolean sameUser, boolean replication, Set<String> listed) {
        boolean contains(String name) {
            return all || listed.contains(name);
        }
    }

    /** A null {@code network} stands for every address. */
    record Entry(
            Transport transport,
            Names databases,
            Names users,
            @Nullable Network network,
            AuthRule rule) {}

    private final List<Entry> entries;

    Hba(List<Entry> entries) {
        this.entries = List.copyOf(entries);
    }

    List<AuthRule> rules() {
        return entries.stream().map(Entry::rule).toList();
    }

    boolean isEmpty() {
        return entries.isEmpty();
    }

    /**
     * The first matching rule, or {@link AuthRule#NO_MATCH}.
     *
     * @param address null for a Unix socket
     * @param physicalReplication false for logical replication, which is matched by its database
     */
    public AuthRule match(
            String database, String user, @Nullable InetAddress address, boolean tls, boolean physicalReplication) {
        byte[] bytes = address == null ? new byte[0] : address.getAddress();
        for (Entry entry : entries) {
            Names databases = entry.databases;
            boolean databaseMatches = physicalReplication
                    ? databases.replication
                    : databases.contains(database) || (databases.sameUser && database.equals(user));
            if (databaseMatches
                    && entry.users.contains(user)
                    && entry.transport.matches(address == null, tls)
                    && (entry.network == null || entry.network.contains(bytes))) {
                return entry.rule;
            }
        }
        return AuthRule.NO_MATCH;
    }
}
