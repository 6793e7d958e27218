package pgring.config;

import static pgring.config.Key.Trait.OWN;
import static pgring.config.Key.Trait.PER_DATABASE;
import static pgring.config.Key.Trait.PER_USER;
import static pgring.config.ValueTypes.AUTH_DATABASE;
import static pgring.config.ValueTypes.AUTH_TYPE_KEYWORD;
import static pgring.config.ValueTypes.BOOLEAN;
import static pgring.config.ValueTypes.DURATION;
import static pgring.config.ValueTypes.MESSAGE;
import static pgring.config.ValueTypes.NAME;
import static pgring.config.ValueTypes.PATH;
import static pgring.config.ValueTypes.PERIOD;
import static pgring.config.ValueTypes.POSITIVE;
import static pgring.config.ValueTypes.SECRET;
import static pgring.config.ValueTypes.SQL;

/** Keys for client authentication. Use them through {@link Keys}. */
interface AuthKeys {
    KeyGroup AUTHENTICATION = new KeyGroup("Authentication");
    Key<AuthType> AUTH_TYPE = AUTHENTICATION.add(
            "auth_type",
            AUTH_TYPE_KEYWORD,
            "md5",
            "How clients prove who they are. `md5` uses SCRAM for a user with a SCRAM secret. `trust` needs only a known user name, `any` not even that. `hba` decides by `auth_hba_file`. See [the methods](authentication.md#methods).");
    Key<String> AUTH_FILE =
            AUTHENTICATION.add("auth_file", PATH, "", "The [userlist](#userlist) of names and secrets.");
    Key<String> AUTH_HBA_FILE =
            AUTHENTICATION.add("auth_hba_file", PATH, "", "The [hba file](#hba-file), read when `auth_type` is `hba`.");
    Key<String> AUTH_IDENT_FILE = AUTHENTICATION.add(
            "auth_ident_file",
            PATH,
            "",
            "The [ident file](#ident-file), read when `auth_type` is `hba`, `oauth` or `gss`.");
    Key<String> AUTH_USER = AUTHENTICATION.add(
            "auth_user",
            NAME,
            "",
            "The role that runs `auth_query` for users who are not in the userlist.",
            PER_DATABASE);
    Key<String> AUTH_QUERY = AUTHENTICATION.add(
            "auth_query",
            SQL,
            "SELECT rolname, CASE WHEN rolvaliduntil < now() THEN NULL ELSE rolpassword END FROM pg_authid WHERE rolname=$1 AND rolcanlogin",
            "Returns the name and secret of the user `$1`, or no row.",
            PER_DATABASE);
    Key<String> AUTH_DBNAME = AUTHENTICATION.add(
            "auth_dbname",
            AUTH_DATABASE,
            "",
            "The entry of `[databases]` in which `auth_query` runs. Empty is the one the client asked for.",
            PER_DATABASE);
    Key<Long> AUTH_QUERY_CACHE_TTL = AUTHENTICATION.add(
            "auth_query_cache_ttl",
            DURATION,
            "1",
            "How long an answer of `auth_query` is reused. 0 asks at every login.",
            OWN);
    Key<Integer> SCRAM_ITERATIONS = AUTHENTICATION.add(
            "scram_iterations",
            POSITIVE,
            "4096",
            "PBKDF2 rounds for the SCRAM keys that pgring derives from a plaintext secret.");
    Key<String> AUTH_LDAP_OPTIONS = AUTHENTICATION.add(
            "auth_ldap_options",
            SECRET,
            "",
            "The [options](identity-providers.md#ldap) of `auth_type = ldap`, written as on an hba line.");
    Key<String> AUTH_PAM_OPTIONS =
            AUTHENTICATION.add("auth_pam_options", NAME, "", "The same for [`pam`](identity-providers.md#pam).", OWN);
    Key<String> AUTH_OAUTH_OPTIONS = AUTHENTICATION.add(
            "auth_oauth_options", NAME, "", "The same for [`oauth`](identity-providers.md#oauth).", OWN);
    Key<String> AUTH_GSS_OPTIONS = AUTHENTICATION.add(
            "auth_gss_options", NAME, "", "The same for [`gss`](identity-providers.md#kerberos).", OWN);
    Key<String> KRB_SERVER_KEYFILE = AUTHENTICATION.add(
            "krb_server_keyfile", PATH, "", "The key table with pgring's Kerberos keys, which `gss` needs.", OWN);
    Key<String> AUTH_CA_FILE = AUTHENTICATION.add(
            "auth_ca_file",
            PATH,
            "",
            "The authorities that sign the certificates of LDAP servers and OAuth issuers. Empty is the system's.",
            OWN);
    Key<Long> AUTH_CHECK_TIMEOUT = AUTHENTICATION.add(
            "auth_check_timeout",
            PERIOD,
            "10",
            "How long a login waits for a directory, PAM, an issuer or a pass-through check.",
            OWN);
    Key<Long> AUTH_CACHE_TTL = AUTHENTICATION.add(
            "auth_cache_ttl",
            DURATION,
            "1",
            "How long a password or token that passed such a check is accepted without another.",
            OWN);
    Key<Boolean> AUTH_ALLOW_CLEARTEXT = AUTHENTICATION.add(
            "auth_allow_cleartext",
            BOOLEAN,
            "0",
            "Lets clients send a password or token over the network without TLS. Loopback and the Unix socket always may.",
            OWN);
    Key<Long> AUTH_FAILURE_DELAY = AUTHENTICATION.add(
            "auth_failure_delay",
            DURATION,
            "2",
            "The longest that an answer is held back after [repeated failures](authentication.md#repeated-failures). 0 never holds one back.",
            OWN);
    Key<Long> PASSWORD_LIFETIME = AUTHENTICATION.add(
            "password_lifetime",
            PERIOD,
            "300",
            "How long a password from `password_command` or `password_file` is used. It is renewed in the last quarter.",
            OWN,
            PER_DATABASE,
            PER_USER);
    Key<Long> PASSWORD_COMMAND_TIMEOUT = AUTHENTICATION.add(
            "password_command_timeout", PERIOD, "10", "How long `password_command` may run before it is killed.", OWN);
    Key<String> LOGIN_NOTIFY_MESSAGE = AUTHENTICATION.add(
            "login_notify_message",
            MESSAGE,
            "",
            "Sent as a NOTICE to each client that has logged in. Empty sends none.");
}
