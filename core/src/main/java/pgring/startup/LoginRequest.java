package pgring.startup;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import pgring.collect.Interner;
import pgring.wire.MessageWriter;
import pgring.wire.Parameters;
import pgring.wire.ProtocolViolation;
import pgring.wire.RawText;
import pgring.wire.ServerMessage;
import pgring.wire.SqlState;

/**
 * What a client's startup packet asks for.
 *
 * @param replication "true", "database", or null for an ordinary connection
 * @param unknownExtensions protocol extensions that it asked for, none of which pgring has
 */
public record LoginRequest(
        String user,
        String database,
        int minorVersion,
        @Nullable String replication,
        Parameters settings,
        List<String> unknownExtensions) {

    private static final int MAX_NAME_BYTES = 128;

    /** Clients keep their user and database for life, and mostly have the same few. */
    private static final Interner<String> NAMES = new Interner<>();

    /** Each transaction sets these anew, so in a login they have no effect. PostgreSQL refuses to reset them. */
    public static final Set<String> PER_TRANSACTION =
            Set.of("transaction_isolation", "transaction_read_only", "transaction_deferrable");

    /** Interprets a packet, leaving out the parameters that the operator wants ignored, unless they are spared. */
    public static LoginRequest of(StartupPacket.Login packet, Predicate<String> ignored, Predicate<String> spared) {
        Map<String, String> given = new LinkedHashMap<>(packet.parameters());
        String user = name("user", given.remove("user"));
        if (user.isEmpty()) {
            throw new ProtocolViolation(SqlState.INVALID_AUTHORIZATION, "no username supplied");
        }
        String database = name("database", given.remove("database"));
        String replication = replication(given.remove("replication"));
        String options = given.remove("options");
        Map<String, String> settings = new HashMap<>();
        if (options != null) {
            StartupOptions.read(options, settings);
            // A subscription depends on its options, such as extra_float_digits, to copy values exactly.
            settings.keySet()
                    .removeIf(name -> replication == null
                            && (ignored.test("options") || ignored.test(name))
                            && !spared.test(name));
        }
        List<String> extensions = new ArrayList<>();
        given.forEach((name, value) -> {
            if (name.startsWith("_pq_.")) {
                extensions.add(name);
                return;
            }
            String setting = lowerCase(name);
            if (!ignored.test(setting) || spared.test(setting)) {
                settings.put(setting, value);
            }
        });
        settings.keySet().removeAll(PER_TRANSACTION);
        // PostgreSQL takes a seed only from a SET, which is how a server would be given it.
        settings.remove("seed");
        return new LoginRequest(
                user,
                database.isEmpty() ? user : database,
                packet.minorVersion(),
                replication,
                Parameters.of(settings),
                List.copyOf(extensions));
    }

    /** Writes NegotiateProtocolVersion if the client asked for more than pgring has. */
    public void writeNegotiation(MessageWriter out) {
        if (minorVersion > StartupPacket.NEWEST_MINOR || !unknownExtensions.isEmpty()) {
            out.begin(ServerMessage.NEGOTIATE_PROTOCOL)
                    .int32(3 << 16 | Math.min(minorVersion, StartupPacket.NEWEST_MINOR));
            out.int32(unknownExtensions.size());
            unknownExtensions.forEach(out::rawString);
            out.end();
        }
    }

    public int cancelSecretBytes() {
        return minorVersion >= 2 ? 32 : 4;
    }

    /** Folds as PostgreSQL folds the names of settings: ASCII letters only. */
    public static String lowerCase(String name) {
        char[] chars = name.toCharArray();
        for (int i = 0; i < chars.length; i++) {
            if (chars[i] >= 'A' && chars[i] <= ServerMessage.READY_FOR_QUERY) {
                chars[i] = (char) (chars[i] | 0x20);
            }
        }
        return new String(chars);
    }

    private static String name(String what, @Nullable String raw) {
        if (raw != null && raw.length() >= MAX_NAME_BYTES) {
            throw new ProtocolViolation((what.equals("user") ? "username" : "database name") + " too long");
        }
        return raw == null ? "" : NAMES.intern(RawText.name(raw));
    }

    private static @Nullable String replication(@Nullable String value) {
        return switch (value == null ? "false" : lowerCase(value)) {
            case "database" -> "database";
            case "true", "t", "on", "yes", "y", "1" -> "true";
            case "false", "f", "off", "no", "n", "0" -> null;
            default ->
                throw new ProtocolViolation(
                        SqlState.INVALID_PARAMETER_VALUE,
                        "invalid value for parameter \"replication\": \"" + value + "\"");
        };
    }
}
