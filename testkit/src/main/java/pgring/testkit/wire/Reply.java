package pgring.testkit.wire;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A run of messages from a server, usually up to a ReadyForQuery. */
public record Reply(List<Message> messages) {
    /** The messages' types in order, such as {@code TDCZ}. */
    public String types() {
        var types = new StringBuilder();
        messages.forEach(message -> types.append(message.type()));
        return types.toString();
    }

    public List<Message> ofType(char type) {
        return messages.stream().filter(message -> message.type() == type).toList();
    }

    public Optional<Message> error() {
        return ofType('E').stream().findFirst();
    }

    /** The first error's SQLSTATE, or the empty string if there was none. */
    public String sqlState() {
        return error().map(Message::sqlState).orElse("");
    }

    public Reply orThrow() {
        if (error().isPresent()) {
            throw new ServerError(error().get());
        }
        return this;
    }

    public List<List<@Nullable String>> rows() {
        List<List<@Nullable String>> rows = new ArrayList<>();
        ofType('D').forEach(row -> rows.add(row.values()));
        return rows;
    }

    /** The rows by column name, in column order. A NULL reads as the empty string. */
    public List<Map<String, String>> records() {
        List<Map<String, String>> records = new ArrayList<>();
        List<Message.Column> columns = List.of();
        for (Message message : messages) {
            if (message.type() == 'T') {
                columns = message.columns();
            } else if (message.type() == 'D') {
                List<@Nullable String> values = message.values();
                Map<String, String> record = new LinkedHashMap<>();
                for (int i = 0; i < values.size(); i++) {
                    String value = values.get(i);
                    record.put(columns.get(i).name(), value == null ? "" : value);
                }
                records.add(record);
            }
        }
        return records;
    }

    /** The first column of the last row, or null if there is no row. Throws if the reply holds an error. */
    public @Nullable String value() {
        List<Message> rows = orThrow().ofType('D');
        return rows.isEmpty() ? null : rows.getLast().values().getFirst();
    }
}
