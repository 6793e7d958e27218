package pgring.admin.view;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import pgring.admin.ops.Observer;
import pgring.config.Keyword;
import pgring.control.PoolId;

/** Named columns over rows of some type, and where to get those rows. Built by one thread, and then only read. */
public final class View<T> {
    private final Function<Observer, List<T>> source;
    private final List<Column<T>> columns = new ArrayList<>();

    View(Function<Observer, List<T>> source) {
        this.source = source;
    }

    public List<Column<T>> columns() {
        return Collections.unmodifiableList(columns);
    }

    public List<T> rows(Observer observer) {
        return source.apply(observer);
    }

    /** The row's values by column name, in order. */
    public Map<String, @Nullable Object> toMap(T row) {
        Map<String, @Nullable Object> values = new LinkedHashMap<>();
        columns.forEach(column -> values.put(column.name(), column.value().apply(row)));
        return values;
    }

    public List<Map<String, @Nullable Object>> toMaps(List<T> rows) {
        return rows.stream().map(this::toMap).toList();
    }

    /** An enum's constant as a lower-case word. */
    public static String keyword(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    /** A value that is not a String is shown by its {@code toString}, and an enum as its keyword. */
    View<T> text(String name, Function<T, @Nullable Object> value) {
        return column(name, SqlType.TEXT, row -> switch (value.apply(row)) {
            case null -> null;
            case Keyword setting -> setting.keyword();
            case Enum<?> constant -> keyword(constant);
            case Object other -> other.toString();
        });
    }

    View<T> int4(String name, ToLongFunction<T> value) {
        return column(
                name, SqlType.INT4, row -> Math.clamp(value.applyAsLong(row), Integer.MIN_VALUE, Integer.MAX_VALUE));
    }

    View<T> flag(String name, Predicate<T> value) {
        return int4(name, row -> value.test(row) ? 1 : 0);
    }

    View<T> int8(String name, ToLongFunction<T> value) {
        return column(name, SqlType.INT8, value::applyAsLong);
    }

    View<T> numeric(String name, ToLongFunction<T> value) {
        return column(name, SqlType.NUMERIC, value::applyAsLong);
    }

    /** Rounded to three decimals. */
    View<T> float8(String name, ToDoubleFunction<T> value) {
        return column(name, SqlType.FLOAT8, row -> Math.round(value.applyAsDouble(row) * 1000) / 1000.0);
    }

    /** PgBouncer's pair of columns for a duration: whole seconds, and the microseconds beyond them. */
    View<T> secondsAndMicros(String name, ToLongFunction<T> nanos) {
        return int4(name, row -> nanos.applyAsLong(row) / 1_000_000_000)
                .int4(name + "_us", row -> nanos.applyAsLong(row) / 1000 % 1_000_000);
    }

    View<T> pool(Function<T, PoolId> id) {
        return text("database", row -> id.apply(row).database())
                .text("user", row -> id.apply(row).user());
    }

    View<T> column(String name, SqlType type, Function<T, @Nullable Object> value) {
        columns.add(new Column<>(name, type, value));
        return this;
    }
}
