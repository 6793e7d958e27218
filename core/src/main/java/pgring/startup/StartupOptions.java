package pgring.startup;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import pgring.wire.Parameters;
import pgring.wire.ProtocolViolation;
import pgring.wire.SqlState;

/** Reads the {@code options} startup parameter: {@code -c name=value} and {@code --name=value}. */
final class StartupOptions {
    private StartupOptions() {}

    static void read(String options, Map<String, String> settings) {
        for (Iterator<String> words = split(options).iterator(); words.hasNext(); ) {
            String word = words.next();
            if (!word.startsWith("-c") && !word.startsWith("--")) {
                throw new ProtocolViolation(
                        SqlState.SYNTAX_ERROR,
                        "unsupported options startup parameter: only '-c config=value' and '--config=value' are allowed");
            }
            String assignment = word.equals("-c") && words.hasNext() ? words.next() : word.substring(2);
            int equals = assignment.indexOf('=');
            if (equals <= 0) {
                throw new ProtocolViolation(
                        SqlState.SYNTAX_ERROR, "-c " + Parameters.readable(assignment) + " requires a value");
            }
            String name =
                    LoginRequest.lowerCase(assignment.substring(0, equals)).replace('-', '_');
            settings.put(name, assignment.substring(equals + 1));
        }
    }

    private static List<String> split(String options) {
        List<String> words = new ArrayList<>();
        StringBuilder word = new StringBuilder();
        boolean escaped = false;
        for (char c : (options + " ").toCharArray()) {
            if (!escaped && (c == ' ' || (c >= '\t' && c <= '\r'))) {
                if (!word.isEmpty()) {
                    words.add(word.toString());
                    word.setLength(0);
                }
            } else if (!escaped && c == '\\') {
                escaped = true;
            } else {
                word.append(c);
                escaped = false;
            }
        }
        if (word.length() > 1) {
            // The options ended in a backslash, which escaped the space added above.
            words.add(word.substring(0, word.length() - 1));
        }
        return words;
    }
}
