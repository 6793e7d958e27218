package pgring.server;

import static java.util.Objects.requireNonNull;

import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import pgring.auth.Secret;
import pgring.config.Endpoint;
import pgring.context.ShardContext;

/** Tries the cached password of a source such as password_command, and if that is refused, one fresh one. */
final class FetchedCredentials implements Credentials {
    private final ShardContext context;
    private final Function<Endpoint, CachedPassword> cacheOfHost;
    private @Nullable CachedPassword cache;
    private CachedPassword.@Nullable Value value;
    private boolean replaced;

    FetchedCredentials(ShardContext context, Function<Endpoint, CachedPassword> cacheOfHost) {
        this.context = context;
        this.cacheOfHost = cacheOfHost;
    }

    @Override
    public void prepare(Endpoint host, Consumer<@Nullable String> then) {
        CachedPassword asked = cacheOfHost.apply(host);
        cache = asked;
        replaced = false;
        asked.get(context, null, result -> {
            if (asked.equals(cache)) {
                value = result.value();
                then.accept(result.failure());
            }
        });
    }

    @Override
    public @Nullable Secret secret() {
        return value == null ? null : value.secret();
    }

    @Override
    public void replace(Consumer<Boolean> then) {
        if (replaced) {
            then.accept(false);
            return;
        }
        replaced = true;
        CachedPassword asked = requireNonNull(cache);
        asked.get(context, value, result -> {
            if (asked.equals(cache)) {
                CachedPassword.Value fresh = result.value();
                boolean differs = fresh != null && !fresh.secret().equals(secret());
                value = differs ? fresh : value;
                then.accept(differs);
            }
        });
    }
}
