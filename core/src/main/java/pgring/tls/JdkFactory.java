package pgring.tls;

import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;
import pgring.config.ConfigException;
import pgring.log.Log;

/** A context of the JDK's own TLS, for where BoringSSL does not load or cannot do what the settings ask. */
final class JdkFactory implements TlsChannel.Factory {
    private final SSLContext context;
    private final TlsSettings settings;
    private final String[] protocols;
    private final String[] suites;
    private final String[] curves;

    JdkFactory(TlsSettings settings, @Nullable Identity identity) {
        this.settings = settings;
        if (identity != null && !identity.keyMatches()) {
            throw identity.mismatch();
        }
        try {
            context = SSLContext.getInstance("TLS");
            KeyManager[] keys = identity == null ? new KeyManager[0] : new KeyManager[] {new JdkKeyManager(identity)};
            context.init(keys, new TrustManager[] {new JdkTrustManager()}, null);
        } catch (GeneralSecurityException e) {
            throw new ConfigException("cannot create a TLS context: " + e.getMessage());
        }
        // PostgreSQL's clients do not resume sessions, and zero would mean no limit.
        context.getServerSessionContext().setSessionCacheSize(1);
        context.getClientSessionContext().setSessionCacheSize(1);

        SSLParameters allowed = context.getDefaultSSLParameters();
        protocols = settings.enabledProtocols().stream()
                .filter(List.of(allowed.getProtocols())::contains)
                .toArray(String[]::new);
        if (protocols.length == 0) {
            throw settings.invalid("_protocols", settings.protocols(), "the JDK's TLS allows none of these versions");
        }
        List<String> selected = new ArrayList<>(settings.tls13Suites());
        selected.addAll(JdkCiphers.select(settings, List.of(allowed.getCipherSuites())));
        suites = selected.toArray(String[]::new);
        curves = settings.curves().stream().map(curve -> curve.jdkName).toArray(String[]::new);
    }

    @Override
    public TlsChannel open(@Nullable String serverName) throws SSLException {
        SSLParameters parameters = new SSLParameters(suites, protocols);
        parameters.setUseCipherSuitesOrder(true);
        parameters.setNamedGroups(curves);
        parameters.setApplicationProtocols(new String[] {TlsSettings.ALPN});
        if (settings.verify().isMandatory()) {
            parameters.setNeedClientAuth(true);
        } else {
            parameters.setWantClientAuth(settings.verify() == TlsSettings.Verify.IF_PRESENTED);
        }
        if (serverName != null) {
            try {
                parameters.setServerNames(List.of(new SNIHostName(serverName)));
            } catch (IllegalArgumentException e) {
                Log.debug("sending no SNI, since the JDK rejects the name " + serverName);
            }
        }
        // An engine that is told no host never offers to resume a session.
        SSLEngine engine = context.createSSLEngine();
        engine.setUseClientMode(!settings.accepts());
        engine.setSSLParameters(parameters);
        engine.beginHandshake();
        return new JdkChannel(engine);
    }
}
