package pgring.drivers.runner;

import java.util.Locale;

/** Which program runs a driver's scenarios. */
enum Language {
    JAVA,
    GO,
    PYTHON,
    TYPESCRIPT,
    /** PostgreSQL's own client programs, driven from Python. */
    TOOLS;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
