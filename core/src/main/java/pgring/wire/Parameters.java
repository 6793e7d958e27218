package pgring.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import pgring.collect.Interner;
import pgring.sql.SettingNames;

/**
 * An immutable set of named values: a session's settings, or what a server has reported. Names and values hold one char
 * for each byte, so that they survive any encoding.
 */
public final class Parameters {
    public static final Parameters NONE = new Parameters(new String[0], new String[0], 0);

    private static final int MAX_INTERNED_CHARS = 4096;
    private static final int ENTRY_BYTES = 80;
    private static final Interner<Parameters> INTERNER = new Interner<>();

    private final String[] names;
    private final String[] values;
    private final int hash;
    private final int chars;
    private @Nullable Parameters parseContext;
    private @Nullable Parameters routineContext;

    private Parameters(String[] names, String[] values, int chars) {
        this.chars = chars;
        this.names = names;
        this.values = values;
        hash = 31 * Arrays.hashCode(names) + Arrays.hashCode(values);
    }

    public static Parameters of(Map<String, String> entries) {
        String[] names = entries.keySet().toArray(new String[0]);
        Arrays.sort(names);
        String[] values = new String[names.length];
        Arrays.setAll(values, i -> requireNonNull(entries.get(names[i])));
        return ofSorted(names, values);
    }

    private static Parameters ofSorted(String[] names, String[] values) {
        if (names.length == 0) {
            return NONE;
        }
        int chars = 0;
        for (int i = 0; i < names.length; i++) {
            chars += names[i].length() + values[i].length();
        }
        Parameters parameters = new Parameters(names, values, chars);
        return chars <= MAX_INTERNED_CHARS ? INTERNER.intern(parameters) : parameters;
    }

    /** Turns text into the form that names and values have here. */
    public static String raw(String text) {
        return RawText.raw(text);
    }

    /** Turns a name or value into text for people. */
    public static String readable(String raw) {
        return new String(raw.getBytes(ISO_8859_1), UTF_8);
    }

    public int size() {
        return names.length;
    }

    /** The length of all names and values. */
    public int chars() {
        return chars;
    }

    /** About the memory that it takes if it shares no string. */
    public int footprint() {
        return chars + ENTRY_BYTES * names.length;
    }

    public String name(int index) {
        return names[index];
    }

    public String value(int index) {
        return values[index];
    }

    public @Nullable String get(String name) {
        int index = Arrays.binarySearch(names, name);
        return index < 0 ? null : values[index];
    }

    public Parameters with(String name, String value) {
        int index = Arrays.binarySearch(names, name);
        if (index < 0) {
            Map<String, String> entries = toMap();
            entries.put(name, value);
            return of(entries);
        }
        if (value.equals(values[index])) {
            return this;
        }
        String[] changed = values.clone();
        changed[index] = value;
        return ofSorted(names, changed);
    }

    public Parameters without(String name) {
        int index = Arrays.binarySearch(names, name);
        return index < 0 ? this : ofSorted(omit(names, index), omit(values, index));
    }

    /** These values, except where the others differ. */
    public Parameters overlaidWith(Parameters others) {
        if (size() == 0 || others.size() == 0) {
            return size() == 0 ? others : this;
        }
        Map<String, String> entries = toMap();
        entries.putAll(others.toMap());
        return of(entries);
    }

    /** Writes a ParameterStatus for each value that differs from what the client was told. */
    public void writeStatusChanges(Parameters told, MessageWriter out) {
        for (int i = 0; i < names.length; i++) {
            if (!values[i].equals(told.get(names[i]))) {
                out.begin(ServerMessage.PARAMETER_STATUS)
                        .rawString(names[i])
                        .rawString(values[i])
                        .end();
            }
        }
    }

    /**
     * The settings that may decide what a SQL text or its plan means. Custom ones count, since a plan holds the result of a function that
     * reads one if that is marked IMMUTABLE, as tenant look-ups often are.
     */
    public Parameters parseContext() {
        Parameters context = parseContext;
        if (context == null) {
            context = only(SettingNames::partsPlans);
            // Shards may race here, to the same result.
            parseContext = context;
        }
        return context;
    }

    /** The settings that the plans inside routines may have made constants of. */
    public Parameters routineContext() {
        Parameters context = routineContext;
        if (context == null) {
            context = only(SettingNames::partsRoutinePlans);
            routineContext = context;
        }
        return context;
    }

    /** The values whose names pass the test. */
    public Parameters only(Predicate<String> wanted) {
        Map<String, String> entries = toMap();
        entries.keySet().removeIf(wanted.negate());
        return of(entries);
    }

    public Map<String, String> toMap() {
        Map<String, String> entries = new HashMap<>();
        for (int i = 0; i < names.length; i++) {
            entries.put(names[i], values[i]);
        }
        return entries;
    }

    private static String[] omit(String[] all, int index) {
        String[] rest = Arrays.copyOf(all, all.length - 1);
        System.arraycopy(all, index + 1, rest, index, rest.length - index);
        return rest;
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof Parameters that
                        && hash == that.hash
                        && Arrays.equals(names, that.names)
                        && Arrays.equals(values, that.values));
    }

    @Override
    public int hashCode() {
        return hash;
    }

    /** Whether each of the others is here too, with the same value. Allocates nothing. */
    public boolean include(Parameters others) {
        for (int i = 0; i < others.size(); i++) {
            if (!others.value(i).equals(get(others.name(i)))) {
                return false;
            }
        }
        return true;
    }
}
