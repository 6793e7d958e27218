package pgring.config;

import static pgring.config.Key.Trait.OWN;
import static pgring.config.Key.Trait.PER_DATABASE;
import static pgring.config.ValueTypes.NAME;
import static pgring.config.ValueTypes.PATH;
import static pgring.config.ValueTypes.SSL_MODE;

/** Keys for TLS towards clients and towards servers. Use them through {@link Keys}. */
interface TlsKeys {
    KeyGroup TLS = new KeyGroup("TLS");
    Key<SslMode> CLIENT_TLS_SSLMODE = TLS.add(
            "client_tls_sslmode",
            SSL_MODE,
            "disable",
            "`allow` and `prefer` offer TLS to clients, `require` insists on it, and both `verify-` modes also insist on a valid client certificate.");
    Key<String> CLIENT_TLS_CERT_FILE =
            TLS.add("client_tls_cert_file", PATH, "", "The certificate chain shown to clients, in PEM.");
    Key<String> CLIENT_TLS_KEY_FILE =
            TLS.add("client_tls_key_file", PATH, "", "The private key of that certificate, in PEM.");
    Key<String> CLIENT_TLS_CA_FILE =
            TLS.add("client_tls_ca_file", PATH, "", "The authorities that sign client certificates.");
    Key<String> CLIENT_TLS_PROTOCOLS = TLS.add(
            "client_tls_protocols",
            NAME,
            "secure",
            "TLS versions for clients, such as `tlsv1.3`. `secure` is 1.2 and 1.3.");
    Key<String> CLIENT_TLS_CIPHERS =
            TLS.add("client_tls_ciphers", NAME, "default", "TLS 1.2 cipher suites for clients, in OpenSSL's notation.");
    Key<String> CLIENT_TLS13_CIPHERS = TLS.add(
            "client_tls13_ciphers",
            NAME,
            "",
            "TLS 1.3 cipher suites for clients, separated by colons. Empty allows the usual ones.");
    Key<String> CLIENT_TLS_ECDHCURVE =
            TLS.add("client_tls_ecdhcurve", NAME, "auto", "The curve for key exchange with clients, or `auto`.");
    Key<SslMode> SERVER_TLS_SSLMODE = TLS.add(
            "server_tls_sslmode",
            SSL_MODE,
            "prefer",
            "`allow` and `prefer` use TLS if the server offers it and `require` insists on it. `verify-ca` also checks the certificate, and `verify-full` its host name too.",
            PER_DATABASE);
    Key<String> SERVER_TLS_CA_FILE =
            TLS.add("server_tls_ca_file", PATH, "", "The authorities that sign server certificates.", PER_DATABASE);
    Key<String> SERVER_TLS_CERT_FILE =
            TLS.add("server_tls_cert_file", PATH, "", "The certificate chain shown to servers, in PEM.", PER_DATABASE);
    Key<String> SERVER_TLS_KEY_FILE =
            TLS.add("server_tls_key_file", PATH, "", "The private key of that certificate, in PEM.", PER_DATABASE);
    Key<String> SERVER_TLS_NAME = TLS.add(
            "server_tls_name",
            NAME,
            "",
            "The name that is sent to servers and that `verify-full` looks for in their certificates. Empty is each host's own.",
            OWN,
            PER_DATABASE);
    Key<String> SERVER_TLS_PROTOCOLS = TLS.add("server_tls_protocols", NAME, "secure", "TLS versions for servers.");
    Key<String> SERVER_TLS_CIPHERS =
            TLS.add("server_tls_ciphers", NAME, "default", "TLS 1.2 cipher suites for servers.");
    Key<String> SERVER_TLS13_CIPHERS = TLS.add("server_tls13_ciphers", NAME, "", "TLS 1.3 cipher suites for servers.");
}
