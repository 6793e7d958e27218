package pgring.drivers.runner;

import java.util.Locale;

/** Which program runs a driver's scenarios. */
enum Language {
    JAVA,
    GO,
    PYTHON,
    TYPESCRIPT,
    PHP,
    RUBY,
    RUST,
    /** PostgreSQL's own client programs, driven from Python. */
    TOOLS;

    /** The others take too long to install for CI, and run with {@code --all} or when {@code --driver} names them. */
    boolean runsByDefault() {
        return this != PHP && this != RUBY && this != RUST;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
