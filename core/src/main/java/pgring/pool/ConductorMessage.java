package pgring.pool;

import org.jspecify.annotations.Nullable;
import pgring.config.Endpoint;
import pgring.wire.PgError;

/** What the conductor can be told. */
public sealed interface ConductorMessage {
    /** Something about the pool has changed; its shares say what it needs now. */
    record Review(Pool pool) implements ConductorMessage {}

    /** The login under a pooled permit succeeded, or failed with this error. */
    record LoginEnded(Permit permit, @Nullable PgError failure) implements ConductorMessage {}

    /** Logins have been refused, but a new client has come: try again soon, however long that has gone on. */
    record Retry(Pool pool) implements ConductorMessage {}

    /** Of the several hosts that the permit allows, its login has reached this one. */
    record Reached(Permit permit, Endpoint host) implements ConductorMessage {}

    /** The permit's server is near the end of its lifetime, and should be replaced before a query has to wait for that. */
    record Ageing(Permit permit) implements ConductorMessage {}

    /** A server that suited some clients has been reopened for others, so the pool could use one more. */
    record Displaced(Pool pool) implements ConductorMessage {}

    /** The backend behind a permit is gone. */
    record PermitReturned(Permit permit) implements ConductorMessage {}

    /**
     * Asks for a connection outside the pool's size. Unless it {@code waits}, a cap that is reached refuses it.
     *
     * @param host null for whichever the pool would take
     */
    record WantDedicated(Pool pool, @Nullable Endpoint host, int shard, Permit.Applicant applicant, boolean waits)
            implements ConductorMessage {}

    /** The configuration or the pauses have changed. */
    record ReviewAll() implements ConductorMessage {}

    /** Another process grants the permits, or has yet to say how many it holds. */
    record Freeze(@Nullable PermitWatcher watcher) implements ConductorMessage {}

    /** This process grants them. */
    record Thaw() implements ConductorMessage {}

    /** The other process has set a place aside, so a frozen conductor may grant one permit. */
    record Credit(Pool pool) implements ConductorMessage {}

    /** Counts a permit for a backend that the other process opened, whatever the caps say. */
    record Assume(Permit permit, boolean revocable) implements ConductorMessage {}
}
