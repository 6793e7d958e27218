package pgring.auth;

import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgring.wire.PgError;

/** What the caller of {@link ClientLogin} or {@link ServerLogin} does next. */
@SuppressWarnings("ArrayRecordComponent") // Frames are handed over once and never compared.
public sealed interface AuthStep {
    /** Send these whole frames, which may be none, and feed the peer's next message to the login. */
    record Send(byte[] frames) implements AuthStep {}

    /** Run the work away from the shard, where it may block, and act on its result. */
    record Slow(Supplier<AuthStep> work) implements AuthStep {}

    /** Somebody else must be asked. Start that, and it hands the next step over on the same shard. Clients only. */
    record Later(Consumer<Consumer<AuthStep>> start) implements AuthStep {}

    /**
     * The login succeeded.
     *
     * @param frames to send first; possibly none. They never include AuthenticationOk, which is the caller's to send.
     * @param learned after a client's login, the best secret with which to log in to a server as the same user. Null
     *     if it revealed none, and after a login to a server.
     */
    record Accepted(byte[] frames, @Nullable Secret learned) implements AuthStep {}

    /** The login failed. The error is for the client. The reason is for the log only, and holds no secret. */
    record Refused(PgError error, String logReason) implements AuthStep {}
}
