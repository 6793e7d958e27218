package pgring.external;

import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgring.config.Config;
import pgring.config.Keys;
import pgring.config.LdapOptions;
import pgring.config.MethodOptions;
import pgring.config.OAuthOptions;
import pgring.log.Log;

/** The directories and issuers that rules name, kept so that what they have learned lasts across reloads. */
public final class Providers {
    private record Identity(MethodOptions options, String caFile, long timeoutNs) {
        Identity(Config config, MethodOptions options) {
            this(options, config.get(Keys.AUTH_CA_FILE), config.get(Keys.AUTH_CHECK_TIMEOUT));
        }
    }

    private final Map<Identity, Directory> directories = new ConcurrentHashMap<>();
    private final Map<Identity, Issuer> issuers = new ConcurrentHashMap<>();

    public Directory directory(Config config, LdapOptions options) {
        return find(directories, config, options, identity -> {
            LdapTrust trust = LdapTrust.of(identity.caFile(), System.getenv());
            if (!trust.verifies()) {
                Log.warn("the LDAP server's certificate is not verified, as TLS_REQCERT asks; set auth_ca_file");
            }
            return new Directory(options, trust);
        });
    }

    public Issuer issuer(Config config, OAuthOptions options) {
        return find(
                issuers,
                config,
                options,
                identity -> new Issuer(options, identity.caFile(), Duration.ofNanos(identity.timeoutNs())));
    }

    /** A new one is rare, and is the moment to drop those that no rule names any more. */
    private static <T> T find(
            Map<Identity, T> known, Config config, MethodOptions options, Function<Identity, T> make) {
        Identity wanted = new Identity(config, options);
        if (!known.containsKey(wanted)) {
            known.keySet()
                    .retainAll(config.authRules().stream()
                            .flatMap(rule -> Stream.ofNullable(rule.options()))
                            .map(named -> new Identity(config, named))
                            .collect(Collectors.toSet()));
        }
        return known.computeIfAbsent(wanted, make);
    }
}
