package pgring.state;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgring.metrics.PinReason;
import pgring.pipeline.OwnQuery;
import pgring.startup.LoginRequest;
import pgring.wire.ProtocolViolation;

/** Asks a server what its session holds, and reads the answer. Every name is qualified, as search_path is the client's. */
public final class StateQuery {
    static final String ROLE = "role";
    static final String AUTHORIZATION = "session_authorization";

    private static final String EQUALS = " OPERATOR(pg_catalog.=) ";

    /** Values travel in the server's encoding, so that the client's makes no difference. */
    private static final String ENCODING = "pg_catalog.getdatabaseencoding()";

    /** A Turkish locale would give IntervalStyle a dotless i. */
    private static final String LOWER_NAME = "pg_catalog.lower(s.name COLLATE pg_catalog.\"C\")";

    private static final String SETTINGS = "SELECT 's', coalesce(c.name, " + LOWER_NAME + "),"
            + " coalesce(s.setting, pg_catalog.current_setting(c.name, true))"
            + " FROM pg_catalog.pg_settings s FULL JOIN pg_catalog.unnest(pg_catalog.string_to_array("
            + "pg_catalog.convert_from($1, " + ENCODING + "), ',')) c(name) ON c.name" + EQUALS
            + LOWER_NAME
            + " WHERE s.name IS NULL OR s.source" + EQUALS + "'session'";

    private static final String TEMP_OBJECTS = pin(
            PinReason.TEMP_OBJECT,
            "pg_depend WHERE refclassid" + EQUALS + "'pg_catalog.pg_namespace'::pg_catalog.regclass AND refobjid"
                    + EQUALS + "pg_catalog.pg_my_temp_schema()");
    private static final String ADVISORY_LOCKS = pin(
            PinReason.ADVISORY_LOCK,
            "pg_locks WHERE locktype" + EQUALS + "'advisory' AND pid" + EQUALS + "pg_catalog.pg_backend_pid()");
    private static final String HELD_CURSORS = pin(PinReason.HELD_CURSOR, "pg_cursors WHERE is_holdable");
    private static final String SQL_PREPARED = pin(PinReason.SQL_PREPARE, "pg_prepared_statements WHERE from_sql");
    private static final String TEMPORARY_SLOTS = pin(
            PinReason.BACKEND_STATE,
            "pg_replication_slots WHERE temporary AND active_pid" + EQUALS + "pg_catalog.pg_backend_pid()");

    /** A standby has no origins, and fails the question. */
    private static final String ORIGIN = pin(
            PinReason.BACKEND_STATE,
            "pg_replication_origin WHERE CASE WHEN NOT pg_catalog.pg_is_in_recovery()"
                    + " THEN pg_catalog.pg_replication_origin_session_is_setup() END");

    private static final String CHANNELS =
            " UNION ALL SELECT 'l', channel, '' FROM pg_catalog.pg_listening_channels() channel";

    /** Setting the role to its default for this transaction is the one way to learn that default. */
    private static final String TAKE_DEFAULT_ROLE = "SET LOCAL role TO DEFAULT";

    private static final String DEFAULT_ROLE = " (VALUES ('d', 'role', pg_catalog.current_setting('role')))";
    /** A setting that an extension has defined shows by itself that it has been reset. */
    private static final String CUSTOM_DEFAULTS = " (SELECT 'c', custom, pg_catalog.current_setting(custom, true) FROM"
            + " pg_catalog.unnest(pg_catalog.string_to_array(pg_catalog.convert_from($1, " + ENCODING
            + "), ',')) custom"
            + " WHERE NOT EXISTS (SELECT FROM pg_catalog.pg_settings s WHERE " + LOWER_NAME + EQUALS + "custom))";

    private static final String TIMEOUT =
            " (VALUES ('s', 'statement_timeout', pg_catalog.current_setting('statement_timeout')))";

    final Map<String, String> settings = new HashMap<>();
    final Set<String> channels = new HashSet<>();
    int pins;

    /** What RESET gives for the custom settings that {@link #askForDefaults} named. */
    final Map<String, @Nullable String> defaults = new HashMap<>();

    /** Also where it is the default, and so not among the settings. */
    String role = "none";

