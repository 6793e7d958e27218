package pgring.config;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One setting of the main section. Parsing, the lines that may override it, {@code SHOW CONFIG} and the reference page
 * all come from this declaration.
 */
public final class Key<T> {
    /** What sets a key apart from an ordinary one. */
    enum Trait {
        /** A change needs a restart. */
        STARTUP,
        /** A line of {@code [databases]} may override it. */
        PER_DATABASE,
        /** A line of {@code [users]} may override it, and wins over the database's. */
        PER_USER,
        /** On such a line 0 means "not set here", as it does for some of PgBouncer's keys. */
        ZERO_INHERITS,
        /** PgBouncer has no such key. */
        OWN,
        /** PgBouncer's key is accepted, and its help says why it changes nothing here. */
        NO_MEANING,
        /** PgBouncer's key stops the load unless it is empty, and its help says why. */
        REFUSED
    }

    private static final AtomicInteger NEXT_INDEX = new AtomicInteger();

    private final int index = NEXT_INDEX.getAndIncrement();
    private final String name;
    private final ValueType<T> type;
    private final String defaultText;
    private final String help;
    private final List<Trait> traits;

    Key(String name, ValueType<T> type, String defaultText, String help, List<Trait> traits) {
        this.name = name;
        this.type = type;
        this.defaultText = defaultText;
        this.help = help;
        this.traits = traits;
    }

    public String name() {
        return name;
    }

    /** The {@code default} column of {@code SHOW CONFIG}; empty for a key that is not set by default. */
    public String defaultText() {
        return defaultText;
    }

    public String help() {
        return help;
    }

    /** Whether a reload or the console's SET may change it. */
    public boolean reloadable() {
        return !has(Trait.STARTUP);
    }

    /** Whether its value must stay out of logs and views. */
    public boolean secret() {
        return type.form() == ValueType.Form.SECRET;
    }

    boolean has(Trait trait) {
        return traits.contains(trait);
    }

    int index() {
        return index;
    }

    ValueType<T> type() {
        return type;
    }

    @Override
    public String toString() {
        return name;
    }
}
