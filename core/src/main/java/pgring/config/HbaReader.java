package pgring.config;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgring.config.Fields.Token;
import pgring.config.Hba.Transport;

/** Reads an hba file. A line that cannot be honoured fails the load: skipping it could let a later rule admit someone. */
final class HbaReader {
    private final Reading reading;
    private final Ident ident;

    HbaReader(Reading reading, Ident ident) {
        this.reading = reading;
        this.ident = ident;
    }

    Hba read(List<Line> lines) {
        List<Hba.Entry> entries = new ArrayList<>();
        Line.each(lines, line -> entries.add(entry(line)));
        return new Hba(entries);
    }

    private Hba.Entry entry(Line line) {
        Fields fields = new Fields(line.text());
        Transport transport = transport(fields.next("a connection type").text());
        Hba.Names databases = databases(expand(fields.nextList("a database"), line, 1));
        Hba.Names users = users(expand(fields.nextList("a user"), line, 1));
        Network network = transport == Transport.UNIX ? null : network(fields);
        AuthMethod method = method(fields.next("an authentication method").text());
        if (network != null && method == AuthMethod.REJECT) {
            // A refusal that matched nobody would let a later rule admit those whom it names.
            network = network.masked();
        } else if (network != null && network.isEmpty()) {
            reading.notice(line.place() + ": this rule matches nobody, as its address has bits outside its mask");
        }
        return new Hba.Entry(
                transport, databases, users, network, RuleOptions.rule(method, fields, ident, line.place()));
    }

    private static Transport transport(String word) {
        return switch (word.toLowerCase(Locale.ROOT)) {
            case "local" -> Transport.UNIX;
            case "host", "hostnogssenc" -> Transport.TCP;
            case "hostssl" -> Transport.TCP_WITH_TLS;
            case "hostnossl" -> Transport.TCP_WITHOUT_TLS;
            case "hostgssenc" -> Transport.NEVER;
            default -> throw new ConfigException(Text.quote(word) + " is not one of local, host, hostssl, hostnossl");
        };
    }

    /** Replaces each {@code @file} by the names in it. The path is relative to the file that mentions it. */
    private List<Token> expand(List<Token> tokens, Line origin, int depth) {
        List<Token> names = new ArrayList<>();
        for (Token token : tokens) {
            if (!token.startsWith("@")) {
                names.add(token);
                continue;
            }
            Path file = Path.of(origin.file())
                    .resolveSibling(ValueTypes.PATH.parse(token.text().substring(1)));
            for (Line line : reading.lines(file, depth)) {
                names.addAll(expand(ConfigException.at(line.place(), () -> allTokens(line)), line, depth + 1));
            }
        }
        return names;
    }

    private static List<Token> allTokens(Line line) {
        List<Token> tokens = new ArrayList<>();
        Fields fields = new Fields(line.text());
        while (fields.hasNext()) {
            if (!fields.skipComma()) {
                tokens.add(fields.next("a name"));
            }
        }
        return tokens;
    }

    private static Hba.Names databases(List<Token> tokens) {
        if (has(tokens, "samerole") || has(tokens, "samegroup")) {
            throw new ConfigException("samerole and samegroup are not supported, as role membership is not known here");
        }
        return new Hba.Names(
                has(tokens, "all"),
                has(tokens, "sameuser"),
                has(tokens, "replication"),
                listed(tokens, List.of("all", "sameuser", "replication")));
    }

    private static Hba.Names users(List<Token> tokens) {
        return new Hba.Names(has(tokens, "all"), false, false, listed(tokens, List.of("all")));
    }

    private static boolean has(List<Token> tokens, String keyword) {
        return tokens.stream().anyMatch(token -> token.is(keyword));
    }

    private static Set<String> listed(List<Token> tokens, List<String> keywords) {
        Set<String> names = new HashSet<>();
        for (Token token : tokens) {
            if (token.startsWith("+") || token.startsWith("/")) {
                throw new ConfigException(Text.quote(token.text())
                        + ": +groups and regular expressions are not supported; list the names, or use @file");
            }
            if (token.quoted() || !keywords.contains(token.text())) {
                if (!token.quoted() && keywords.contains(token.text().toLowerCase(Locale.ROOT))) {
                    throw new ConfigException(
                            token.text()
                                    + " could be a keyword or a name; write the keyword in lower case, or put the name in double quotes");
                }
                names.add(token.text());
            }
        }
        return names;
    }

    private static @Nullable Network network(Fields fields) {
        String address = fields.next("an address").text();
        if (address.equalsIgnoreCase("all")) {
            return null;
        }
        if (address.contains("/")) {
            return Network.parse(address);
        }
        if (Network.literalOrNull(address) == null) {
            throw new ConfigException(
                    Text.quote(address)
                            + " is not an address range such as 10.0.0.0/8; host names, samehost and samenet are not supported");
        }
        String mask = fields.next("a mask after the address").text();
        if (Network.literalOrNull(mask) == null) {
            throw new ConfigException(address + " needs a prefix such as /32, or a mask in the next field");
        }
        return Network.parse(address, mask);
    }

    private static AuthMethod method(String word) {
        return switch (word.toLowerCase(Locale.ROOT)) {
            case "trust" -> AuthMethod.TRUST;
            case "reject" -> AuthMethod.REJECT;
            case "password", "plain" -> AuthMethod.PLAIN;
            case "md5" -> AuthMethod.MD5;
            case "scram-sha-256" -> AuthMethod.SCRAM_SHA_256;
            case "cert" -> AuthMethod.CERT;
            case "peer" -> AuthMethod.PEER;
            case "ldap" -> AuthMethod.LDAP;
            case "pam" -> AuthMethod.PAM;
            case "oauth" -> AuthMethod.OAUTH;
            case "gss" -> AuthMethod.GSS;
            case "passthrough" -> AuthMethod.PASSTHROUGH;
            default ->
                throw new ConfigException("the method " + Text.quote(word)
                        + " is not supported; use trust, reject, password, md5, scram-sha-256, cert, peer,"
                        + " ldap, pam, oauth, gss or passthrough");
        };
    }
}
