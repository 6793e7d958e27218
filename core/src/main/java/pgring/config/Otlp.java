package pgring.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.Map;

/** Reads the settings of the span exporter. No error quotes a value, which may hold a secret. */
final class Otlp {
    static final ValueType<String> URL = new ValueType<>("URL", ValueType.Form.NAME, Otlp::endpoint, null);
    static final ValueType<Map<String, String>> HEADERS =
            new ValueType<>("secret", ValueType.Form.SECRET, Otlp::headers, null);

    private Otlp() {}

    private static String endpoint(String text) {
        if (!text.isEmpty() && !isHttpUrl(text)) {
            throw new ConfigException("expected an http or https URL without a user, such as http://collector:4318");
        }
        return text;
    }

    /** As in OTEL_EXPORTER_OTLP_HEADERS. */
    static Map<String, String> headers(String text) {
        if (text.isEmpty()) {
            return Map.of();
        }
        Map<String, String> headers = new HashMap<>();
        for (String pair : text.split(",", -1)) {
            String[] parts = pair.strip().split("\\s*=\\s*", 2);
            String value = parts.length == 2 ? decode(parts[1]) : "";
            if (!parts[0].matches("[A-Za-z0-9_.-]+") || !value.matches("[ -~]+")) {
                throw new ConfigException("expected name=value pairs in ASCII, separated by commas");
            }
            headers.put(parts[0], value);
        }
        return Map.copyOf(headers);
    }

    private static boolean isHttpUrl(String text) {
        try {
            URI url = new URI(text);
            return text.matches("https?://.*") && url.getHost() != null && url.getUserInfo() == null;
        } catch (URISyntaxException e) {
            return false;
        }
    }

    private static String decode(String value) {
        try {
            return URLDecoder.decode(value.replace("+", "%2B"), UTF_8);
        } catch (IllegalArgumentException e) {
            throw new ConfigException("a percent sign must be followed by two hexadecimal digits");
        }
    }
}
