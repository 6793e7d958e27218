package pgring.config;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.net.URLDecoder;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Splits a connection URL into libpq's parameters. Its errors never show a value, which might be part of the password. */
final class UrlSyntax {
    private static final Pattern PARTS =
            Pattern.compile("(?i:postgres(?:ql)?)://(?:([^/?]*)@)?([^/?]*)(?:/([^?]*))?(?:\\?(.*))?");
    private static final Pattern HOST_AND_PORT = Pattern.compile("(?:\\[([^\\]]+)\\]|([^:]*))(?::([0-9]{0,5}))?");

    /** An @ after the host, other than in the value of a parameter that may hold one. */
    private static final Pattern STRAY_AT =
            Pattern.compile("(?:^|[?&])(?!(?:user|password|host|application_name|options)=)[^?&@]*@");

    private static final String ENCODING_HINT = "percent-encode any / ? @ or % in the password, as in %2F";

    private UrlSyntax() {}

    /** A parameter after the {@code ?} replaces the same part before it, even with an empty value. */
    static Map<String, String> parameters(String url) {
        Matcher parts = PARTS.matcher(url);
        if (!parts.matches()) {
            throw new ConfigException("expected postgres://user:password@host:port/database");
        }
        // A password with a raw / or ? ends the authority early, and its pieces would be taken for other parts.
        if (STRAY_AT.matcher(url.substring(parts.end(2))).find()) {
            throw new ConfigException(ENCODING_HINT);
        }
        Map<String, String> parameters = new LinkedHashMap<>();
        String[] credentials = requireNonNullElse(parts.group(1), "").split(":", 2);
        putUnlessEmpty(parameters, "user", credentials[0]);
        putUnlessEmpty(parameters, "password", credentials.length > 1 ? credentials[1] : null);
        putHosts(parameters, parts.group(2));
        putUnlessEmpty(parameters, "dbname", parts.group(3));
        for (String pair : requireNonNullElse(parts.group(4), "").split("&", -1)) {
            int equals = pair.indexOf('=');
            if (equals > 0) {
                put(
                        parameters,
                        decode(pair.substring(0, equals)).toLowerCase(Locale.ROOT),
                        decode(pair.substring(equals + 1)));
            } else if (!pair.isEmpty()) {
                throw new ConfigException("expected name=value after ? and &; " + ENCODING_HINT);
            }
        }
        return parameters;
    }

    /** {@code a:1,b} is {@code host=a,b} and {@code port=1,}, so that either can be replaced alone. */
    private static void putHosts(Map<String, String> parameters, String authority) {
        StringJoiner hosts = new StringJoiner(",");
        StringJoiner ports = new StringJoiner(",");
        for (String item : authority.split(",", -1)) {
            Matcher parts = HOST_AND_PORT.matcher(item);
            if (!parts.matches()) {
                throw new ConfigException("an item is not a host name with an optional :port; " + ENCODING_HINT);
            }
            hosts.add(requireNonNullElse(parts.group(1), parts.group(2)));
            ports.add(requireNonNullElse(parts.group(3), ""));
        }
        putUnlessEmpty(parameters, "host", hosts.toString());
        putUnlessEmpty(parameters, "port", ports.toString());
    }

    /** libpq knows two older spellings of {@code sslmode}, one of them JDBC's. */
    private static void put(Map<String, String> parameters, String name, String value) {
        if (name.equals("ssl") && value.equals("true")) {
            parameters.put("sslmode", "require");
        } else if (name.equals("requiressl")) {
            parameters.put("sslmode", value.startsWith("1") ? "require" : "prefer");
        } else {
            parameters.put(name, value);
        }
    }

    private static void putUnlessEmpty(Map<String, String> parameters, String name, @Nullable String encoded) {
        if (encoded != null && !encoded.isEmpty()) {
            parameters.put(name, decode(encoded));
        }
    }

    private static String decode(String encoded) {
        String decoded;
        try {
            // To libpq a plus is a plus, and only in a web form a space.
            decoded = URLDecoder.decode(encoded.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException e) {
            throw new ConfigException("a % is not followed by two hex digits; " + ENCODING_HINT);
        }
        if (decoded.indexOf('\0') >= 0 || decoded.indexOf('\ufffd') >= 0) {
            throw new ConfigException("its percent-encoded bytes are not UTF-8 text");
        }
        return decoded;
    }
}
