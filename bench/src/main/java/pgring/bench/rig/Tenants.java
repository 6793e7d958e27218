package pgring.bench.rig;

import java.util.List;
import java.util.Map;

/**
 * What a scenario adds to the usual one database and two users. Only pgring and PgBouncer are given it.
 *
 * @param databases further names for the one real database, each with the rest of its entry
 * @param users further users, who have no password
 * @param settings global settings that pgring and PgBouncer both have
 */
public record Tenants(Map<String, String> databases, List<String> users, Map<String, String> settings) {
    public static final Tenants NONE = new Tenants(Map.of(), List.of(), Map.of());
}
