package pgring.admin.http;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The dashboard's files, from the jar. Only the listed ones can be fetched. */
final class Assets {
    private static final String UPLOT = "/META-INF/resources/webjars/uplot/1.6.30/dist/";
    private static final Map<String, String> RESOURCES = resources();

    private Assets() {}

    static Set<String> paths() {
        return RESOURCES.keySet();
    }

    static void serve(Call call) throws IOException {
        String resource = requireNonNull(RESOURCES.get(call.path()));
        String type = switch (resource.substring(resource.lastIndexOf('.'))) {
            case ".html" -> "text/html";
            case ".css" -> "text/css";
            case ".svg" -> "image/svg+xml";
            default -> "text/javascript";
        };
        try (InputStream in = requireNonNull(Assets.class.getResourceAsStream(resource), resource)) {
            call.send(200, type + "; charset=utf-8", in.readAllBytes());
        }
    }

    private static Map<String, String> resources() {
        Map<String, String> resources = new HashMap<>();
        resources.put("/", "index.html");
        resources.put("/assets/uplot.js", UPLOT + "uPlot.iife.min.js");
        resources.put("/assets/uplot.css", UPLOT + "uPlot.min.css");
        List.of("dashboard.css", "icon.svg").forEach(name -> resources.put("/assets/" + name, name));
        for (String module : List.of("actions", "api", "app", "charts", "format", "panels", "table", "verdict")) {
            resources.put("/assets/" + module + ".js", module + ".js");
        }
        return Map.copyOf(resources);
    }
}
