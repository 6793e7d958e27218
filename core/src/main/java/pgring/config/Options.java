package pgring.config;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The checked values of one line of {@code [databases]}, {@code [users]} or {@code [peers]}. */
final class Options {
    static final Options NONE = new Options(Map.of());

    private final Map<String, Object> values;

    private Options(Map<String, Object> values) {
        this.values = values;
    }

    static Options parse(String connectionString, List<Option<?>> known) {
        return of(ConnectionString.parse(connectionString, known), known);
    }

    static Options of(Map<String, String> pairs, List<Option<?>> known) {
        Map<String, Object> values = new HashMap<>();
        pairs.forEach((name, text) -> {
            Option<?> option = require(name, known);
            Optional<Object> value = ConfigException.at(name, () -> read(option, text));
            values.remove(option.slot());
            value.ifPresent(present -> values.put(option.slot(), present));
        });
        return new Options(Map.copyOf(values));
    }

    static @Nullable Option<?> find(String name, List<Option<?>> known) {
        for (Option<?> option : known) {
            if (option.name().equalsIgnoreCase(name)) {
                return option;
            }
        }
        return null;
    }

    static Option<?> require(String name, List<Option<?>> known) {
        Option<?> option = find(name, known);
        if (option != null) {
            return option;
        }
        if (name.startsWith("ssl")) {
            throw new ConfigException(
                    Text.quote(name) + " cannot be set here; use the server_tls_ keys, such as server_tls_sslmode");
        }
        if (Keys.find(name) != null && !name.equals(Keys.DEFAULT_POOL_SIZE.name())) {
            throw new ConfigException(name + " cannot be set here; it belongs in [pgbouncer]");
        }
        throw new ConfigException(
                Spelling.unknown("key", name, known.stream().map(Option::name).toList()));
    }

    /** Empty when the text means "not set here". */
    private static Optional<Object> read(Option<?> option, String text) {
        ValueType<?> type = option.type();
        if (text.isEmpty()) {
            if (type.form() == ValueType.Form.SECRET) {
                return Optional.empty();
            }
            throw new ConfigException("the value is empty");
        }
        // -1 is PgBouncer's own mark for a count that is not set, and generated files hold it.
        if (text.equals("-1") && type.equals(ValueTypes.COUNT)) {
            return Optional.empty();
        }
        Object value = type.parse(type.form() == ValueType.Form.WORD ? type.bare(text) : text);
        boolean inherits = option.zeroInherits() && value instanceof Number number && number.longValue() == 0;
        return inherits ? Optional.empty() : Optional.of(value);
    }

    @SuppressWarnings("unchecked") // A slot is only ever filled by a parser of its own type.
    <T> @Nullable T get(Option<T> option) {
        return (T) values.get(option.slot());
    }

    /** The value that this line gives in place of a global key's. */
    @SuppressWarnings("unchecked")
    <T> @Nullable T override(Key<T> key) {
        // A global key may share its name with a line's own, as the Unix account "user" does.
        return key.has(Key.Trait.PER_DATABASE) || key.has(Key.Trait.PER_USER) ? (T) values.get(key.name()) : null;
    }
}
