package pgring.admin.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.jr.ob.JSON;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import pgring.control.Scope;

/** One request and its answer. */
final class Call {
    private static final JSON WRITER = JSON.std.with(JSON.Feature.WRITE_NULL_PROPERTIES);

    private final HttpExchange exchange;
    private final Map<String, String> parameters = new HashMap<>();
    private boolean authorized;

    Call(HttpExchange exchange) {
        this.exchange = exchange;
        setHeader("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'; base-uri 'none'");
        setHeader("Cross-Origin-Resource-Policy", "same-origin");
        setHeader("X-Content-Type-Options", "nosniff");
        setHeader("Cache-Control", "no-store");
    }

    /** A misspelt, empty or misplaced parameter is refused, since ignoring one would make a pause take every pool. */
    void readParameters(Set<String> allowed) throws IOException {
        if (exchange.getRequestBody().read() >= 0) {
            throw new HttpError(400, "parameters belong in the URL, and the request body must be empty");
        }
        String query = exchange.getRequestURI().getRawQuery();
        if (query == null || query.isEmpty()) {
            return;
        }
        for (String pair : query.split("&", -1)) {
            String[] parts = pair.split("=", 2);
            String name = URLDecoder.decode(parts[0], UTF_8);
            if (!allowed.contains(name)) {
                throw new HttpError(400, "unknown parameter '" + name + "'; this takes " + new TreeSet<>(allowed));
            }
            if (parts.length < 2 || parts[1].isEmpty()) {
                throw new HttpError(400, "parameter '" + name + "' is empty");
            }
            if (parameters.put(name, URLDecoder.decode(parts[1], UTF_8)) != null) {
                throw new HttpError(400, "parameter '" + name + "' is given twice");
            }
        }
    }

    void authorize() {
        authorized = true;
    }

    /** Whether it came with the token. Only then may its answer hold SQL. */
    boolean isAuthorized() {
        return authorized;
    }

    String method() {
        return exchange.getRequestMethod();
    }

    String path() {
        return Objects.requireNonNullElse(exchange.getRequestURI().getPath(), "");
    }

    @Nullable
    String header(String name) {
        return exchange.getRequestHeaders().getFirst(name);
    }

    Scope scope() {
        return new Scope(parameters.get("db"), parameters.get("user"));
    }

    long number(String name, long otherwise, long least, long most) {
        String text = parameters.get(name);
        if (text == null) {
            return otherwise;
        }
        long value = text.matches("[0-9]{1,18}") ? Long.parseLong(text) : -1;
        if (value < least || value > most) {
            String range = most == Long.MAX_VALUE ? "at least " + least : "from " + least + " to " + most;
            throw new HttpError(400, "parameter '" + name + "' must be a whole number, " + range);
        }
        return value;
    }

    void setHeader(String name, String value) {
        exchange.getResponseHeaders().set(name, value);
    }

    boolean answered() {
        return exchange.getResponseCode() >= 0;
    }

    static String toJson(Object value) throws IOException {
        return WRITER.asString(value);
    }

    void json(int status, Object value) throws IOException {
        send(status, "application/json", (toJson(value) + "\n").getBytes(UTF_8));
    }

    void send(int status, String contentType, byte[] body) throws IOException {
        setHeader("Content-Type", contentType);
        boolean head = method().equals("HEAD");
        exchange.sendResponseHeaders(status, head ? -1 : body.length);
        if (!head) {
            exchange.getResponseBody().write(body);
        }
    }

    /** Starts a successful answer of unknown length. */
    OutputStream stream(String contentType) throws IOException {
        setHeader("Content-Type", contentType);
        exchange.sendResponseHeaders(200, 0);
        return exchange.getResponseBody();
    }
}