    /** Reads the rows of a query that {@link #write} filled. */
    public StateQuery(OwnQuery answered, String loginUser) {
        for (List<@Nullable String> row : answered.rows()) {
            if (row.size() != 3 || row.get(0) == null || row.get(1) == null) {
                throw new ProtocolViolation("the server's account of its session is malformed");
            }
            String name = requireNonNull(row.get(1));
            String value = row.get(2);
            switch (requireNonNull(row.get(0))) {
                case "s" -> {
                    if (value != null && !LoginRequest.PER_TRANSACTION.contains(name)) {
                        settings.putIfAbsent(name, value);
                    }
                }
                case "d" -> {
                    role = settings.getOrDefault(ROLE, role);
                    settings.remove(name, value);
                }
                case "c" -> defaults.put(name, value);
                case "p" -> pins |= pinNamed(name).bit();
                case "l" -> channels.add(name);
                default -> {}
            }
        }
        settings.remove(AUTHORIZATION, loginUser);
    }

    /** Adds the statements that ask only for settings to a query that runs {@link OwnQuery#inBlock}. */
    public static OwnQuery write(OwnQuery query, Collection<String> customSettings) {
        return write(query, customSettings, 0, false, false);
    }

    /**
     * The same, with pins.
     *
     * @param pins the kinds of {@link PinReason} to look for
     * @param isSuperuser whether it may ask about a replication origin
     * @param liftTimeout whether the client's statement_timeout is too short for the query itself
     */
    public static OwnQuery write(
            OwnQuery query, Collection<String> customSettings, int pins, boolean isSuperuser, boolean liftTimeout) {
        if (liftTimeout) {
            query.prepare(encoded(TIMEOUT))
                    .execute()
                    .prepare("SET LOCAL statement_timeout = 0")
                    .execute();
        }
        String found = SETTINGS
                + (PinReason.TEMP_OBJECT.isIn(pins) ? TEMP_OBJECTS : "")
                + (PinReason.ADVISORY_LOCK.isIn(pins) ? ADVISORY_LOCKS : "")
                + (PinReason.HELD_CURSOR.isIn(pins) ? HELD_CURSORS : "")
                + (PinReason.SQL_PREPARE.isIn(pins) ? SQL_PREPARED : "")
                + (PinReason.BACKEND_STATE.isIn(pins) ? TEMPORARY_SLOTS + (isSuperuser ? ORIGIN : "") : "")
                + (PinReason.LISTEN.isIn(pins) ? CHANNELS : "");
        List<String> unlisted = new ArrayList<>(List.of(ROLE, AUTHORIZATION));
        // No valid name has a comma in it.
        customSettings.stream().filter(name -> name.indexOf(',') < 0).forEach(unlisted::add);
        query.prepare(encoded(" (" + found + ")")).execute(String.join(",", unlisted));
        return query.prepare(TAKE_DEFAULT_ROLE)
                .execute()
                .prepare(encoded(DEFAULT_ROLE))
                .execute();
    }

    /** Follows {@link #write}. A role or a database can give a custom setting a default, which only a reset shows. */
    public static void askForDefaults(OwnQuery query, Collection<String> customSettings) {
        List<String> names =
                customSettings.stream().filter(SetStatements::canName).toList();
        if (!names.isEmpty()) {
            names.forEach(
                    name -> query.prepare(SetStatements.of(name, null, true)).execute());
            query.prepare(encoded(CUSTOM_DEFAULTS)).execute(String.join(",", names));
        }
    }

    private static PinReason pinNamed(String name) {
        return Arrays.stream(PinReason.values())
                .filter(pin -> pin.name().equals(name))
                .findAny()
                .orElseThrow(() -> new ProtocolViolation("the server's account of its session names no pin"));
    }

    /** Calling pg_backend_pid keeps the query out of a parallel worker, which has another account of the role. */
    private static String encoded(String rows) {
        return "SELECT pg_catalog.convert_to(kind, " + ENCODING + "), pg_catalog.convert_to(name, " + ENCODING
                + "), pg_catalog.convert_to(value, " + ENCODING + ") FROM" + rows
                + " state(kind, name, value) WHERE pg_catalog.pg_backend_pid() IS NOT NULL";
    }

    private static String pin(PinReason pin, String evidence) {
        return " UNION ALL SELECT 'p', '" + pin.name() + "', '' WHERE EXISTS (SELECT FROM pg_catalog." + evidence + ")";
    }

    /** The channels that the server listens to. */
    public Set<String> channels() {
        return channels;
    }
}
