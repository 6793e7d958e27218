package pgring.bench.scenario;

import java.util.List;

/** The parts of {@link Targets} that can be run alone. Ratios are against a row's first peer, or else its first role. */
public enum Row {
    PEAK(Role.PGBOUNCER, Role.PEERS, Role.DIRECT, Role.PGRING, Role.NIO),
    CROWD(Role.PGBOUNCER, Role.PGRING),
    DISTANT(Role.PGBOUNCER, Role.PGRING),
    LIGHT(Role.UNBATCHED, Role.PGRING),
    LOCK(Role.UNBATCHED, Role.PGRING),
    START(Role.PGRING),
    UNNAMED(Role.PGRING, Role.CACHING),
    RELEASE(Role.RELEASED, Role.PGRING),
    TPCB(Role.PGBOUNCER, Role.DIRECT, Role.PGRING),
    TENANTS(Role.PEERS, Role.DIRECT, Role.ANY_RELEASED, Role.PGRING),
    CATALOG(Role.LARGE_CATALOG),
    LATENCY(Role.PGBOUNCER, Role.PGRING),
    STREAM(Role.PGBOUNCER, Role.PGRING),
    TLS(Role.PGBOUNCER, Role.PGRING),
    LOGINS(Role.PGBOUNCER, Role.PGRING),
    STORM(Role.PGBOUNCER, Role.PGRING),
    UNIX_STORM(Role.PGBOUNCER, Role.PGRING),
    IDLE(Role.PGBOUNCER, Role.PGRING),
    OVERLOAD(Role.PGBOUNCER, Role.PGRING);

    @SuppressWarnings("ImmutableEnumChecker") // List.of is immutable.
    final List<Role> roles;

    Row(Role... roles) {
        this.roles = List.of(roles);
    }
}
