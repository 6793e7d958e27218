package pgring.admin.view;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One column of a {@link View}. A value is null, a String, an Integer, a Long or a Double, as its type says. */
public record Column<T>(String name, SqlType type, Function<T, @Nullable Object> value) {}
