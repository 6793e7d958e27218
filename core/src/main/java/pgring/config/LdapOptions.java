package pgring.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.net.URLDecoder;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.naming.InvalidNameException;
import javax.naming.ldap.LdapName;
import javax.naming.ldap.Rdn;
import org.jspecify.annotations.Nullable;

/**
 * How to check a password with a directory, by PostgreSQL's options.
 *
 * @param servers to try in turn
 * @param search null to bind as prefix, user and suffix without searching
 */
public record LdapOptions(
        List<Endpoint> servers,
        boolean ldaps,
        boolean startTls,
        String prefix,
        String suffix,
        @Nullable Search search) implements MethodOptions {
    private static final String USERNAME = "$username";
    private static final Pattern URL = Pattern.compile(
            "(ldaps?)://([^/?]*)(?:/([^?]*)(?:\\?([^?]*)(?:\\?([^?]*)(?:\\?([^?]*))?)?)?)?", Pattern.CASE_INSENSITIVE);

    /** How far below the base a search looks. */
    public enum Scope implements Keyword {
        BASE,
        ONE,
        SUB
    }

    /** How to find a user's entry. With no {@code bindDn} the search is anonymous. */
    public record Search(String baseDn, Scope scope, String filter, String bindDn, String bindPassword) {
        /** The filter with the name in it as a value, escaped by RFC 4515. */
        public String filterFor(String user) {
            StringBuilder value = new StringBuilder();
            for (int i = 0; i < user.length(); i++) {
                char c = user.charAt(i);
                value.append("\\*()\0".indexOf(c) < 0 ? String.valueOf(c) : "\\%02x".formatted((int) c));
            }
            return filter.replace(USERNAME, value);
        }

        @Override
        public String toString() {
            return filter + " under " + baseDn;
        }
    }

    /** The name to bind as when there is no search, with the user's name escaped by RFC 4514. */
    public String dnOf(String user) {
        return prefix + Rdn.escapeValue(user) + suffix;
    }

    static LdapOptions read(RuleOptions given) {
        String url = given.take("ldapurl");
        Scope scope = url == null ? Scope.SUB : readUrl(url, given);
        boolean ldaps = ConfigException.at(
                "ldapscheme",
                () -> ValueTypes.oneOf("ldap", "ldaps")
                        .parse(given.take("ldapscheme", "ldap"))
                        .equals("ldaps"));
        int port = ConfigException.at(
                "ldapport", () -> Numbers.integer(given.take("ldapport", ldaps ? "636" : "389"), 1, 65_535));
        String hosts = Text.trim(given.require("ldapserver")).replaceAll("\\s+", ",");
        List<Endpoint> servers = ConfigException.at("ldapserver", () -> Endpoint.parseList(hosts, List.of(port)));
        if (servers.stream().anyMatch(Endpoint::isUnix)) {
            throw new ConfigException("ldapserver must be a host name or an IP address");
        }
        String prefix = given.take("ldapprefix");
        String suffix = given.take("ldapsuffix");
        Search search = prefix == null && suffix == null ? readSearch(given, scope) : null;
        if (search == null
                && Stream.of("basedn", "binddn", "bindpasswd", "searchattribute", "searchfilter")
                        .anyMatch(name -> given.take("ldap" + name) != null)) {
            throw new ConfigException("ldapprefix and ldapsuffix cannot be mixed with the options of a search");
        }
        return new LdapOptions(
                servers,
                ldaps,
                given.flag("ldaptls", false),
                requireNonNullElse(prefix, ""),
                requireNonNullElse(suffix, ""),
                search);
    }

    private static Search readSearch(RuleOptions given, Scope scope) {
        String baseDn = given.take("ldapbasedn");
        if (baseDn == null) {
            throw new ConfigException("the method ldap needs ldapbasedn, ldapprefix or ldapsuffix");
        }
        try {
            var _ = new LdapName(baseDn);
        } catch (InvalidNameException | IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new ConfigException("ldapbasedn: " + Text.quote(baseDn) + " is not a distinguished name");
        }
        String attribute = given.take("ldapsearchattribute");
        String filter = given.take("ldapsearchfilter");
        if (attribute != null && filter != null) {
            throw new ConfigException("give ldapsearchattribute or ldapsearchfilter, not both");
        }
        if (filter != null && !filter.contains(USERNAME)) {
            throw new ConfigException("the search filter lacks $username, so one password would open every user");
        }
        return new Search(
                baseDn,
                scope,
                filter != null ? filter : "(" + requireNonNullElse(attribute, "uid") + "=" + USERNAME + ")",
                given.take("ldapbinddn", ""),
                given.take("ldapbindpasswd", ""));
    }

    /** Turns the parts of an RFC 4516 URL into the options that they stand for. No option stands for the scope. */
    private static Scope readUrl(String url, RuleOptions given) {
        Matcher parts = URL.matcher(url);
        if (!parts.matches()) {
            throw new ConfigException("ldapurl: expected ldap[s]://host[:port]/basedn[?attribute[?scope[?filter]]]");
        }
        given.imply("ldapscheme", parts.group(1));
        given.imply("ldapserver", decoded(parts.group(2)));
        given.imply("ldapbasedn", decoded(parts.group(3)));
        given.imply("ldapsearchattribute", decoded(parts.group(4)).split(",", -1)[0]);
        given.imply("ldapsearchfilter", decoded(parts.group(6)));
        String scope = decoded(parts.group(5));
        return scope.isEmpty()
                ? Scope.BASE
                : ConfigException.at(
                        "ldapurl", () -> ValueTypes.keyword(Scope.values()).parse(scope));
    }

    private static String decoded(@Nullable String part) {
        try {
            return part == null ? "" : URLDecoder.decode(part.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException e) {
            throw new ConfigException("ldapurl: a % must be followed by two hexadecimal digits");
        }
    }
}
