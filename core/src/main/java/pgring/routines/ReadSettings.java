package pgring.routines;

import java.util.Locale;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * The custom settings that a database's routines, views and policies read. C code may set one without defining it, and then
 * PostgreSQL tells its value only to those who ask by name.
 */
final class ReadSettings {
    private static final int MAX_NAMES = 32;
    private static final Pattern NAME = Pattern.compile("\\w++\\.[\\w.]++");
    private static final Pattern CALL = Pattern.compile("(?i)current_setting\\s*+\\(\\s*+'++([\\w.]{3,127}+)'");
    private static final Pattern BYTE = Pattern.compile("-?\\d{1,3}");

    /** A text's length comes before its bytes. */
    private static final int HEADER_BYTES = 4;

    private final NavigableSet<String> names = new TreeSet<>();

    void addThoseIn(String code) {
        CALL.matcher(code).results().forEach(call -> add(call.group(1)));
    }

    /** A text constant as an expression's tree spells it, with a number for each byte. */
    void addConstant(String bytes) {
        add(BYTE.matcher(bytes)
                .results()
                .skip(HEADER_BYTES)
                .map(number -> Character.toString(Integer.parseInt(number.group()) & 0xff))
                .collect(Collectors.joining()));
    }

    Set<String> names() {
        return Set.copyOf(names);
    }

    private void add(String name) {
        if (NAME.matcher(name).matches() && names.add(name.toLowerCase(Locale.ROOT)) && names.size() > MAX_NAMES) {
            names.removeLast();
        }
    }
}
