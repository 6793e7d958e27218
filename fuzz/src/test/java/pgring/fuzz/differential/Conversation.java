package pgring.fuzz.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * What some clients say, one at a time. Its text has a line for each turn, such as {@code A: parse s select 1 | sync}.
 * {@code A/7:} sends the turn in pieces of 7 bytes. {@link Messages} lists the messages.
 */
record Conversation(List<Turn> turns) {
    private static final Pattern LINE = Pattern.compile("([A-Z])(?:/([0-9]+))?: (.+)");

    /** Messages that one client sends before it reads the replies. A piece size of 0 sends them in one write. */
    record Turn(char client, int pieceSize, List<String> messages) {
        @Override
        public String toString() {
            return client + (pieceSize == 0 ? "" : "/" + pieceSize) + ": " + String.join(" | ", messages);
        }
    }

    static Conversation parse(String text) {
        List<Turn> turns = new ArrayList<>();
        for (String line : text.lines().filter(line -> !line.startsWith("#")).toList()) {
            Matcher parts = LINE.matcher(line.strip());
            if (!parts.matches()) {
                throw new IllegalArgumentException("not a turn: " + line);
            }
            int pieceSize = parts.group(2) == null ? 0 : Integer.parseInt(parts.group(2));
            List<String> messages = List.of(parts.group(3).split(" \\| ", -1));
            turns.add(new Turn(parts.group(1).charAt(0), pieceSize, messages));
        }
        return new Conversation(turns);
    }

    @Override
    public String toString() {
        return turns.stream().map(Turn::toString).collect(Collectors.joining("\n"));
    }
}
