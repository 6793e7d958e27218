package pgring.config;

import java.util.Locale;

/** An enum constant that files and the console spell as a word. */
public interface Keyword {
    String name();

    default String keyword() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
