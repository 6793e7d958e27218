package pgring.boot.check;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgring.auth.Secret;
import pgring.boot.host.Capacity;
import pgring.config.AuthMethod;
import pgring.config.AuthRule;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.Endpoint;
import pgring.config.GssOptions;
import pgring.config.Keys;
import pgring.config.LdapOptions;
import pgring.config.MethodOptions;
import pgring.config.OAuthOptions;
import pgring.config.PamOptions;
import pgring.external.Directory;
import pgring.external.Kerberos;
import pgring.external.LdapTrust;
import pgring.external.Pam;
import pgring.external.Providers;
import pgring.external.TimeLimit;
import pgring.external.Unavailable;
import pgring.external.Verdict;
import pgring.server.TrialLogin;
import pgring.wire.PgError;

/** Tries whoever the configured methods would ask: directories, PAM, token issuers, the key table and PostgreSQL. */
final class MethodChecks {
    private static final String CHECK = "method";
    private static final String SEE_DOCS = "see docs/identity-providers.md";

    @FunctionalInterface
    private interface Trial {
        /** Returns what worked. */
        String run() throws Unavailable;
    }

    private final Config config;
    private final Report report;
    private final @Nullable String user;
    private final @Nullable String password;
    private final Duration limit;
    private final Providers providers = new Providers();

    /** With a user and a password, each method that takes one is also asked about that. */
    MethodChecks(Config config, @Nullable String user, @Nullable String password, Report report) {
        this.config = config;
        this.user = user;
        this.password = password;
        this.report = report;
        limit = Duration.ofNanos(config.get(Keys.AUTH_CHECK_TIMEOUT));
    }

    void run(boolean offline) {
        Set<MethodOptions> tried = new HashSet<>();
        for (AuthRule rule : config.authRules()) {
            MethodOptions options = rule.options();
            if (options == null || !tried.add(options)) {
                continue;
            }
            String place = rule.method().keyword() + " (" + rule.place() + "): ";
            switch (options) {
                case LdapOptions ldap -> ldap(place, ldap, offline);
                case PamOptions pam -> pam(place, pam, offline);
                case OAuthOptions oauth -> oauth(place, oauth, offline);
                case GssOptions gss -> kerberos(place, gss);
            }
        }
    }

    /** Only a real login shows whether the server asks for the password, and a wrong one could lock the account. */
    void addPassthrough(TrialLoop loop) {
        if (config.authRules().stream().noneMatch(rule -> rule.method() == AuthMethod.PASSTHROUGH)) {
            return;
        }
        if (user == null || password == null) {
            report.warning(
                    CHECK,
                    "passthrough cannot be tried without a password",
                    "run: PGPASSWORD=... pgring check --login USER");
            return;
        }
        for (DatabaseConfig database : Capacity.entries(config)) {
            String place = "passthrough to " + database.name() + ": ";
            Secret secret = Secret.ofPassword(password.getBytes(UTF_8));
            loop.add(new TrialLogin.Plan(database, null, user, secret, "select 1", null, true), result -> {
                PgError error = result.error();
                if (error == null) {
                    report.ok(CHECK, place + "the server checked the password of " + user);
                } else {
                    report.error(
                            CHECK,
                            place + error.message(),
                            "check the password, and that pg_hba.conf asks this host for it");
                }
            });
        }
    }

    private void ldap(String place, LdapOptions options, boolean offline) {
        if (!options.ldaps() && !options.startTls()) {
            report.warning(CHECK, place + "passwords reach the directory in clear", "add ldaptls=1, or use ldaps");
        } else if (!LdapTrust.of(config.get(Keys.AUTH_CA_FILE), System.getenv()).verifies()) {
            report.warning(CHECK, place + "TLS_REQCERT turns off the check of the certificate", "set auth_ca_file");
        }
        if (offline) {
            return;
        }
        Directory directory = providers.directory(config, options);
        for (Endpoint server : options.servers()) {
            attempt(place, "check the address, auth_ca_file, and the account that searches", () -> {
                directory.probe(server, limit);
                return server + (options.search() == null ? " answers" : " can be searched");
            });
        }
        tryPassword(place, (who, bytes) -> directory.check(who, bytes, limit));
    }

    private void pam(String place, PamOptions options, boolean offline) {
        attempt(place, "install libpam, and write /etc/pam.d/" + options.service(), () -> {
            var _ = Pam.library();
            return "the library loads";
        });
        if (Stream.of("/etc/pam.d", "/usr/lib/pam.d")
                .noneMatch(directory -> Files.exists(Path.of(directory, options.service())))) {
            report.warning(
                    CHECK,
                    place + "the service has no file, so that of \"other\" applies",
                    "write /etc/pam.d/" + options.service());
        }
        if (!offline) {
            tryPassword(
                    place,
                    (who, bytes) ->
                            TimeLimit.call("PAM", limit, () -> Pam.library().check(options.service(), who, bytes, "")));
        }
    }

    private void oauth(String place, OAuthOptions options, boolean offline) {
        if (!offline) {
            attempt(place, "check the issuer's URL and auth_ca_file", () -> {
                int keys = providers.issuer(config, options).probe(limit);
                if (keys == 0) {
                    throw new Unavailable(options.issuer() + " publishes no key");
                }
                return options.issuer() + " publishes its keys: " + keys;
            });
        }
    }

    private void kerberos(String place, GssOptions options) {
        String keytab = config.get(Keys.KRB_SERVER_KEYFILE);
        attempt(place, "export the keys of postgres/HOST to it, and let pgring's account read it", () -> {
            Kerberos.probe(keytab);
            return keytab + " is a key table";
        });
        if (!options.includeRealm() && options.realm().isEmpty()) {
            report.warning(
                    CHECK, place + "include_realm=0 admits the namesakes of every trusted realm", "add krb_realm");
        }
    }

    @FunctionalInterface
    private interface PasswordCheck {
        Verdict run(String user, byte[] password) throws Unavailable;
    }

    /** A refusal is only a warning, since the rule may not be meant for this user. */
    private void tryPassword(String place, PasswordCheck check) {
        if (user == null || password == null || password.isEmpty()) {
            return;
        }
        try {
            if (check.run(user, password.getBytes(UTF_8)) instanceof Verdict.Refused(String reason)) {
                report.warning(
                        CHECK,
                        place + user + " is refused: " + reason,
                        "check PGPASSWORD, if this rule is meant for that user");
            } else {
                report.ok(CHECK, place + user + " is accepted");
            }
        } catch (Unavailable e) {
            report.error(CHECK, place + e.reason(), SEE_DOCS);
        }
    }

    private void attempt(String place, String fix, Trial trial) {
        try {
            report.ok(CHECK, place + trial.run());
        } catch (Unavailable e) {
            report.error(CHECK, place + e.reason(), fix);
        }
    }
}
