package pgring.external;

import static java.util.Objects.requireNonNull;

import com.nimbusds.jose.jwk.JWKMatcher;
import com.nimbusds.jose.jwk.JWKSelector;
import com.nimbusds.jose.jwk.source.JWKSource;
import com.nimbusds.jose.jwk.source.JWKSourceBuilder;
import com.nimbusds.jose.proc.SecurityContext;
import com.nimbusds.jose.util.DefaultResourceRetriever;
import com.nimbusds.jose.util.JSONObjectUtils;
import com.nimbusds.jose.util.Resource;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.URL;
import java.text.ParseException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.locks.ReentrantLock;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;
import pgring.config.OAuthOptions;
import pgring.tls.ServiceTrust;

/** The OAuth issuer of one rule: finds its keys by discovery, and follows their rotation. Any thread may use it. */
public final class Issuer {
    private static final Duration KEYS_LIFETIME = Duration.ofMinutes(5);

    /** How long the last keys serve while the issuer is down. */
    private static final Duration OUTAGE = Duration.ofMinutes(30);

    /** A token with an unknown key has the keys fetched again, but at most twice in this time. */
    private static final Duration FETCH_INTERVAL = Duration.ofSeconds(2);

    private static final int MAX_DOCUMENT_BYTES = 1 << 20;

    private record Discovered(JWKSource<SecurityContext> keys, TokenRules rules) {}

    private final OAuthOptions options;
    private final String caFile;
    private final Duration fetchLimit;
    private final ReentrantLock discovering = new ReentrantLock();
    private volatile @Nullable Discovered discovered;

    /** One fetch gets a third of a check's time, so that after one that hangs the old keys can still answer. */
    public Issuer(OAuthOptions options, String caFile, Duration checkLimit) {
        this.options = options;
        this.caFile = caFile;
        fetchLimit = checkLimit.dividedBy(3);
    }

    public Verdict check(byte[] token, Duration limit) throws Unavailable {
        return TimeLimit.call(
                options.issuer(), limit, () -> discovered().rules().check(token));
    }

    /** Fetches the keys, and returns how many there are. */
    public int probe(Duration limit) throws Unavailable {
        return TimeLimit.call(
                options.issuer(),
                limit,
                () -> discovered()
                        .keys()
                        .get(new JWKSelector(new JWKMatcher.Builder().build()), null)
                        .size());
    }

    private Discovered discovered() throws IOException, ParseException, InterruptedException, Unavailable {
        discovering.lockInterruptibly();
        try {
            if (discovered == null) {
                discovered = discover();
            }
            return requireNonNull(discovered);
        } finally {
            discovering.unlock();
        }
    }

    private Discovered discover() throws IOException, ParseException, Unavailable {
        Map<String, Object> document = JSONObjectUtils.parse(
                fetch(URI.create(options.discoveryUrl()).toURL()).getContent());
        String issuer = JSONObjectUtils.getString(document, "issuer");
        String keysUrl = JSONObjectUtils.getString(document, "jwks_uri");
        if (issuer == null || !(options.namesDocument() || issuer.equals(options.issuer()))) {
            throw new Unavailable(options.discoveryUrl() + " names another issuer: " + issuer);
        }
        if (keysUrl == null
                || !OAuthOptions.isSafeUrl(keysUrl)
                || (options.issuer().startsWith("https:") && !keysUrl.startsWith("https:"))) {
            throw new Unavailable(options.discoveryUrl() + " names no https:// jwks_uri");
        }
        JWKSource<SecurityContext> keys = JWKSourceBuilder.create(
                        URI.create(keysUrl).toURL(), this::fetch)
                .cache(KEYS_LIFETIME.toMillis(), 2 * fetchLimit.toMillis())
                .refreshAheadCache(false)
                .rateLimited(FETCH_INTERVAL.toMillis())
                .outageTolerant(OUTAGE.toMillis())
                .build();
        return new Discovered(keys, new TokenRules(options, issuer, keys));
    }

    private Resource fetch(URL url) throws IOException {
        try {
            return TimeLimit.call(url.toString(), fetchLimit, () -> {
                SSLSocketFactory sockets = url.getProtocol().equals("https")
                        ? ServiceTrust.verifying(url.getHost().replaceAll("[\\[\\]]", ""), caFile)
                        : null;
                return new DefaultResourceRetriever(0, 0, MAX_DOCUMENT_BYTES, true, sockets) {
                    // A redirect could lead away from the host that the operator named.
                    @Override
                    protected HttpURLConnection openHTTPConnection(URL target) throws IOException {
                        HttpURLConnection connection = super.openHTTPConnection(target);
                        connection.setInstanceFollowRedirects(false);
                        return connection;
                    }
                }.retrieveResource(url);
            });
        } catch (Unavailable e) {
            throw new IOException(e.reason(), e);
        }
    }
}
