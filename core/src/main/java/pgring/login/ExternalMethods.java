package pgring.login;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.InetAddress;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import pgring.auth.AuthStep;
import pgring.auth.ClientLogin;
import pgring.auth.Fingerprint;
import pgring.auth.Secret;
import pgring.config.Config;
import pgring.config.DatabaseConfig;
import pgring.config.GssOptions;
import pgring.config.Keys;
import pgring.config.LdapOptions;
import pgring.config.OAuthOptions;
import pgring.config.PamOptions;
import pgring.external.Kerberos;
import pgring.external.Pam;
import pgring.external.Providers;
import pgring.external.TimeLimit;
import pgring.external.Verdict;
import pgring.io.Offload;
import pgring.server.PasswordTrial;
import pgring.server.Servers;
import pgring.wire.PgError;
import pgring.wire.SqlState;

/** Makes the exchange of each method that asks somebody else, and turns the verdict into the login's next step. */
final class ExternalMethods {
    private static final byte[] NOTHING = {};

    private final Attempt attempt;
    private final Config config;
    private final String user;
    private final Providers providers;

    private ExternalMethods(Attempt attempt) {
        this.attempt = attempt;
        config = attempt.config();
        user = attempt.user();
        providers = attempt.caller().logins.ledger.providers;
    }

    static ClientLogin exchangeFor(Attempt attempt) {
        ExternalMethods methods = new ExternalMethods(attempt);
        return switch (attempt.rule().options()) {
            case LdapOptions options ->
                ClientLogin.cleartext(attempt.user(), password -> methods.ldap(options, password));
            case PamOptions options ->
                ClientLogin.cleartext(attempt.user(), password -> methods.pam(options, password));
            case OAuthOptions options
            when options.asPassword() -> ClientLogin.cleartext(attempt.user(), token -> methods.oauth(options, token));
            case OAuthOptions options ->
                ClientLogin.bearer(
                        attempt.user(),
                        options.discoveryUrl(),
                        options.scope(),
                        token -> methods.oauth(options, token));
            case GssOptions options -> ClientLogin.gss(token -> methods.kerberos(options, token));
            case null -> ClientLogin.cleartext(attempt.user(), methods::passthrough);
        };
    }

    private AuthStep ldap(LdapOptions options, byte[] password) {
        return checkPassword(
                "LDAP",
                Offload.Kind.LDAP,
                password,
                "",
                limit -> providers.directory(config, options).check(user, password, limit));
    }

    private AuthStep pam(PamOptions options, byte[] password) {
        InetAddress address = attempt.address();
        String host = address == null ? "" : address.getHostAddress();
        return checkPassword(
                "PAM",
                Offload.Kind.PAM,
                password,
                host,
                _ -> Pam.library().check(options.service(), user, password, host));
    }

    /** The console has no server behind it, so auth_dbname stands in. */
    private AuthStep passthrough(byte[] password) {
        DatabaseConfig own = attempt.database();
        String standIn = config.get(Keys.AUTH_DBNAME);
        DatabaseConfig database = own != null || standIn.isEmpty() ? own : config.database(standIn);
        if (database == null) {
            return refusal(
                    "password",
                    SqlState.INVALID_PASSWORD,
                    "no database to check it with; the console needs auth_dbname");
        }
        Servers servers = attempt.caller().logins.servers;
        return checkPassword(
                "password",
                Offload.Kind.PASSTHROUGH,
                password,
                database.name(),
                limit -> TimeLimit.await(
                        "PostgreSQL",
                        limit,
                        PasswordTrial.start(servers, database, user, Secret.ofPassword(password))));
    }

    /** The circumstance is whatever else the verdict depends on. A good password is kept for the user's servers. */
    private AuthStep checkPassword(
            String method, Offload.Kind kind, byte[] password, String circumstance, ExternalCheck.Question question) {
        String fingerprint = Fingerprint.of(rule(), user.getBytes(UTF_8), password, circumstance.getBytes(UTF_8));
        return check(
                method,
                SqlState.INVALID_PASSWORD,
                kind,
                fingerprint,
                question,
                _ -> new AuthStep.Accepted(NOTHING, Secret.ofPassword(password)));
    }

    /** The verdict is about the token alone, and each login maps its holder for itself. */
    private AuthStep oauth(OAuthOptions options, byte[] token) {
        String sqlState = options.asPassword() ? SqlState.INVALID_PASSWORD : SqlState.INVALID_AUTHORIZATION;
        return check(
                "OAuth",
                sqlState,
                Offload.Kind.OAUTH,
                Fingerprint.of(rule(), token),
                limit -> providers.issuer(config, options).check(token, limit),
                proven -> attempt.permits(proven.name())
                        ? new AuthStep.Accepted(NOTHING, null)
                        : refusal("OAuth", sqlState, unmapped(proven)));
    }

    /** A token that is seen twice is a replay, so no verdict is shared. */
    private AuthStep kerberos(GssOptions options, byte[] token) {
        return check(
                "GSSAPI",
                SqlState.INVALID_AUTHORIZATION,
                Offload.Kind.KERBEROS,
                null,
                limit -> TimeLimit.call(
                        "Kerberos", limit, () -> Kerberos.check(config.get(Keys.KRB_SERVER_KEYFILE), token)),
                proven -> attempt.permits(options.nameOf(proven.name()))
                        ? new AuthStep.Accepted(ClientLogin.gssReply(proven.reply()), null)
                        : refusal("GSSAPI", SqlState.INVALID_AUTHORIZATION, unmapped(proven)));
    }

    private AuthStep check(
            String method,
            String refusalState,
            Offload.Kind kind,
            @Nullable String fingerprint,
            ExternalCheck.Question question,
            Function<Verdict.Proven, AuthStep> onProven) {
        return new AuthStep.Later(then -> ExternalCheck.run(
                attempt,
                kind,
                fingerprint,
                question,
                verdict -> then.accept(
                        switch (verdict) {
                            case Verdict.Proven proven -> onProven.apply(proven);
                            case Verdict.Refused(String reason) -> refusal(method, refusalState, reason);
                            case Verdict.Unknown(String reason) ->
                                new AuthStep.Refused(
                                        PgError.fatal(
                                                SqlState.CONNECTION_FAILURE,
                                                method + " authentication is unavailable; pgring's log has the cause"),
                                        method + " authentication is unavailable: " + reason);
                        })));
    }

    private AuthStep refusal(String method, String sqlState, String reason) {
        return new AuthStep.Refused(
                PgError.fatal(sqlState, method + " authentication failed for user \"" + user + "\""),
                method + " authentication failed: " + reason);
    }

    private String unmapped(Verdict.Proven proven) {
        return "\"" + proven.name() + "\" may not log in as this user under "
                + attempt.rule().place();
    }

    /** A rule's place tells it from every other of its configuration. */
    private byte[] rule() {
        return attempt.rule().place().getBytes(UTF_8);
    }
}
