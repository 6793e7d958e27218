package pgring.e2e.identity;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.nimbusds.jose.JWSAlgorithm;
import com.nimbusds.jose.JWSHeader;
import com.nimbusds.jose.crypto.ECDSASigner;
import com.nimbusds.jose.jwk.Curve;
import com.nimbusds.jose.jwk.ECKey;
import com.nimbusds.jose.jwk.JWKSet;
import com.nimbusds.jose.jwk.gen.ECKeyGenerator;
import com.nimbusds.jwt.JWTClaimsSet;
import com.nimbusds.jwt.SignedJWT;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import pgring.e2e.rig.Shared;
import pgring.testkit.Io;

/** An OAuth issuer on loopback, over HTTPS: a discovery document, one signing key at a time, and tokens. */
final class TokenIssuer implements AutoCloseable {
    private final HttpsServer server =
            Io.get(() -> HttpsServer.create(new InetSocketAddress(InetAddress.ofLiteral(Io.LOOPBACK), 0), 0));
    private final AtomicInteger keyFetches = new AtomicInteger();
    private volatile ECKey key = newKey();

    TokenIssuer() {
        server.setHttpsConfigurator(new HttpsConfigurator(Shared.AUTHORITY.context(Shared.POOLER_IDENTITY)));
        serve(
                "/.well-known/openid-configuration",
                () -> "{\"issuer\":\"%1$s\",\"jwks_uri\":\"%1$s/keys\"}".formatted(url()));
        serve("/keys", () -> {
            keyFetches.incrementAndGet();
            return new JWKSet(key).toString();
        });
        server.start();
    }

    String url() {
        return "https://" + Io.LOOPBACK + ":" + server.getAddress().getPort();
    }

    int keyFetches() {
        return keyFetches.get();
    }

    void rotateKey() {
        key = newKey();
    }

    String token(String subject, String audience) {
        JWTClaimsSet claims = new JWTClaimsSet.Builder()
                .issuer(url())
                .subject(subject)
                .audience(audience)
                .claim("scope", "openid db")
                .claim("exp", Instant.now().getEpochSecond() + 3600)
                .build();
        SignedJWT token = new SignedJWT(
                new JWSHeader.Builder(JWSAlgorithm.ES256).keyID(key.getKeyID()).build(), claims);
        Io.run(() -> token.sign(new ECDSASigner(key)));
        return token.serialize();
    }

    @Override
    public void close() {
        server.stop(0);
    }

    private void serve(String path, Supplier<String> document) {
        server.createContext(path, exchange -> {
            try (exchange) {
                byte[] body = document.get().getBytes(UTF_8);
                exchange.sendResponseHeaders(200, body.length);
                exchange.getResponseBody().write(body);
            }
        });
    }

    private static ECKey newKey() {
        return Io.get(
                () -> new ECKeyGenerator(Curve.P_256).keyIDFromThumbprint(true).generate());
    }
}
