package pgring.admin.http;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Objects;
import java.util.zip.GZIPOutputStream;
import org.jspecify.annotations.Nullable;
import pgring.admin.ops.Observer;
import pgring.admin.prometheus.Exposition;

/** {@code /metrics}. The Prometheus client's classes load at the first scrape. */
final class MetricsPage {
    private final Observer observer;
    private final Readings readings;
    private @Nullable Exposition exposition;

    MetricsPage(Observer observer, Readings readings) {
        this.observer = observer;
        this.readings = readings;
    }

    void serve(Call call) throws IOException {
        boolean gzip = Objects.toString(call.header("Accept-Encoding"), "").contains("gzip");
        byte[] page = render(gzip);
        if (gzip) {
            call.setHeader("Content-Encoding", "gzip");
        }
        call.send(200, Exposition.CONTENT_TYPE, page);
    }

    /** Into memory, so that a slow scraper does not hold up the next. */
    private synchronized byte[] render(boolean gzip) throws IOException {
        if (exposition == null) {
            exposition = new Exposition(observer);
        }
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream out = gzip ? new GZIPOutputStream(bytes) : bytes) {
            exposition.write(readings.snapshot(), out);
        }
        return bytes.toByteArray();
    }
}
