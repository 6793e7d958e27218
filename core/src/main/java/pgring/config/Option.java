package pgring.config;

import org.jspecify.annotations.Nullable;

/**
 * One key of a line in {@code [databases]}, {@code [users]} or {@code [peers]}.
 *
 * @param global the key that it overrides, if any
 * @param zeroInherits whether 0 means "not set here", as it does for some of PgBouncer's
 */
record Option<T>(String name, ValueType<T> type, @Nullable Key<T> global, boolean zeroInherits, String help) {
    static <T> Option<T> of(String name, ValueType<T> type, String help) {
        return new Option<>(name, type, null, false, help);
    }

    static <T> Option<T> overriding(Key<T> global) {
        return overriding(global.name(), global);
    }

    static <T> Option<T> overriding(String name, Key<T> global) {
        return new Option<>(name, global.type(), global, false, "");
    }

    static <T> Option<T> overridingUnlessZero(Key<T> global) {
        return new Option<>(global.name(), global.type(), global, true, "");
    }

    /** Where {@link Options} keeps its value, which an alias shares. */
    String slot() {
        return global == null ? name : global.name();
    }
}
