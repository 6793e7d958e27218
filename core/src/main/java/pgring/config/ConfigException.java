package pgring.config;

import static java.util.Objects.requireNonNull;

import java.util.function.Consumer;
import java.util.function.Supplier;

/** A configuration that cannot be used. The message names the place and the cause, and holds no secret. */
public final class ConfigException extends RuntimeException {
    private static final long serialVersionUID = 1L;

    public ConfigException(String message) {
        super(message);
    }

    @Override
    public String getMessage() {
        return requireNonNull(super.getMessage());
    }

    /** Runs a step, or reports its complaint and returns what there was before. */
    public static <T> T orElse(T previous, Consumer<ConfigException> onFailure, Supplier<T> step) {
        try {
            return step.get();
        } catch (ConfigException e) {
            onFailure.accept(e);
            return previous;
        }
    }

    /** Runs a step, and puts {@code place} in front of its complaint. */
    static <T> T at(String place, Supplier<T> step) {
        try {
            return step.get();
        } catch (ConfigException e) {
            throw new ConfigException(place + ": " + e.getMessage());
        }
    }
}
