package pgring.config;

import org.jspecify.annotations.Nullable;

/**
 * One key of a line in {@code [databases]}, {@code [users]} or {@code [peers]}.
 *
 * @param global the key that it overrides, if any
 */
record Option<T>(String name, ValueType<T> type, @Nullable Key<T> global, String help) {
    static <T> Option<T> of(String name, ValueType<T> type, String help) {
        return new Option<>(name, type, null, help);
    }

    static <T> Option<T> overriding(String name, Key<T> global) {
        return new Option<>(name, global.type(), global, "");
    }

    /** Whether 0 means "not set here". */
    boolean zeroInherits() {
        return global != null && global.has(Key.Trait.ZERO_INHERITS);
    }

    /** Where {@link Options} keeps its value, which an alias shares. */
    String slot() {
        return global == null ? name : global.name();
    }
}
