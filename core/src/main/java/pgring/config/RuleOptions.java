package pgring.config;

import static java.util.Objects.requireNonNullElse;

import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Reads the {@code name=value} options that end an hba line, or that a key such as auth_ldap_options holds, into a
 * rule. Its errors show no value that could be a password.
 */
final class RuleOptions {
    private static final Set<AuthMethod> MAPPED =
            EnumSet.of(AuthMethod.CERT, AuthMethod.PEER, AuthMethod.OAUTH, AuthMethod.GSS);

    private final Map<String, String> unused = new LinkedHashMap<>();

    private RuleOptions(Fields fields) {
        while (fields.hasNext()) {
            if (!fields.skipComma()) {
                String[] option = fields.next("an option").text().split("=", 2);
                if (option.length < 2) {
                    throw new ConfigException(
                            "expected options as name=value; put a value with spaces or commas" + " in double quotes");
                }
                unused.put(option[0].toLowerCase(Locale.ROOT), option[1]);
            }
        }
    }

    static AuthRule rule(AuthMethod method, Fields fields, Ident ident, String place) {
        RuleOptions given = new RuleOptions(fields);
        String map = given.take("map");
        if (map != null && !ident.hasMap(map)) {
            throw new ConfigException("auth_ident_file defines no map " + Text.quote(map));
        }
        if (map != null && !MAPPED.contains(method)) {
            throw new ConfigException("map= works only with the methods cert, peer, oauth and gss");
        }
        MethodOptions options = switch (method) {
            case LDAP -> LdapOptions.read(given);
            case PAM -> PamOptions.read(given);
            case OAUTH -> OAuthOptions.read(given);
            case GSS -> GssOptions.read(given);
            default -> null;
        };
        if (!given.unused.isEmpty()) {
            throw new ConfigException(
                    "the option " + Text.quote(given.unused.keySet().iterator().next())
                            + " is not supported with the method " + method.keyword());
        }
        return new AuthRule(method, map, options, place);
    }

    @Nullable
    String take(String name) {
        return unused.remove(name);
    }

    String take(String name, String otherwise) {
        return requireNonNullElse(take(name), otherwise);
    }

    String require(String name) {
        String value = take(name, "");
        if (value.isEmpty()) {
            throw new ConfigException("the option " + name + " is needed");
        }
        return value;
    }

    boolean flag(String name, boolean otherwise) {
        String value = take(name);
        return value == null ? otherwise : ConfigException.at(name, () -> ValueTypes.BOOLEAN.parse(value));
    }

    /** Adds an option that another implies, unless it was given itself. */
    void imply(String name, String value) {
        if (!value.isEmpty()) {
            unused.putIfAbsent(name, value);
        }
    }
}
