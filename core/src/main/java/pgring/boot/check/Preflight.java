package pgring.boot.check;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import pgring.boot.host.Capacity;
import pgring.boot.host.Engines;
import pgring.boot.os.Causes;
import pgring.config.Config;
import pgring.config.ConfigException;
import pgring.config.ConfigSource;
import pgring.config.EngineChoice;
import pgring.config.Keys;
import pgring.tls.CertificateInfo;
import pgring.tls.TlsContexts;

/** Runs every check that the ones before it leave possible. */
public final class Preflight {
    private static final Duration EXPIRY_NOTICE = Duration.ofDays(30);

    private Preflight() {}

    /**
     * Runs every check that the configuration allows.
     *
     * @param user whom to log in as, or null to choose from the configuration
     * @param password that user's, or null for the one in the configuration
     */
    public static Report run(ConfigSource source, boolean offline, @Nullable String user, @Nullable String password) {
        Report report = new Report();
        Config config;
        try {
            config = source.load();
        } catch (ConfigException e) {
            report.error("config", e.getMessage(), "correct it and check again; docs/configuration.md has every key");
            return report;
        }
        describe(source, config, report);
        SecretChecks.run(config, report);
        TlsContexts tls = certificates(config, report);
        HostChecks.run(config, Engines.installed(), report);
        MethodChecks methods = new MethodChecks(config, user, password, report);
        methods.run(offline);
        if (tls != null && !offline) {
            logIn(config, tls, user, password, methods, report);
        }
        return report;
    }

    private static void logIn(
            Config config,
            TlsContexts tls,
            @Nullable String user,
            @Nullable String password,
            MethodChecks methods,
            Report report) {
        Engines engines = Engines.installed();
        EngineChoice wanted = config.get(Keys.ENGINE);
        // An engine that cannot start has been reported, and need not stop the logins.
        EngineChoice usable = engines.whyUnavailable(wanted).isEmpty() ? wanted : EngineChoice.AUTO;
        try (TrialLoop loop = new TrialLoop(config, tls, engines.choose(usable))) {
            new DatabaseChecks(config, loop, user, password).run(report);
            AuthQueryChecks.add(config, loop, report);
            methods.addPassthrough(loop);
            loop.runAll();
        } catch (IOException e) {
            report.error("engine", "it cannot start: " + Causes.of(e), "raise the limits, or set engine = nio");
        }
    }

    private static void describe(ConfigSource source, Config config, Report report) {
        int databases = Capacity.entries(config).size();
        report.ok(
                "config",
                source + " is valid; databases: " + databases + ", users: "
                        + config.userNames().size());
        config.notices().forEach(notice -> report.warning("config", notice, "change or remove that setting"));
        if (databases == 0) {
            report.warning("config", "clients can reach only the console", "add an entry to [databases]");
        }
    }

    private static @Nullable TlsContexts certificates(Config config, Report report) {
        try {
            TlsContexts tls = TlsContexts.load(config, null);
            tls.certificates().forEach(certificate -> dates(certificate, Instant.now(), report));
            return tls;
        } catch (ConfigException e) {
            report.error("tls", e.getMessage(), "name readable PEM files, with a key that matches its certificate");
            return null;
        }
    }

    static void dates(CertificateInfo certificate, Instant now, Report report) {
        String name = certificate.setting() + " (" + certificate.subject() + ")";
        String renew = "put a new certificate in " + certificate.file() + "; pgring reloads it without dropping anyone";
        if (now.isAfter(certificate.notAfter()) && certificate.setting().endsWith("_ca_file")) {
            // A bundle often holds an old authority that nothing depends on.
            report.warning("tls", name + " expired on " + certificate.notAfter(), renew);
        } else if (now.isAfter(certificate.notAfter())) {
            report.error("tls", name + " expired on " + certificate.notAfter(), renew);
        } else if (now.isBefore(certificate.notBefore())) {
            report.error("tls", name + " is not valid before " + certificate.notBefore(), "check this host's clock");
        } else if (now.plus(EXPIRY_NOTICE).isAfter(certificate.notAfter())) {
            report.warning("tls", name + " expires on " + certificate.notAfter(), renew);
        } else if (!certificate.setting().endsWith("_ca_file")) {
            report.ok("tls", name + " is valid until " + certificate.notAfter());
        }
    }
}
