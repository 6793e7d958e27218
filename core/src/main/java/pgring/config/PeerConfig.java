package pgring.config;

import static java.util.Objects.requireNonNullElse;

import java.util.List;

/** Another instance that cancel requests are passed on to, with at most {@code poolSize} under way at once. */
public record PeerConfig(int id, Endpoint endpoint, int poolSize) {
    public static final int MAX_ID = 16_383;
    private static final int DEFAULT_PORT = 6432;

    static PeerConfig of(int id, Options options, int defaultPoolSize) {
        String host = options.get(SectionKeys.PEER_HOST);
        if (host == null || host.contains(",")) {
            throw new ConfigException("a peer needs exactly one host");
        }
        int port = requireNonNullElse(options.get(SectionKeys.PEER_PORT), DEFAULT_PORT);
        Endpoint endpoint = Endpoint.parseList(host, List.of(port)).getFirst();
        int poolSize = requireNonNullElse(options.get(SectionKeys.PEER_POOL_SIZE), 0);
        return new PeerConfig(id, endpoint, poolSize == 0 ? defaultPoolSize : poolSize);
    }
}
