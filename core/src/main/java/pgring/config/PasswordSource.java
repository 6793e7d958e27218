package pgring.config;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where a password for servers comes from, when it is not written in the configuration. */
public record PasswordSource(Kind kind, String text) {
    /** What the text is: a shell command, a path or the name of a variable. */
    public enum Kind {
        COMMAND,
        FILE,
        ENV
    }

    /** The source that a line of {@code [databases]} or {@code [users]} names, if any. */
    static @Nullable PasswordSource of(Options options) {
        List<PasswordSource> named = new ArrayList<>();
        for (Kind kind : Kind.values()) {
            String text = options.get(option(kind));
            if (text != null) {
                named.add(new PasswordSource(kind, text));
            }
        }
        if (named.size() + (options.get(SectionKeys.PASSWORD) == null ? 0 : 1) > 1) {
            throw new ConfigException("give only one of password, password_command, password_file and password_env");
        }
        return named.isEmpty() ? null : named.getFirst();
    }

    /** The source from which a user's logins to a database's servers take their password, if any. */
    public static @Nullable PasswordSource of(Config config, DatabaseConfig database, String serverUser) {
        boolean entryDecides = serverUser.equals(database.forcedUser())
                && (database.password() != null || database.passwordSource() != null);
        return entryDecides
                ? database.passwordSource()
                : config.user(serverUser).passwordSource();
    }

    /** The key alone, since a command may hold a secret. */
    @Override
    public String toString() {
        return option(kind).name();
    }

    private static Option<String> option(Kind kind) {
        return switch (kind) {
            case COMMAND -> SectionKeys.PASSWORD_COMMAND;
            case FILE -> SectionKeys.PASSWORD_FILE;
            case ENV -> SectionKeys.PASSWORD_ENV;
        };
    }
}
