package pgring.config;

import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import pgring.config.ValueType.Form;
import pgring.metrics.PinReason;

/** The types that keys are declared with. */
final class ValueTypes {
    static final ValueType<Boolean> BOOLEAN =
            new ValueType<>("boolean", Form.WORD, ValueTypes::bool, on -> on ? "1" : "0");
    static final ValueType<Integer> COUNT = integer(0, Integer.MAX_VALUE);
    static final ValueType<Integer> POSITIVE = integer(1, Integer.MAX_VALUE);
    static final ValueType<Integer> FILE_MODE =
            new ValueType<>("octal mode", Form.WORD, Numbers::fileMode, String::valueOf);
    static final ValueType<Integer> SOCKET_BUFFER =
            new ValueType<>("number", Form.WORD, ValueTypes::socketBuffer, String::valueOf);
    static final ValueType<Long> DURATION =
            new ValueType<>("duration", Form.WORD, Numbers::durationNs, Numbers::seconds);
    static final ValueType<Long> PERIOD = new ValueType<>("duration", Form.WORD, Numbers::periodNs, Numbers::seconds);
    static final ValueType<Long> SIZE = new ValueType<>("size", Form.WORD, Numbers::bytes, String::valueOf);
    static final ValueType<String> NAME = new ValueType<>("text", Form.NAME, Function.identity(), null);
    static final ValueType<String> PATH = new ValueType<>("path", Form.NAME, ValueTypes::path, null);
    static final ValueType<String> SQL = new ValueType<>("SQL", Form.SQL, Function.identity(), null);
    static final ValueType<String> MESSAGE = new ValueType<>("text", Form.SQL, Function.identity(), null);
    static final ValueType<String> SECRET = new ValueType<>("secret", Form.SECRET, Function.identity(), null);
    static final ValueType<List<String>> LIST = new ValueType<>("list", Form.LIST, Text::items, null);
    static final ValueType<List<String>> LOWER_CASE_LIST =
            new ValueType<>("list", Form.LIST, text -> Text.items(text.toLowerCase(Locale.ROOT)), null);
    static final ValueType<Integer> PIN_REASONS = new ValueType<>("list", Form.LIST, ValueTypes::pinReasons, null);
    static final ValueType<Networks> NETWORKS = new ValueType<>("list of networks", Form.NAME, Networks::parse, null);
    static final ValueType<String> LISTEN_ADDRESS =
            new ValueType<>("host:port", Form.NAME, ValueTypes::listenAddress, null);
    static final ValueType<String> AUTH_DATABASE = new ValueType<>("text", Form.NAME, ValueTypes::authDatabase, null);
    static final ValueType<SslMode> SSL_MODE = keyword(SslMode.values());
    static final ValueType<AuthType> AUTH_TYPE_KEYWORD = keyword(AuthType.values());

    private static final int MIN_SOCKET_BUFFER_BYTES = 65_536;

    private ValueTypes() {}

    static ValueType<Integer> integer(int min, int max) {
        String description =
                max == Integer.MAX_VALUE ? (min == 0 ? "number" : "number from " + min) : min + " to " + max;
        return new ValueType<>(description, Form.WORD, text -> Numbers.integer(text, min, max), String::valueOf);
    }

    static <E extends Keyword> ValueType<E> keyword(E[] constants) {
        List<String> words = new ArrayList<>();
        for (E constant : constants) {
            words.add(constant.keyword());
        }
        return new ValueType<>(choices(words), Form.WORD, text -> constants[indexOf(text, words)], Keyword::keyword);
    }

    static ValueType<String> oneOf(String... choices) {
        List<String> words = List.of(choices);
        return new ValueType<>(choices(words), Form.WORD, text -> words.get(indexOf(text, words)), Function.identity());
    }

    private static String choices(List<String> words) {
        return "`" + String.join("`, `", words) + "`";
    }

    private static int indexOf(String text, List<String> words) {
        String wanted = text.replace('_', '-');
        for (int i = 0; i < words.size(); i++) {
            if (words.get(i).replace('_', '-').equalsIgnoreCase(wanted)) {
                return i;
            }
        }
        throw new ConfigException(Text.quote(text) + " is not one of " + String.join(", ", words));
    }

    private static int pinReasons(String text) {
        List<String> labels =
                Arrays.stream(PinReason.values()).map(PinReason::label).toList();
        return Text.items(text).stream()
                .mapToInt(item -> PinReason.valueOf(
                                labels.get(indexOf(item, labels)).toUpperCase(Locale.ROOT))
                        .bit())
                .reduce(0, (a, b) -> a | b);
    }

    private static boolean bool(String text) {
        return switch (text.toLowerCase(Locale.ROOT)) {
            case "1", "on", "yes", "true" -> true;
            case "0", "off", "no", "false" -> false;
            default -> {
                // PgBouncer's switches are integers, and old files say tcp_defer_accept = 45.
                if (text.matches("[1-9][0-9]*")) {
                    yield true;
                }
                throw new ConfigException(Text.quote(text) + " is not one of 1, 0, on, off, yes, no, true, false");
            }
        };
    }

    /** A buffer that one loopback segment fills has only that one in flight, and waits 40 ms for each delayed ACK. */
    private static int socketBuffer(String text) {
        int bytes = COUNT.parse(text);
        return bytes == 0 ? 0 : Math.max(bytes, MIN_SOCKET_BUFFER_BYTES);
    }

    private static String path(String text) {
        try {
            var _ = Path.of(text);
            return text;
        } catch (InvalidPathException e) {
            throw new ConfigException(Text.quote(text) + " is not a path: " + e.getReason());
        }
    }

    private static String listenAddress(String text) {
        if (!text.isEmpty()) {
            var _ = Endpoint.parseListenAddress(text);
        }
        return text;
    }

    private static String authDatabase(String text) {
        if (text.equals(Config.CONSOLE_DATABASE)) {
            throw new ConfigException("cannot use the reserved \"pgbouncer\" database as an auth_dbname");
        }
        return text;
    }
}
