package pgring.admin.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.jr.ob.JSON;
import com.sun.net.httpserver.HttpExchange;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URLDecoder;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import pgring.admin.view.View;
import pgring.control.Scope;

/** One request and its answer. */
final class Call {
    private static final int WRITE_BYTES = 4096;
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

    String text(String name, String otherwise) {
        return parameters.getOrDefault(name, otherwise);
    }

    <E extends Enum<E>> E keyword(String name, E otherwise) {
        List<E> choices = List.of(otherwise.getDeclaringClass().getEnumConstants());
        List<String> words = choices.stream().map(View::keyword).toList();
        int index = words.indexOf(text(name, View.keyword(otherwise)));
        if (index < 0) {
            throw new HttpError(400, "parameter '" + name + "' must be one of " + words);
        }
        return choices.get(index);
    }

    long id() {
        if (!parameters.containsKey("id")) {
            throw new HttpError(400, "parameter 'id' is required");
        }
        return number("id", 0, 1, Long.MAX_VALUE);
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

    /** As one line. The stream stays open. */
    static void writeJson(Object value, OutputStream out) throws IOException {
        out.write(WRITER.asBytes(value));
        out.write('\n');
    }

    void json(int status, Object value) throws IOException {
        send(status, "application/json", (WRITER.asString(value) + "\n").getBytes(UTF_8));
    }

    void send(int status, String contentType, byte[] body) throws IOException {
        setHeader("Content-Type", contentType);
        boolean head = method().equals("HEAD");
        exchange.sendResponseHeaders(status, head ? -1 : body.length);
        // The JDK's server keeps a buffer of twice the largest write for as long as the connection lives.
        for (int at = 0; !head && at < body.length; at += WRITE_BYTES) {
            exchange.getResponseBody().write(body, at, Math.min(WRITE_BYTES, body.length - at));
        }
    }

    /** Starts a successful answer of unknown length. */
    OutputStream stream(String contentType) throws IOException {
        setHeader("Content-Type", contentType);
        exchange.sendResponseHeaders(200, 0);
        return exchange.getResponseBody();
    }
}
