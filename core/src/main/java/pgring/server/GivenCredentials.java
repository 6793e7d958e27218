package pgring.server;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgring.auth.Secret;
import pgring.config.Endpoint;

/** One secret that somebody wants tried, in place of the pool's own. */
record GivenCredentials(Secret secret, boolean mustBeAskedFor) implements Credentials {
    @Override
    public void prepare(Endpoint host, Consumer<@Nullable String> then) {
        then.accept(null);
    }

    @Override
    public void replace(Consumer<Boolean> then) {
        then.accept(false);
    }
}
