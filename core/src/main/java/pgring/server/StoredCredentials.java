package pgring.server;

import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgring.auth.Secret;
import pgring.config.Endpoint;
import pgring.pool.Pool;

/** Tries the secrets that the configuration holds for a pool, or that a client's login has revealed, in turn. */
final class StoredCredentials implements Credentials {
    private final Secrets secrets;
    private final Pool pool;
    private int refused;

    StoredCredentials(Secrets secrets, Pool pool) {
        this.secrets = secrets;
        this.pool = pool;
    }

    @Override
    public void prepare(Endpoint host, Consumer<@Nullable String> then) {
        refused = 0;
        then.accept(null);
    }

    @Override
    public @Nullable Secret secret() {
        List<Secret> known = secrets.ofPool(pool);
        return known.isEmpty() ? null : known.get(Math.min(refused, known.size() - 1));
    }

    @Override
    public void replace(Consumer<Boolean> then) {
        then.accept(++refused < secrets.ofPool(pool).size());
    }
}
