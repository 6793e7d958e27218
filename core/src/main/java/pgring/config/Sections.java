package pgring.config;

import java.util.Map;

/** The lines of {@code [databases]}, {@code [users]} and {@code [peers]} by name, before global values are applied. */
record Sections(Map<String, Definition> databases, Map<String, Definition> users, Map<Integer, Definition> peers) {
    /** One line's values, and where it stands. */
    record Definition(String place, Options options) {}
}
