package pgring.bench.rig;

import java.time.Duration;
import java.util.Map;
import pgring.bench.load.Login;

/**
 * What a scenario needs of a pooler. A pooler stays alive, and so warm, for as long as scenarios ask for the same.
 *
 * @param secure whether it demands SCRAM and offers TLS
 * @param trivialBackend whether a {@link TrivialBackend} stands in for PostgreSQL
 * @param replicated whether PostgreSQL has a streaming replica for pgring to read from
 * @param roundTrip what a {@link DelayRelay} adds between the pooler and PostgreSQL
 * @param pgringSettings settings that peers do not have
 */
public record Setup(
        boolean secure,
        boolean trivialBackend,
        boolean replicated,
        Duration roundTrip,
        int maxClients,
        Map<String, String> pgringSettings,
        Tenants tenants) {
    private static final int SPARE_CLIENTS = 100;
    public static final Setup PLAIN =
            new Setup(false, false, false, Duration.ZERO, 16_384 + SPARE_CLIENTS, Map.of(), Tenants.NONE);

    public static Setup of(Login login, int clients) {
        return new Setup(
                login != Login.TRUST,
                false,
                false,
                Duration.ZERO,
                Math.max(PLAIN.maxClients, clients + SPARE_CLIENTS),
                Map.of(),
                Tenants.NONE);
    }

    public Setup withTrivialBackend() {
        return new Setup(secure, true, false, roundTrip, maxClients, pgringSettings, tenants);
    }

    public Setup withReplica() {
        return new Setup(secure, false, true, roundTrip, maxClients, pgringSettings, tenants);
    }

    public Setup withRoundTrip(Duration added) {
        return new Setup(secure, trivialBackend, replicated, added, maxClients, pgringSettings, tenants);
    }

    public Setup withPgringSetting(String key, int value) {
        return withPgringSettings(Map.of(key, Integer.toString(value)));
    }

    public Setup withPgringSettings(Map<String, String> settings) {
        return new Setup(secure, trivialBackend, replicated, roundTrip, maxClients, settings, tenants);
    }

    public Setup withTenants(Tenants more) {
        return new Setup(secure, trivialBackend, replicated, roundTrip, maxClients, pgringSettings, more);
    }

    Login login() {
        return secure ? Login.SCRAM : Login.TRUST;
    }
}
