package pgring.config;

import org.jspecify.annotations.Nullable;

/** One entry of {@code [users]}, or the absence of one. Immutable. */
public final class UserConfig {
    private final String name;
    private final Options options;
    private final @Nullable PasswordSource passwordSource;

    UserConfig(String name, Options options) {
        this.name = name;
        this.options = options;
        passwordSource = PasswordSource.of(options);
    }

    public String name() {
        return name;
    }

    public @Nullable PasswordSource passwordSource() {
        return passwordSource;
    }

    /** The entry's own value for a global key; {@code pool_size} is under {@code DEFAULT_POOL_SIZE}. */
    public <T> @Nullable T override(Key<T> key) {
        return options.override(key);
    }

    @Override
    public String toString() {
        return name;
    }
}
