package pgring.config;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import pgring.config.Key.Trait;

/** An immutable value for every global key, with its text and where it was set. */
final class Settings {
    /** The place of a value that the console's SET gave. */
    static final String CONSOLE = "SET";

    /** A value from the console covers the text that was loaded. In any other slot that is null. */
    private record Slot(
            Object value,
            String written,
            String shown,
            @Nullable String place,
            @Nullable String covered) {}

    static final Settings DEFAULTS = defaults();

    private final Slot[] slots;

    private Settings(Slot[] slots) {
        this.slots = slots;
    }

    private static Settings defaults() {
        Slot[] slots = new Slot[Keys.all().size()];
        for (Key<?> key : Keys.all()) {
            slots[key.index()] = slot(key, key.defaultText(), null, null);
        }
        return new Settings(slots);
    }

    private static <T> Slot slot(Key<T> key, String text, @Nullable String place, @Nullable String covered) {
        T value = key.type().parse(text);
        return new Slot(value, text, key.type().show(value, text), place, covered);
    }

    @SuppressWarnings("unchecked") // A slot is only ever filled by its own key's parser.
    <T> T get(Key<T> key) {
        return (T) slots[key.index()].value;
    }

    String text(Key<?> key) {
        return slots[key.index()].shown;
    }

    boolean isSet(Key<?> key) {
        return slots[key.index()].place != null;
    }

    /** The start of a message about a key: where it was set, and its name. */
    String describe(Key<?> key) {
        String place = slots[key.index()].place;
        return place == null ? key.name() : place + ": " + key.name();
    }

    Settings with(Key<?> key, String text, String place) {
        if (key.has(Trait.REFUSED) && !text.isEmpty()) {
            throw new ConfigException(key + " cannot be used. " + key.help());
        }
        if (text.indexOf('\0') >= 0) {
            throw new ConfigException(key + ": the value holds a NUL character");
        }
        Slot old = slots[key.index()];
        String covered = place.equals(CONSOLE) ? Objects.requireNonNullElse(old.covered, old.written) : null;
        return replace(key, ConfigException.at(key.name(), () -> slot(key, text, place, covered)));
    }

    /** These freshly loaded values, and those of the console's SET for which the files still say what they said then. */
    Settings withConsoleValuesOf(Settings running) {
        Slot[] merged = slots.clone();
        for (int i = 0; i < merged.length; i++) {
            if (merged[i].written.equals(running.slots[i].covered)) {
                merged[i] = running.slots[i];
            }
        }
        return new Settings(merged);
    }

    Settings withValueOf(Key<?> key, Settings other) {
        return replace(key, other.slots[key.index()]);
    }

    List<String> notices() {
        List<String> notices = new ArrayList<>();
        for (Key<?> key : Keys.all()) {
            if (key.has(Trait.NO_MEANING) && isSet(key)) {
                notices.add(describe(key) + " has no effect in pgring. "
                        + key.help().replace("`", ""));
            }
        }
        return notices;
    }

    /** Refuses values that are each valid but unsafe or useless together. */
    void checkCombinations() {
        AuthType authType = get(Keys.AUTH_TYPE);
        if (authType == AuthType.HBA && get(Keys.AUTH_HBA_FILE).isEmpty()) {
            throw new ConfigException(describe(Keys.AUTH_TYPE) + " = hba needs auth_hba_file");
        }
        if (authType == AuthType.CERT && !get(Keys.CLIENT_TLS_SSLMODE).verifiesPeer()) {
            throw new ConfigException(describe(Keys.AUTH_TYPE) + " = cert needs client_tls_sslmode = verify-full");
        }
        String adminListen = get(Keys.ADMIN_LISTEN);
        if (!adminListen.isEmpty()
                && get(Keys.ADMIN_TOKEN).isEmpty()
                && !Endpoint.parseListenAddress(adminListen).isLoopback()) {
            throw new ConfigException(describe(Keys.ADMIN_LISTEN) + " = " + adminListen
                    + " is not a loopback address, so it needs admin_token");
        }
    }

    private Settings replace(Key<?> key, Slot slot) {
        Slot[] copy = slots.clone();
        copy[key.index()] = slot;
        return new Settings(copy);
    }
}
