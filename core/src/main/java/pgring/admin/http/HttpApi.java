package pgring.admin.http;

import static java.util.Objects.requireNonNull;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import pgring.admin.ops.Observer;
import pgring.admin.ops.Operations;
import pgring.config.Endpoint;
import pgring.control.ControlException;
import pgring.log.Log;

/** The HTTP server and its paths. Each request runs on a virtual thread of its own. */
public final class HttpApi implements AutoCloseable {
    private static final int BACKLOG = 128;

    /** The JDK's server takes its limits only from system properties. An operator's own values are kept. */
    private static final Map<String, String> SERVER_LIMITS = Map.of(
            "jdk.httpserver.maxConnections", "256",
            "sun.net.httpserver.maxReqHeaderSize", "32768",
            "sun.net.httpserver.maxReqTime", "10",
            "sun.net.httpserver.maxRspTime", "900",
            "sun.net.httpserver.nodelay", "true");

    private interface Handler {
        void handle(Call call) throws IOException, InterruptedException;
    }

    private record Route(String method, Access access, Set<String> parameters, Handler handler) {}

    private final HttpServer server;
    private final Observer observer;
    private final Token token;
    private final Guard guard;
    private final CountDownLatch closing = new CountDownLatch(1);
    private final Map<String, Route> routes = new HashMap<>();

    private HttpApi(HttpServer server, Observer observer, Operations operations, Token token) {
        this.server = server;
        this.token = token;
        guard = new Guard(token);
        this.observer = observer;
        Readings readings = new Readings(observer);
        Pages pages = new Pages();
        Overview overview = new Overview(observer, readings, pages);
        Listings listings = new Listings(readings, pages);
        Health health = new Health(observer, readings);
        Actions actions = new Actions(operations, readings);
        for (String path : Assets.paths()) {
            route("GET", path, Access.OPEN, Assets::serve);
        }
        route("GET", "/healthz", Access.OPEN, health::live);
        route("GET", "/readyz", Access.OPEN, health::ready);
        route("GET", "/readyz/pooler", Access.OPEN, health::takesClients);
        route("GET", "/stats", Access.READ, overview::stats, "recent", "search", "sort", "offset", "limit");
        route("GET", "/events", Access.READ, new EventStreams(overview, readings, closing)::serve);
        route("GET", "/pools", Access.READ, listings::pools, "db", "user", "limit", "offset");
        route("GET", "/clients", Access.READ, listings::clients, "db", "user", "limit", "after");
        route("GET", "/servers", Access.READ, listings::servers, "db", "user", "limit", "after");
        route("GET", "/queries", Access.READ_SQL, listings::queries, "db", "user", "limit", "offset");
        route("GET", "/disconnects", Access.READ, listings::disconnects, "db", "user", "limit", "offset");
        route("GET", "/metrics", Access.READ, new MetricsPage(observer, pages)::serve);
        route("GET", "/debug/profile", Access.ACT, new Profiler(closing)::serve, "seconds");
        route("POST", "/pause", Access.ACT, actions::pause, "db", "user", "timeout");
        route("POST", "/resume", Access.ACT, actions::resume, "db", "user");
        route("POST", "/cancel", Access.ACT, actions::cancel, "id");
        route("POST", "/disconnect", Access.ACT, actions::disconnect, "id");
        route("POST", "/reload", Access.ACT, actions::reload);
        route("POST", "/drain", Access.ACT, actions::drain);
    }

    /** Listens on admin_listen, which must be set. */
    public static HttpApi start(Observer observer, Operations operations) throws IOException {
        SERVER_LIMITS.forEach(System.getProperties()::putIfAbsent);
        Endpoint endpoint = requireNonNull(observer.config().adminAddress());
        HttpServer server;
        try {
            server = HttpServer.create(new InetSocketAddress(endpoint.host(), endpoint.port()), BACKLOG);
        } catch (IOException e) {
            throw new IOException("cannot listen on admin_listen " + endpoint + ": " + e.getMessage(), e);
        }
        Endpoint bound = new Endpoint(endpoint.host(), server.getAddress().getPort());
        Log.info("dashboard and HTTP API on http://" + bound + "/");
        Token token = new Token(bound);
        token.inForce(observer.config());
        HttpApi api = new HttpApi(server, observer, operations, token);
        server.setExecutor(task -> Thread.ofVirtual().name("pgring-http").start(task));
        server.createContext("/", api::handle);
        server.start();
        return api;
    }

    public InetSocketAddress address() {
        return server.getAddress();
    }

    /** Gives answers that are under way, such as the one to a drain, a second to leave. */
    @Override
    public void close() {
        closing.countDown();
        // While the port is still held, so that the files cannot be a successor's yet.
        token.close();
        server.stop(1);
    }

    private void route(String method, String path, Access access, Handler handler, String... parameters) {
        routes.put(path, new Route(method, access, Set.of(parameters), handler));
    }

    private void handle(HttpExchange exchange) throws IOException {
        try (exchange) {
            Call call = new Call(exchange);
            try {
                dispatch(call);
            } catch (HttpError e) {
                refuse(call, e);
            } catch (ControlException e) {
                refuse(call, HttpError.of(e));
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
            } catch (RuntimeException e) {
                Log.error("HTTP " + call.method() + " " + call.path() + " failed: " + e);
                refuse(call, new HttpError(500, "internal error; the log has the cause"));
            }
        }
    }

    private void dispatch(Call call) throws IOException, InterruptedException {
        Route route = routes.get(call.path());
        if (route == null) {
            throw new HttpError(404, "no such path: " + call.path());
        }
        boolean probe = route.access == Access.OPEN && call.method().equals("HEAD");
        if (!probe && !call.method().equals(route.method)) {
            call.setHeader("Allow", route.method);
            throw new HttpError(405, call.path() + " takes " + route.method);
        }
        guard.check(call, route.access, observer.config());
        if (route.access != Access.OPEN) {
            call.readParameters(route.parameters);
        }
        route.handler.handle(call);
    }

    private static void refuse(Call call, HttpError error) throws IOException {
        if (!call.answered()) {
            call.json(error.status(), Map.of("error", String.valueOf(error.getMessage())));
        }
    }
}
