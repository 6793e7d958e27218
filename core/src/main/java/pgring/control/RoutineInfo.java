package pgring.control;

/** A name in a pool's database that leads to session state, and what pgring does about it. */
public record RoutineInfo(PoolId pool, String name, String when, String settings, String action) {}
