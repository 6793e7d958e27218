package pgring.boot.check;

import java.io.IOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.util.List;
import java.util.Objects;
import java.util.function.Predicate;
import pgring.auth.Secret;
import pgring.boot.host.Capacity;
import pgring.boot.host.Listeners;
import pgring.boot.os.Causes;
import pgring.config.AuthType;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.Key;
import pgring.config.Keys;
import pgring.config.LdapOptions;

/** Whether users can log in, and whether others can read their secrets or do without them. */
final class SecretChecks {
    private static final String CHECK = "secrets";
    private static final int MAX_NAMED_USERS = 5;

    private SecretChecks() {}

    static void run(Config config, Report report) {
        AuthType type = config.get(Keys.AUTH_TYPE);
        if ((type == AuthType.TRUST || type == AuthType.ANY) && listensBeyondLoopback(config)) {
            report.warning(
                    CHECK,
                    "auth_type = " + type.keyword() + " admits the network without a password",
                    "set auth_type = scram-sha-256, or listen on loopback only");
        }
        List<DatabaseConfig> entries = Capacity.entries(config);
        boolean looksUp = entries.stream()
                .anyMatch(entry -> !config.get(Keys.AUTH_USER, entry).isEmpty());
        boolean asksOutside =
                config.authRules().stream().anyMatch(rule -> rule.method().isExternal());
        if (config.userNames().isEmpty() && !looksUp && !asksOutside && type != AuthType.ANY) {
            report.warning(
                    CHECK, "no user is listed, so nobody can log in", "add users to auth_file, or set auth_user");
        }
        if (type == AuthType.SCRAM_SHA_256) {
            String users = users(config, secret -> Secret.parse(secret).kind() == Secret.Kind.MD5);
            if (!users.isEmpty()) {
                report.error(
                        CHECK,
                        "an MD5 hash cannot answer auth_type = scram-sha-256: " + users,
                        "copy their SCRAM verifiers from pg_authid, or set auth_type = md5, which takes both");
            }
        }
        String damaged = users(
                config,
                secret -> secret.startsWith("SCRAM-SHA-256$")
                        && Secret.parse(secret).kind() != Secret.Kind.SCRAM);
        if (!damaged.isEmpty()) {
            report.error(
                    CHECK,
                    "a damaged SCRAM verifier counts as a plain password: " + damaged,
                    "copy it again from pg_authid.rolpassword, and keep shells from expanding its $ signs");
        }
        for (Key<String> key :
                List.of(Keys.AUTH_FILE, Keys.CLIENT_TLS_KEY_FILE, Keys.SERVER_TLS_KEY_FILE, Keys.KRB_SERVER_KEYFILE)) {
            privacy(config.get(key), report);
        }
        entries.forEach(
                entry -> privacy(Objects.requireNonNullElse(entry.override(Keys.SERVER_TLS_KEY_FILE), ""), report));
        boolean bindsWithPassword = config.authRules().stream()
                .anyMatch(rule -> rule.options() instanceof LdapOptions ldap
                        && ldap.search() != null
                        && !ldap.search().bindPassword().isEmpty());
        if (bindsWithPassword) {
            privacy(config.get(type == AuthType.HBA ? Keys.AUTH_HBA_FILE : Keys.CONFFILE), report);
        }
        if (entries.stream().anyMatch(entry -> entry.password() != null)) {
            privacy(config.get(Keys.CONFFILE), report);
        }
    }

    private static String users(Config config, Predicate<String> secretMatches) {
        List<String> users = config.userNames().stream()
                .filter(user -> secretMatches.test(Objects.requireNonNullElse(config.secret(user), "")))
                .toList();
        int more = users.size() - MAX_NAMED_USERS;
        return more > 0
                ? String.join(", ", users.subList(0, MAX_NAMED_USERS)) + " and " + more + " more"
                : String.join(", ", users);
    }

    private static boolean listensBeyondLoopback(Config config) {
        return config.get(Keys.LISTEN_ADDR).stream().anyMatch(host -> {
            try {
                return !Listeners.resolve(host).stream().allMatch(InetAddress::isLoopbackAddress);
            } catch (UnknownHostException reportedByHostChecks) {
                return false;
            }
        });
    }

    private static void privacy(String file, Report report) {
        try {
            if (file.isEmpty()) {
                return;
            }
            if (Files.getPosixFilePermissions(Path.of(file)).contains(PosixFilePermission.OTHERS_READ)) {
                report.warning(CHECK, file + " holds secrets and is readable by every account", "chmod o-r " + file);
            } else {
                report.ok(CHECK, file + " is closed to other accounts");
            }
        } catch (IOException e) {
            report.warning(
                    CHECK, "cannot look at " + file + ": " + Causes.of(e), "correct the path, or remove the key");
        }
    }
}
