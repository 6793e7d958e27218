package pgring.server;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgring.auth.Secret;
import pgring.config.Endpoint;

/** What one {@link Opening} logs in with. It belongs to that shard, on which every consumer is called. */
interface Credentials {
    /** Makes {@link #secret} fit for a host, and then gives null, or why it could not. */
    void prepare(Endpoint host, Consumer<@Nullable String> then);

    /** Null if there is none, which suffices for a server that asks for none. */
    @Nullable
    Secret secret();

    /** The server has refused the secret. Says whether there is now another to try. */
    void replace(Consumer<Boolean> then);

    /** Whether the login is worthless unless the server has checked the secret. */
    default boolean mustBeAskedFor() {
        return false;
    }
}
